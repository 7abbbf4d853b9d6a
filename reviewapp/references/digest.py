"""A reference's hash, which is the same in every export of it. docs/references.md specifies it.

It covers pseudonyms, not case ids, which most exports leave out. It covers each free text by its
seal, a salted hash, so that an export can give the seal and withhold the text. Without the salt,
which is withheld too, a date or a name cannot be found by trying them all.
"""

import hashlib
import json
from collections.abc import Iterable

from reviewapp.references.models import Answer

TEXT_COLUMNS = ("value", "reviewed_value")
_PREFACE = "ChartQuorum reference 1"
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def digest_of(kind: str, schema_source: str, answers: Iterable[Answer]) -> str:
    digest = hashlib.sha256(_line([_PREFACE, kind, sha256(schema_source.encode())]))
    for line in sorted(map(_line_of, answers)):
        digest.update(line)
    return digest.hexdigest()


def seal_of(answer: Answer, column: str) -> str:
    return sha256(_line([answer.salts[column], getattr(answer, column)]))


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _line_of(answer: Answer) -> bytes:
    texts = [_covered(answer, column) for column in TEXT_COLUMNS]
    tally = [answer.agree, answer.disagree, answer.missing]
    return _line(
        [answer.pseudonym, answer.field, answer.status, *texts, answer.is_unreadable, *tally]
    )


def _covered(answer: Answer, column: str) -> object:
    """A seal stands in a list, so that no text can pass for one."""
    if column in answer.withheld:
        return [answer.withheld[column]]
    return [seal_of(answer, column)] if column in answer.salts else getattr(answer, column)


def _line(parts: list[object]) -> bytes:
    return f"{_as_json(parts)}\n".encode()
