"""A reference's hash, which is the same in every export of it. docs/references.md specifies it.

It covers pseudonyms, not case ids, which most exports leave out. It covers each free text by its
seal, a salted hash, so that an export can give the seal and withhold the text. Without the salt,
which is withheld too, a date or a name cannot be found by trying them all.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from functools import cache

from reviewapp.references.models import AnyAnswer

TEXT_COLUMNS = ("value", "reviewed_value")
_PREFACE = "ChartQuorum reference 1"
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def digest_of(kind: str, schema_source: str, answers: Iterable[AnyAnswer]) -> str:
    digest = hashlib.sha256(_line(_listed(_PREFACE, kind, sha256(schema_source.encode()))))
    listed = cache(_listed)  # most cases repeat another's answer
    for line in sorted(_line_of(answer, listed) for answer in answers):
        digest.update(line)
    return digest.hexdigest()


def seal_of(answer: AnyAnswer, column: str) -> str:
    salt, text = answer.salts[column], getattr(answer, column)
    return sha256(_line(f"{_as_json(salt)},{_as_json(text)}"))  # a lone text is encoded faster


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _line_of(answer: AnyAnswer, listed: Callable[..., str]) -> bytes:
    value, reviewed = _covered(answer, "value"), _covered(answer, "reviewed_value")
    tally = answer.agree, answer.disagree, answer.missing
    said = listed(answer.field, answer.status, value, reviewed, answer.is_unreadable, *tally)
    return _line(f"{_as_json(answer.pseudonym)},{said}")


def _covered(answer: AnyAnswer, column: str) -> object:
    """A seal stands in a list, so that no text can pass for one."""
    if column in answer.withheld:
        return (answer.withheld[column],)
    return (seal_of(answer, column),) if column in answer.salts else getattr(answer, column)


def _listed(*parts: object) -> str:
    """A JSON list without its brackets."""
    return _as_json(parts)[1:-1]


def _line(listed: str) -> bytes:
    return f"[{listed}]\n".encode()
