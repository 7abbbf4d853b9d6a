"""A report that was moved is in two cases, and goes from both when either is erased."""

from collections.abc import Collection

from django.db.models import QuerySet

from reviewapp.runs.models import Run, RunCase
from reviewapp.studies.cases import text_fingerprint
from reviewapp.studies.models import Case, Report


def marks_of_misfiled(case: Case) -> set[str]:
    """The case's own texts, under each id that they were misfiled with.

    An old file or backup holds them there with nothing to say whose they are.
    """
    copies = case.copies_elsewhere
    versions = Report.objects.filter(lineage__in=case.reports.values("lineage"))
    owners = dict(versions.order_by("is_current", "pk").values_list("lineage", "case"))
    return {
        text_fingerprint(case.study.name, case_id, digest)
        for lineage, case_id, digest in copies.values_list("lineage", "case__identifier", "digest")
        if owners.get(lineage, case.pk) == case.pk
    }


def marked(marks: Collection[str]) -> QuerySet[Report]:
    reports = Report.objects.order_by()
    columns = reports.values_list("pk", "case__study__name", "case__identifier", "digest")
    found = [pk for pk, *parts in columns.iterator() if text_fingerprint(*parts) in marks]
    return reports.filter(pk__in=found)


def readings_of(reports: Collection[int]) -> QuerySet[RunCase]:
    """Their calls and values quote the text. Another tool's values were not made from it here."""
    pins = RunCase.reports.through.objects.filter(report__in=reports)
    read = RunCase.objects.filter(pk__in=list(pins.values_list("runcase", flat=True)))
    return read.exclude(run__source=Run.Source.IMPORT)
