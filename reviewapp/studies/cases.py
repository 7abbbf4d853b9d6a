"""Finding cases by the ids that files give them."""

import datetime
import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from django.db.models import QuerySet

from reviewapp.errors import Refused
from reviewapp.files.rows import FOOTER, PLACEHOLDER, Row, RowProblem
from reviewapp.studies.long_writes import (
    create_in_batches,
    create_on_publishing,
    shadow_of,
)
from reviewapp.studies.models import IDENTIFIER_LENGTH, Case, Erasure, Study

FEW_ROWS = 5000


def check_identifier(identifier: str) -> None:
    if PLACEHOLDER.fullmatch(identifier):
        raise RowProblem("it has no case id")
    if FOOTER.fullmatch(identifier):
        raise RowProblem("it is a total or a footer, not a case")
    if len(identifier) > IDENTIFIER_LENGTH or "\n" in identifier:
        raise RowProblem(f"a case id is one line of at most {IDENTIFIER_LENGTH} characters")
    # Several patients' long numbers become the same one.
    if re.fullmatch(r"\d(?:[.,]\d+)?E\+\d+", identifier):
        raise RowProblem("a spreadsheet has shortened its id; save the column as text")


def at_least(study: Study, identifiers: Collection[str]) -> QuerySet[Case]:
    """The cases with these ids, or all if they are many. So a small import reads little."""
    cases = study.cases.all()
    return cases.filter(identifier__in=identifiers) if len(identifiers) <= FEW_ROWS else cases


def with_their_cases(study: Study, rows: Iterable[Row]) -> tuple[Iterator[Row], dict[str, int]]:
    """The rows again, and their cases' keys by id. A long file is not held in memory for that."""
    rest = iter(rows)
    first = list(islice(rest, FEW_ROWS + 1))
    named = at_least(study, [row["case_id"] for row in first])
    return chain(first, rest), dict(named.values_list("identifier", "pk"))


def ensure_cases(
    study: Study, identifiers: Iterable[str], **dates: Mapping[str, datetime.date]
) -> dict[str, int]:
    """The primary keys of these cases by id. The first import that names a case creates it.

    `dates` are for the new cases, by column and id.
    """
    named = list(dict.fromkeys(identifiers))
    cases = dict(at_least(study, named).values_list("identifier", "pk"))
    unknown = [each for each in named if each not in cases]
    marks, home = erased_marks(), shadow_of(study).pk
    for each in unknown if marks else ():
        if fingerprint(study.name, each) in marks:
            raise Refused(f"Case {each} was erased from this study. Take it out of the file.")
    new = (
        Case(study_id=home, identifier=each, **{name: dates[name].get(each) for name in dates})
        for each in unknown
    )
    cases.update(zip(unknown, create_in_batches(Case, new), strict=True))
    return cases


def redate_on_publishing(
    study: Study, column: str, dates: Iterable[tuple[str, datetime.date | None]]
) -> None:
    """Part of a long write, for a date of cases that the study has."""
    cases = (Case(study_id=study.pk, identifier=each, **{column: date}) for each, date in dates)
    update = f"ON CONFLICT (study_id, identifier) DO UPDATE SET {column} = excluded.{column}"
    create_on_publishing(Case, cases, update)  # many times quicker than bulk_update


@dataclass(frozen=True)
class WithoutErased:
    """Rows in which those of the study's erased cases are set aside."""

    study: Study
    rows: Iterable[Row]

    def __iter__(self) -> Iterator[Row]:
        for row in self.rows:
            is_erased = self._marks and fingerprint(self.study.name, row["case_id"]) in self._marks
            yield Row(row.place, {}, "its case was erased from this study") if is_erased else row

    @cached_property
    def _marks(self) -> set[str]:
        return erased_marks()


def fingerprint(study_name: str, identifier: str) -> str:
    return hashlib.sha256(f"{study_name}\n{identifier}".encode()).hexdigest()


def text_fingerprint(study_name: str, identifier: str, digest: str) -> str:
    """Of an erased patient's report that was misfiled under this id."""
    return fingerprint(study_name, f"{identifier}\n{digest}")


def erased_marks() -> set[str]:
    return set(Erasure.objects.values_list("fingerprint", flat=True))
