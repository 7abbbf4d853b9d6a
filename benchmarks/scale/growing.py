"""The example study, and copies of its cases, made inside the database.

It runs in the site's process, and in release 0.1.0 too, so it uses little but the models.
"""

import math
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Case as Switch
from django.db.models import F, JSONField, Max, Model, QuerySet, TextField, UUIDField, When
from django.db.models import Value as Constant
from django.db.models.functions import MD5, Cast, Concat, Replace

from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.models import Outcome
from reviewapp.example import study as example
from reviewapp.files.rows import Row
from reviewapp.runs.importing import import_values
from reviewapp.runs.models import Correction, Flag, RunCase, Value
from reviewapp.studies.models import Case, Report, Study

RUNS = BASELINE, SECOND = "Baseline", "Second"
Pinned = RunCase.reports.through
Keys = dict[type[Model], int]
COPIED = (Case, Report, Outcome, RunCase, Pinned, Value, Correction, Flag)
# Evidence names reports inside JSON. So the example's reports get keys that all begin with these
# digits, and a copy's evidence is the same text with other digits in their place.
FIRST_DIGITS, REPORTS_IN_A_COPY = 100_000, 10_000


def the_study() -> Study:
    return Study.objects.get(name=example.NAME)


def begin(cases: int) -> None:
    """The example, with a second run of all its cases that is not adopted."""
    with transaction.atomic():
        study = Study.objects.create(name="For a moment")
        case = study.cases.create(identifier="1")
        case.reports.create(pk=FIRST_DIGITS * REPORTS_IN_A_COPY)
        _continue_the_keys(Report)
        study.delete()
    study = example.build(cases)
    answers = {"sex": "male", "ecog_status": "1", "perineural_invasion": "absent"}
    rows = [
        Row(case, {"case_id": case, "field": key, "value": answer})
        for case in study.cases.values_list("identifier", flat=True)
        for key, answer in answers.items()
    ]
    import_values(actor=SYSTEM, study=study, name=SECOND, rows=rows)


@transaction.atomic
def grow(cases: int) -> None:
    """Each copy has its reports, outcomes and both runs' values. Its free texts are its own."""
    study = the_study()
    originals = list(study.cases.order_by("pk").values_list("pk", flat=True))
    ends = {model: model.objects.aggregate(last=Max("pk", default=0))["last"] for model in COPIED}
    steps = ends | {Report: REPORTS_IN_A_COPY}
    for number in range(1, math.ceil(cases / len(originals))):
        last = originals[: cases - number * len(originals)][-1]
        _copy_cases(study, last, number, ends, {model: number * steps[model] for model in COPIED})
        if number.bit_count() == 1:  # or each copy would go through all that came before it
            _on_postgres(f"ANALYZE {', '.join(model._meta.db_table for model in COPIED)}")
    _continue_the_keys(*COPIED)


def gather_statistics() -> None:
    """As PostgreSQL would do by itself a little later. SQLite never does."""
    _on_postgres("VACUUM ANALYZE")


def _on_postgres(statement: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(statement)


def _copy_cases(study: Study, last: int, number: int, ends: Keys, shifts: Keys) -> None:
    """`ends` has the last keys of the example's own rows."""

    def own(model: type[Model], **conditions: Any) -> QuerySet[Any]:
        return model.objects.filter(pk__lte=ends[model], **conditions)

    def marked(column: str, mark: str) -> Concat:
        return Concat(Cast(column, TextField()), Constant(mark), output_field=TextField())

    def citing_the_copy(column: str) -> Cast:
        digits = Constant(str(FIRST_DIGITS)), Constant(str(FIRST_DIGITS + number))
        text = Replace(Cast(column, TextField()), *digits, output_field=TextField())
        return Cast(text, JSONField())

    cases = study.cases.filter(pk__lte=last).values("pk")
    read = own(RunCase, case__in=cases, run__name__in=RUNS)
    values = own(Value, run_case__in=read)
    free = [field.key for field in study.schema_version.schema.fields if field.type == "text"]
    own_text = When(field__in=free, state="found", then=marked("text", f" ({number})"))
    cited = {
        field.name: citing_the_copy(field.name)
        for field in Value._meta.fields
        if field.name in ("evidence", "candidates")
    }
    lineage = Cast(MD5(marked("lineage", str(number))), UUIDField())
    for rows, changed in [
        (cases, {"identifier": marked("identifier", f"-{number:04}")}),
        (own(Report, case__in=cases), {"lineage": lineage}),
        (own(Outcome, case__in=cases), {}),
        (read, {}),
        (own(Pinned, runcase__in=read), {}),
        (values, {"text": Switch(own_text, default="text", output_field=TextField()), **cited}),
        (own(Correction, value__in=values), {"evidence": cited["evidence"]}),
        (own(Flag, value__in=values), {}),
    ]:
        _copy(rows, shifts, changed)


def _copy(rows: QuerySet[Any], shifts: Keys, changed: dict[str, Any]) -> None:
    columns = {}
    for field in rows.model._meta.concrete_fields:
        shift = shifts.get(rows.model if field.primary_key else field.related_model)
        usual = F(field.attname) + shift if shift else F(field.attname)
        columns[field.column] = changed.get(field.name, usual)
    copies = rows.order_by("pk").values(**{f"new_{name}": new for name, new in columns.items()})
    select, parameters = copies.query.sql_with_params()
    table, *names = map(connection.ops.quote_name, [rows.model._meta.db_table, *columns])
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} ({', '.join(names)}) {select}", parameters)


def _continue_the_keys(*models: type[Model]) -> None:
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
