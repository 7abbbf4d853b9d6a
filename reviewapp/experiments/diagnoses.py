"""ICD-10 codes from a hospital's own coding, as a signal that owes nothing to a model."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.bulk import listed
from reviewapp.experiments.models import Diagnosis
from reviewapp.files.rows import Row, RowProblem, SetAside, nothing_usable, read_each
from reviewapp.files.tables import CASE_ID, Column
from reviewapp.studies.cases import with_their_cases
from reviewapp.studies.long_writes import (
    begin_writing,
    create_on_publishing,
    long_write,
    publish,
)
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import require

COLUMNS = [
    CASE_ID,
    Column(
        "code", ("icd_code", "icd10_code", "icd10", "icd", "codes", "diagnosis_code", "diagnosis")
    ),
    Column("version", ("icd_version",), required=False),
]
_CODE = re.compile(r"[A-Z][0-9][0-9A-Z]{1,6}")


@dataclass(frozen=True)
class CodeImport:
    new: int
    unchanged: int
    set_aside: list[SetAside]


@long_write
def import_codes(*, actor: Actor, study: Study, rows: Iterable[Row]) -> CodeImport:
    """A cell can hold several codes. Those that a case has already stay."""
    require(actor, Permission.MANAGE, study)
    begin_writing(study)
    rows, cases = with_their_cases(study, rows)

    def read(row: Row) -> list[tuple[int, str]]:
        codes = [plain_code(code) for code in re.findall(r"[^\s,;|]+", row["code"])]
        if row["case_id"] not in cases:
            raise RowProblem("the study has no such case")
        # ICD-9's V and E codes look like ICD-10's.
        if row["version"] == "9" or not codes or not all(map(_CODE.fullmatch, codes)):
            raise RowProblem(f"“{row['code'][:40]}” is not an ICD-10 code")
        return [(cases[row["case_id"]], code) for code in codes]

    usable, set_aside = read_each(rows, read)
    if not usable:
        raise nothing_usable(set_aside)
    given = {pair for pairs in usable for pair in pairs}
    new = given - set(
        Diagnosis.objects.filter(case__in=listed(cases.values())).values_list("case", "code")
    )
    codes = (Diagnosis(case_id=case, code=code) for case, code in sorted(new))
    create_on_publishing(Diagnosis, codes)
    publish()
    record(actor, "codes.import", study.pk, new=len(new))
    return CodeImport(len(new), len(given) - len(new), set_aside)


def plain_code(code: str) -> str:
    return code.upper().replace(".", "")
