"""What an import of reports would do, as the page and the command show it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from reviewapp.files.report_kinds import UNKNOWN_KIND
from reviewapp.files.rows import Row
from reviewapp.studies.decisions import Decision
from reviewapp.studies.differences import difference
from reviewapp.studies.importing import ReportImport
from reviewapp.studies.matching import Choice, Incoming, Stored
from reviewapp.studies.models import Report

LISTED_DECISIONS, LISTED_ROWS, CANDIDATES, LABEL_LENGTH = 100, 1000, 5, 100
PAGE_CHARACTERS = 1_000_000


def preview_of(found: ReportImport, rows: Iterable[Row]) -> dict[str, Any]:
    """The questions come first, so that answering those shown brings up the next."""
    ranked = sorted(found.decisions, key=lambda made: (bool(made.choice), not made.replaced))
    listed = ranked[:LISTED_DECISIONS]
    wanted = {decision.row.position for decision in listed}
    texts, documents = {}, set()
    for position, row in enumerate(rows):
        if position in wanted:
            texts[position] = row["text"]
        if "name" in row.cells:
            documents.add(position)
    files = [row for row in found.rows if row.position in documents]
    described = list(_within_a_page(_decision(made, texts[made.row.position]) for made in listed))
    shown = [old["number"] for decision in described for old in decision["candidates"]]
    stored = Report.objects.filter(pk__in=shown)
    return {
        "questions": len(found.questions),
        "decisions": len(found.decisions),
        "listed": described,
        "cases_shown": list(set(stored.values_list("case", flat=True))),
        "files": len(files),
        "named": [{"place": row.place, **_about(row)} for row in files[:LISTED_ROWS]],
    } | outcome_of(found)


def outcome_of(found: ReportImport) -> dict[str, Any]:
    """What is worth saying even once it is done."""
    changes = found.index_dates
    return {
        "kept_beside": sum(made.is_sure and made.choice is Choice.ADD for made in found.decisions),
        "index_dates": len(changes),
        "redated": [[case, str(old or ""), str(new)] for case, old, new in changes[:LISTED_ROWS]],
    }


def _within_a_page(decisions: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Fewer are listed if they are long, since a difference that is cut short can hide a change."""
    length = 0
    for decision in decisions:
        yield decision
        length += len(str(decision))
        if length > PAGE_CHARACTERS:
            return


def _candidates(decision: Decision) -> list[Stored]:
    closest = list(decision.candidates[:CANDIDATES])
    chosen = [decision.replaced] if decision.replaced and decision.replaced not in closest else []
    return closest + chosen


def _decision(decision: Decision, text: str) -> dict[str, Any]:
    candidates = _candidates(decision)
    stored = Report.objects.filter(pk__in=[old.pk for old in candidates])
    texts: Mapping[int, str] = dict(stored.values_list("pk", "text"))
    return _about(decision.row) | {
        "place": decision.row.place,
        "key": decision.row.key,
        "why": decision.why,
        "answer": decision.answer,
        "candidates": [
            _about(old)
            | {
                "number": str(old.pk),
                "is_elsewhere": old.case_id != decision.row.case_id,
                "difference": difference(texts[old.pk], text) if texts[old.pk] != text else [],
            }
            for old in candidates
        ],
    }


def _about(report: Incoming | Stored) -> dict[str, Any]:
    about = {"kind": report.kind or UNKNOWN_KIND, "date": str(report.date or "")}
    about["label"] = report.label[:LABEL_LENGTH]
    return about | {"case_id": report.case_id, "about": ", ".join(filter(None, about.values()))}
