from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Count, F, Q, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from analytics.consensus import ALL_FIELDS
from reviewapp.access.roles import Permission
from reviewapp.analyses.models import Analysis
from reviewapp.datasets.certificates import certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.standing import bearings_of
from reviewapp.references.operations import Draft, draft_reference
from reviewapp.references.standings import can_be_settled, is_disputed
from reviewapp.reviews.models import Outcome, Round
from reviewapp.reviews.practice import feedback_for_study
from reviewapp.runs.keeping import DECISIONS, kept
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, study_page
from reviewapp.web.results.report import report_of
from reviewapp.web.waiting import may_take_long


@dataclass(frozen=True)
class Line:
    label: str
    accuracy: dict[str, Any]  # empty where the round gives no estimate
    agreement: dict[str, Any]
    accepted: int
    out_of: int

    @property
    def weakness(self) -> tuple[float, float]:
        accuracy = self.accuracy["accuracy"] if self.accuracy else self.accepted / self.out_of
        ac1 = self.agreement["ac1"]
        return 2 if accuracy is None else accuracy, 2 if ac1 is None else ac1


@study_page(Permission.READ)
@may_take_long()
def results(request: Request, study: Study, round_id: int) -> HttpResponse:
    round_ = get_object_or_404(study.rounds, pk=round_id)
    if round_.is_practice:
        feedback = feedback_for_study(actor=request.user, round_=round_)
        return TemplateResponse(
            request, "rounds/practice.html", {"round": round_, "feedback": feedback}
        )
    context = report_of(request, study, round_id)
    analysis, draft = context["analysis"], draft_reference(actor=request.user, round_=round_)
    own = Q(carried_from=None)
    count = partial(
        draft.items.aggregate,
        given=Sum(F("agree") + F("disagree"), filter=own, default=0),
        blank=Sum("missing", filter=own, default=0),
        carried=Count("carried_from"),
        settleable=Count("pk", filter=can_be_settled()),
        lone=Count("pk", filter=Q(disagree__gt=0) & ~is_disputed()),
    )
    context |= {"draft": draft} | kept(study.pk, ("tallies", round_.pk), count, also=DECISIONS)
    if analysis.has_tables:
        context |= (
            _certificates(analysis, round_)
            if round_.certifies
            else _figures(analysis, round_, draft)
        )
        if round_.cases.filter(items__answer_first=True).exists():
            context["sway"] = analysis.table("sway").by_key
        if round_.planted_share:
            rows = analysis.table("catches").records
            context["catches"] = list(zip(rows, round_.seats.all(), strict=True))
    return TemplateResponse(request, "results/results.html", context)


@study_page(Permission.READ)
def part(request: Request, study: Study, round_id: int, template: str) -> HttpResponse:
    return TemplateResponse(request, template, report_of(request, study, round_id))


def _certificates(analysis: Analysis, round_: Round) -> dict[str, Any]:
    rows = analysis.table("certificates").records
    dataset = Dataset.current(round_.study)
    bearings = bearings_of(round_, dataset, certificates_in(dataset))
    return {
        "certificates": [
            row | {"right": row["reviewed"] - row["errors"], "bearing": bearings[row["field"]]}
            for row in rows
        ],
        "decisions": dict(Counter(row["decision"] for row in rows)),
        "lacks_limits": any(row["accuracy_low"] is None for row in rows),
    }


def _figures(analysis: Analysis, round_: Round, draft: Draft) -> dict[str, Any]:
    overall, *lines = _lines(analysis, round_, draft)
    return {"overall": overall, "lines": sorted(lines, key=lambda line: line.weakness)}


def _lines(analysis: Analysis, round_: Round, draft: Draft) -> list[Line]:
    """All fields together, and then each."""
    agreement = analysis.table("agreement").by_key

    def agreement_on(key: str) -> dict[str, Any]:
        return agreement.get(key, {"field": key, "ac1": None, "is_carried": True})

    if round_.estimates_accuracy:
        return [
            Line(row["label"], row, agreement_on(key), row["tp"] + row["tn"], row["n"])
            for key, row in analysis.table("accuracy").by_key.items()
        ]
    counts = {"accepted": Count("pk", filter=Q(outcome=Outcome.ACCEPTED)), "out_of": Count("pk")}
    fields = round_.run.schema_version.schema.by_key
    return [
        Line("All fields", {}, agreement_on(ALL_FIELDS), **draft.items.aggregate(**counts)),
        *(
            Line(fields[key].label, {}, agreement_on(key), *numbers)
            for key, *numbers in draft.items.order_by()
            .values_list("value__field")
            .annotate(**counts)
        ),
    ]
