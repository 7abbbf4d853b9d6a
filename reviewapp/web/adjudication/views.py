from dataclasses import dataclass
from itertools import groupby

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from reviewapp.access.roles import Permission
from reviewapp.bulk import listed
from reviewapp.references.adjudication import exclude, settle
from reviewapp.references.standings import (
    Standing,
    count_standings,
    items_of,
    standings_among,
)
from reviewapp.reviews.answers import canonical_answer
from reviewapp.reviews.judgements import Status
from reviewapp.reviews.models import Round
from reviewapp.runs.keeping import kept
from reviewapp.studies.models import Study
from reviewapp.web.evidence import cue_spans
from reviewapp.web.pages import PAGE_SIZE, Request, posted, refusals_on, shows, study_page
from reviewapp.web.reading import PARAMETER, pane_of_reading
from reviewapp.web.templatetags.answers import answer_in_words
from reviewapp.web.waiting import may_take_long


class DecisionForm(forms.Form):
    revision = forms.IntegerField(min_value=0)
    answer = forms.CharField(required=False)
    # Sent by the buttons that take a proposed or the shown answer as it is.
    take = forms.CharField(required=False)
    reason = forms.CharField(required=False)
    exclude = forms.BooleanField(required=False)


@dataclass(frozen=True)
class Docket:
    """A round's disputes in the order of work: case by case, or field by field."""

    round: Round
    by: str
    counts: dict[str, int]  # by status
    # These hold primary keys, in that order. A lone Disagree need not be settled, but can be.
    disputes: list[int]
    unsettled: list[int]
    lone: list[int]

    def heading(self, dispute: Standing) -> str:
        return dispute.field.label if self.by == "field" else dispute.case.identifier

    def address(self, item_id: int | None) -> str:
        """Of one dispute's page, or of the list."""
        ids = [self.round.study_id, self.round.pk]
        if item_id:
            return reverse("adjudicate", args=[*ids, item_id], query={"by": self.by})
        return reverse("adjudication", args=ids, query={"by": self.by})


@study_page(Permission.MANAGE)
@may_take_long()
def disputes(request: Request, study: Study, round_id: int) -> HttpResponse:
    docket = _docket(request, study, round_id)
    page = Paginator(docket.disputes, PAGE_SIZE).get_page(request.GET.get("page"))
    shown = standings_among(page)
    context = {
        "round": docket.round,
        "docket": docket,
        "counts": docket.counts,
        "page": page,
        "groups": [(heading, list(group)) for heading, group in groupby(shown, docket.heading)],
    }
    shows(request, study, (dispute.case_id for dispute in shown))
    return TemplateResponse(request, "adjudication/disputes.html", context)


@study_page(Permission.MANAGE)
@may_take_long("Saving the decision")
def dispute(request: Request, study: Study, round_id: int, item_id: int) -> HttpResponse:
    docket = _docket(request, study, round_id)
    if item_id not in docket.disputes:
        raise Http404("That value is not in dispute.")
    place = docket.disputes.index(item_id)
    earlier, later = docket.disputes[:place], docket.disputes[place + 1 :]
    [current] = standings_among([item_id])
    form = DecisionForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            done = _decide(request, current, form)
            messages.success(request, f"{current.field.label} of {current.case} is {done}.")
            alike = set(docket.lone if item_id in docket.lone else docket.unsettled)
            return redirect(
                docket.address(next((pk for pk in later + earlier if pk in alike), None))
            )

    field, shown, run_case = current.field, current.item.shown, current.item.case.run_case
    cues = [] if shown.spans else cue_spans(field, list(run_case.reports.all()))
    dated = {field: shown.content(field)} if field.key in run_case.run.dated_keys else {}
    pane = pane_of_reading(run_case, [field], {field.key: shown.spans}, dated)
    shows(request, study, [current.case.pk])
    if PARAMETER in request.GET:
        return pane.reply(request)
    context = {
        "round": docket.round,
        "docket": docket,
        "dispute": current,
        "number": place + 1,
        "previous": docket.address(earlier[-1]) if earlier else "",
        "next": docket.address(later[0]) if later else "",
        **pane.context(),
        "has_cues": bool(cues),
        "form": form,
        "typed": _typed(request, current),
    }
    return TemplateResponse(request, "adjudication/dispute.html", context)


def _docket(request: Request, study: Study, round_id: int) -> Docket:
    round_ = get_object_or_404(study.rounds, pk=round_id)
    by = "field" if request.GET.get("by") == "field" else "case"
    items = items_of(actor=request.user, round_=round_, by_field=by == "field")
    standings = count_standings(actor=request.user, round_=round_)
    doubted = standings.doubted
    # Unless it is told how few they are, PostgreSQL goes through all the study's values.
    ordered = items.filter(pk__in=listed(doubted)).values_list("pk", flat=True)
    # A decision in another round can add to them, and nothing takes one away.
    disputes = kept(study.pk, ("docket", round_.pk, by, len(doubted)), lambda: list(ordered))
    return Docket(
        *(round_, by, standings.counts, disputes),
        unsettled=[pk for pk in disputes if doubted.get(pk) is Status.UNSETTLED],
        lone=[pk for pk in disputes if doubted.get(pk) is Status.ACCEPTED],
    )


def _typed(request: Request, dispute: Standing) -> dict[str, object]:
    """What the boxes hold, so that a refusal loses nothing."""
    box = "reason_to_exclude" if request.POST.get("exclude") else "reason"
    return {"answer": request.POST.get("answer", dispute.answer), box: request.POST.get("reason")}


def _decide(request: Request, dispute: Standing, form: DecisionForm) -> str:
    data = form.cleaned_data
    decision = {"item": dispute.item, "reason": data["reason"], "revision": data["revision"]}
    if data["exclude"]:
        exclude(actor=request.user, **decision)
        return "excluded"
    answer = canonical_answer(dispute.field, data["take"] or data["answer"])
    settle(actor=request.user, answer=data["take"] or data["answer"], **decision)
    return f"settled as {answer_in_words(answer, dispute.field)}"
