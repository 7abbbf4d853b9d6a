from collections import Counter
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
from reviewapp.references.adjudication import disputes_of, exclude, settle
from reviewapp.references.standings import Standing
from reviewapp.reviews.models import Round
from reviewapp.studies.models import Study
from reviewapp.web.evidence import cue_spans, mark_reports
from reviewapp.web.pages import PAGE_SIZE, Request, posted, refusals_on, shows, study_page
from reviewapp.web.templatetags.answers import answer_in_words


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
    disputes: list[Standing]

    @property
    def unsettled(self) -> list[Standing]:
        return [dispute for dispute in self.disputes if dispute.is_unsettled]

    def heading(self, dispute: Standing) -> str:
        return dispute.field.label if self.by == "field" else dispute.case.identifier

    def address(self, dispute: Standing | None) -> str:
        """Of one dispute's page, or of the list."""
        ids = [self.round.study_id, self.round.pk]
        if dispute:
            return reverse("adjudicate", args=[*ids, dispute.item.pk], query={"by": self.by})
        return reverse("adjudication", args=ids, query={"by": self.by})


@study_page(Permission.MANAGE)
def disputes(request: Request, study: Study, round_id: int) -> HttpResponse:
    docket = _docket(request, study, round_id)
    page = Paginator(docket.disputes, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "round": docket.round,
        "docket": docket,
        "counts": Counter(dispute.status.value for dispute in docket.disputes),
        "page": page,
        "groups": [(heading, list(group)) for heading, group in groupby(page, docket.heading)],
    }
    shows(request, study, (dispute.case.pk for dispute in page))
    return TemplateResponse(request, "adjudication/disputes.html", context)


@study_page(Permission.MANAGE)
def dispute(request: Request, study: Study, round_id: int, item_id: int) -> HttpResponse:
    docket = _docket(request, study, round_id)
    place = next(
        (n for n, dispute in enumerate(docket.disputes) if dispute.item.pk == item_id), None
    )
    if place is None:
        raise Http404("That value is not in dispute.")
    earlier, (current, *later) = docket.disputes[:place], docket.disputes[place:]
    form = DecisionForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            done = _decide(request, current, form)
            messages.success(request, f"{current.field.label} of {current.case} is {done}.")
            following = next((dispute for dispute in later + earlier if dispute.is_unsettled), None)
            return redirect(docket.address(following))

    item = current.item
    reports = list(item.case.run_case.reports.all())
    cues = [] if item.shown.spans else cue_spans(current.field, reports)
    context = {
        "round": docket.round,
        "docket": docket,
        "dispute": current,
        "number": place + 1,
        "previous": docket.address(earlier[-1]) if earlier else "",
        "next": docket.address(later[0]) if later else "",
        "reports": mark_reports(reports, {"evidence": item.shown.spans or cues}),
        "has_cues": bool(cues),
        "form": form,
        "typed": _typed(request, current),
    }
    shows(request, study, [current.case.pk])
    return TemplateResponse(request, "adjudication/dispute.html", context)


def _docket(request: Request, study: Study, round_id: int) -> Docket:
    round_ = get_object_or_404(study.rounds, pk=round_id)
    by_case = disputes_of(actor=request.user, round_=round_)
    if request.GET.get("by") != "field":
        return Docket(round_, "case", by_case)
    keys = round_.run.field_keys
    by_field = sorted(by_case, key=lambda dispute: keys.index(dispute.field.key))
    return Docket(round_, "field", by_field)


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
    settled = settle(actor=request.user, answer=data["take"] or data["answer"], **decision)
    return f"settled as {answer_in_words(settled.answer, dispute.field)}"
