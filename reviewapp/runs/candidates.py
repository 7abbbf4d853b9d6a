"""The answers that a value was resolved from, as they are stored beside it."""

from collections import defaultdict
from typing import Any

from extraction import values as extracted
from extraction.values import Basis, Candidate, Source, Span, State, load
from reviewapp.runs.models import RunCase, StoredValue

# Most candidates have these, so they are left out.
_USUAL: dict[str, Any] = {
    "state": State.FOUND,
    "basis": Basis.STATED,
    "detail": "",
    "known_as": "",
    "place": 0,
    "is_weak": False,
    "is_total": False,
    "specimens": (),
}


def as_stored(candidate: Candidate) -> dict[str, Any]:
    """Its kind and date are those of its report, which never changes."""
    source = candidate.source
    stored = StoredValue.columns(candidate.value) | {
        "report": source.report,
        "known_as": source.known_as,
        "place": source.place,
        "is_weak": candidate.is_weak,
        "is_total": candidate.is_total,
        "specimens": candidate.specimens,
    }
    return {name: part for name, part in stored.items() if (name, part) not in _USUAL.items()}


def candidates_of(run_case: RunCase) -> defaultdict[str, list[Candidate]]:
    """By field key."""
    fields = run_case.run.schema_version.schema.by_key
    reports = {report.pk: report for report in run_case.reports.defer("text")}
    found = defaultdict(list)
    for key, candidates in run_case.values.values_list("field", "candidates"):
        for stored in (_USUAL | candidate for candidate in candidates):
            if report := reports.get(stored["report"]):
                value = extracted.Value(
                    load(fields[key], stored["text"], stored["state"]),
                    stored["detail"],
                    Basis(stored["basis"]) if stored["basis"] else None,
                    tuple(Span(*span) for span in stored["evidence"]),
                )
                candidate = Candidate(
                    value,
                    Source(
                        report.pk, report.kind, report.date, stored["known_as"], stored["place"]
                    ),
                    is_weak=stored["is_weak"],
                    is_total=stored["is_total"],
                    specimens=tuple(map(tuple, stored["specimens"])),
                )
                found[key].append(candidate)
    return found
