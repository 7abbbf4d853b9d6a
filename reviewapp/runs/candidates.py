"""The answers that a value was resolved from, as they are stored beside it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from extraction import values as extracted
from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.values import Basis, Candidate, PartialDate, Source, Span, load
from reviewapp.runs.models import Run, RunCase, Value
from reviewapp.runs.rows import USUAL_CANDIDATE
from reviewapp.studies.models import Report


def candidates_of(run_case: RunCase) -> defaultdict[str, list[Candidate]]:
    """By field key."""
    fields, sources = run_case.run.schema_version.schema.by_key, sources_of(run_case.reports.all())
    stored = run_case.values.values_list("field", "candidates")
    return defaultdict(list, {key: loaded(fields[key], own, sources) for key, own in stored})


def dated_candidates(
    run: Run, schema: Schema, cases: Collection[int] | None = None
) -> dict[tuple[str, int], list[Candidate]]:
    """Those of its dated fields, by key and case, and as `schema` names things."""
    own = run.schema_version.schema
    renamed = counterparts(own, schema)
    values = Value.objects.filter(
        run_case__in=run.current_cases, field__in=renamed.keys() & set(run.dated_keys)
    )
    reports = Report.objects.filter(case__study=run.study_id)
    if cases is not None:
        values, reports = values.filter(run_case__case__in=cases), reports.filter(case__in=cases)
    sources = sources_of(reports)
    return {
        (renamed[key].field.key, case): [
            replace(one, value=replace(one.value, content=renamed[key].carry(one.value.content)))
            for one in loaded(own.by_key[key], stored, sources)
        ]
        for key, case, stored in values.values_list("field", "run_case__case", "candidates")
    }


def sources_of(reports: QuerySet[Report]) -> dict[int, Source]:
    return {
        pk: Source(pk, kind, date) for pk, kind, date in reports.values_list("pk", "kind", "date")
    }


def loaded(
    field: Field, candidates: Iterable[dict[str, Any]], sources: Mapping[int, Source]
) -> list[Candidate]:
    return [
        Candidate(
            extracted.Value(
                load(field, stored["text"], stored["state"]),
                stored["detail"],
                Basis(stored["basis"]) if stored["basis"] else None,
                tuple(Span(*span) for span in stored["evidence"]),
            ),
            replace(source, known_as=stored["known_as"], place=stored["place"]),
            is_weak=stored["is_weak"],
            is_total=stored["is_total"],
            specimens=tuple(map(tuple, stored["specimens"])),
            about=PartialDate.load(stored["about"]) if stored["about"] else None,
        )
        for stored in (USUAL_CANDIDATE | candidate for candidate in candidates)
        if (source := sources.get(stored["report"]))
    ]
