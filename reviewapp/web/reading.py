"""The reports beside a case's values. A long case sends a few, and the rest as they are needed.

The page's script asks the page's own address for them, so whatever guards the page guards them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, JsonResponse
from django.template.loader import render_to_string

from extraction.fields import Field, FieldType
from extraction.values import Content, Span
from reviewapp.datasets.timeline import Moment, moments_of
from reviewapp.runs.candidates import candidates_of
from reviewapp.runs.models import FollowUp, RunCase
from reviewapp.studies.models import Report
from reviewapp.web.chart import chart_of
from reviewapp.web.evidence import MarkedReport, cue_spans, mark_reports

# With more than this, a case is long.
MOST_AT_ONCE = 8
FIRST_SHOWN = 2
PARAMETER = "notes"
_CHARTS = {"timeline": "review/timeline.html", "list": "review/note_list.html"}


@dataclass
class ReadingPane:
    reports: QuerySet[Report]
    fields: Sequence[Field]  # whose cue words are marked
    evidence: Mapping[str, Sequence[Span]]
    # With these two, it has a timeline: of the values, and of what that reading skipped.
    moments: Callable[[], Sequence[Moment]] | None = None
    reading: RunCase | None = None

    def context(self) -> dict[str, Any]:
        """For review/reading_pane.html."""
        shown = list(self.reports[: MOST_AT_ONCE + 1])
        if is_long := len(shown) > MOST_AT_ONCE:
            cited = (span.report for spans in self.evidence.values() for span in spans[:1])
            shown = list(
                self.reports.filter(pk__in=self._own([*cited, self._ids[-1]])[:FIRST_SHOWN])
            )
        return {
            "reports": self._marked(shown),
            "notes_in_case": len(self._ids if is_long else shown),
            "has_timeline": is_long or self.moments is not None,
        }

    def reply(self, request: HttpRequest, **context: Any) -> JsonResponse:
        """To a request for "timeline", "list", "all", "field:KEY" or one report's primary key."""
        asked = request.GET[PARAMETER]
        if asked in _CHARTS:
            notes = list(self.reports.only("case", "kind", "date"))
            chart = chart_of(notes, self.moments() if self.moments else (), self._copies)
            return _done(render_to_string(_CHARTS[asked], {"chart": chart}))
        wanted = [pk for pk in self._ids if asked in ("all", str(pk))]
        if field := next((one for one in self.fields if asked == f"field:{one.key}"), None):
            wanted = self._bearing_on(field)
        sent = list(
            self.reports if asked == "all" else self.reports.filter(pk__in=wanted[:MOST_AT_ONCE])
        )
        html = render_to_string(
            "parts/marked_reports.html", context | {"reports": self._marked(sent)}
        )
        return _done(html, bearing=wanted)

    def _bearing_on(self, field: Field) -> list[int]:
        """Those that first tell of a record, then the latest with its evidence, or its cues."""
        cited = {span.report for span in self.evidence.get(field.key, ())}
        in_order = [pk for pk in self._ids if pk in cited]
        cued = [report.pk for report in self.reports if cue_spans(field, [report])]
        records = self.moments() if self.moments and field.type is FieldType.RECORDS else ()
        firsts = [one.note.report for one in records if one.field == field and one.note]
        return self._own([*firsts, *in_order[:1], *in_order[::-1], *cued[::-1]])

    def _own(self, reports: Iterable[int]) -> list[int]:
        own = set(self._ids)
        return [pk for pk in dict.fromkeys(reports) if pk in own]

    def _marked(self, reports: Sequence[Report]) -> list[MarkedReport]:
        spans = {f"cue:{field.key}": cue_spans(field, reports) for field in self.fields}
        shown = {report.pk for report in reports}
        for key, own in {**self.evidence, "copied:": self._copies}.items():
            spans[key] = [span for span in own if span.report in shown]
        return mark_reports(reports, spans)

    @cached_property
    def _ids(self) -> list[int]:
        return list(self.reports.values_list("pk", flat=True))

    @cached_property
    def _copies(self) -> list[Span]:
        if self.reading is None:
            return []
        kept = FollowUp.objects.filter(run_case=self.reading).values_list("copies", flat=True)
        return [Span(report, start, end) for copies in kept for report, start, end, _ in copies]


def pane_of_reading(
    run_case: RunCase,
    fields: Sequence[Field],
    evidence: Mapping[str, Sequence[Span]],
    dated: Mapping[Field, Content],
) -> ReadingPane:
    """The reports that a run read, with a timeline if any of the values shown are `dated`."""
    if not dated:
        return ReadingPane(run_case.reports.all(), fields, evidence)

    def moments() -> list[Moment]:
        told = candidates_of(run_case)
        return [one for field in dated for one in moments_of(field, dated[field], told[field.key])]

    return ReadingPane(run_case.reports.all(), fields, evidence, moments, run_case)


def _done(html: str, **more: object) -> JsonResponse:
    return JsonResponse({"outcome": "done", "html": html, **more})
