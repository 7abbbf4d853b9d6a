"""A run's values as a table."""

from collections.abc import Iterator, Mapping

from django.db.models import QuerySet

from reviewapp.bulk import batches
from reviewapp.files.writing import Cell, Table
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.selection import reports_read
from reviewapp.runs.values import CASES_AT_ONCE, Result, results_of
from reviewapp.steps import in_steps

COLUMNS = [
    *["case_id", "field", "value", "state", "original", "evidence"],
    *["detail", "basis", "correction", "flags", "vote_share", "in_full"],
]


def long_table(run: Run, cases: QuerySet[RunCase]) -> Table:
    return Table(COLUMNS, _rows(run, cases))


def _rows(run: Run, cases: QuerySet[RunCase]) -> Iterator[list[Cell]]:
    is_imported = run.source == Run.Source.IMPORT
    pending = in_steps("Reading the cases", results_of(run, cases), cases.count())
    for chunk in batches(pending, CASES_AT_ONCE):
        reports = reports_read([run_case.pk for run_case, _ in chunk])
        for run_case, results in chunk:
            case_id = run_case.case.identifier
            texts = {report.pk: report.text for report in reports[run_case.pk]}
            yield from ([case_id, *_cells(result, texts, is_imported)] for result in results)


def _cells(result: Result, texts: Mapping[int, str], is_imported: bool) -> list[Cell]:
    final = result.final
    quotes = [texts[span.report][span.start : span.end] for span in final.evidence]
    return [
        result.field.key,
        final.content.plain_answer,
        final.state,
        result.raw.written if is_imported else result.raw.content.plain_answer,
        " | ".join([" ".join(quote.split()) for quote in quotes]),
        final.detail,
        final.basis or "",
        result.correction.reason if result.correction else "",
        " ".join([flag.message for flag in result.flags]),
        result.raw.vote_share,
        final.content.answer,
    ]
