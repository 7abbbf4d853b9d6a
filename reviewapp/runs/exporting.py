"""A run's values as a table."""

from collections.abc import Iterator

from django.db.models import QuerySet

from reviewapp.files.writing import Cell, Table
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.values import results_of

COLUMNS = [
    *["case_id", "field", "value", "state", "original", "evidence"],
    *["detail", "basis", "correction", "flags", "vote_share", "in_full"],
]


def long_table(run: Run, cases: QuerySet[RunCase]) -> Table:
    return Table(COLUMNS, _rows(run, cases))


def _rows(run: Run, cases: QuerySet[RunCase]) -> Iterator[list[Cell]]:
    is_imported = run.source == Run.Source.IMPORT
    for run_case, results in results_of(run, cases.prefetch_related("reports")):
        texts = {report.pk: report.text for report in run_case.reports.all()}
        for result in results:
            final = result.final
            quotes = (texts[span.report][span.start : span.end] for span in final.evidence)
            yield [
                run_case.case.identifier,
                result.field.key,
                final.content.plain_answer,
                final.state,
                result.raw.written if is_imported else result.raw.content.plain_answer,
                " | ".join(" ".join(quote.split()) for quote in quotes),
                final.detail,
                final.basis or "",
                result.correction.reason if result.correction else "",
                " ".join(flag.message for flag in result.flags),
                result.raw.vote_share,
                final.content.answer,
            ]
