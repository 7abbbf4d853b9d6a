"""Following a round, changing its panel and closing it. None of it shows a verdict."""

from functools import partial

from django.contrib import messages
from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django_htmx.http import HttpResponseClientRefresh

from reviewapp.access.roles import Permission
from reviewapp.reviews.judgements import counted_items
from reviewapp.reviews.models import Round, Seat
from reviewapp.reviews.planting import share_in_words
from reviewapp.reviews.progress import panel_progress, seats_progress
from reviewapp.reviews.rounds import close_round, replace_reviewer
from reviewapp.reviews.visibility import is_blinded
from reviewapp.runs.keeping import kept
from reviewapp.studies.models import Study
from reviewapp.web.pages import Request, post_only, posted, refusals_on, study_page
from reviewapp.web.rounds.forms import ReplacementForm
from reviewapp.web.waiting import may_take_long

FEW_CASES = 20


@study_page(Permission.READ, open_to_panel=True)
def rounds(request: Request, study: Study) -> HttpResponse:
    def count(rows: str, which: Q | None = None) -> Subquery:
        """Each by itself, since joining them has all the assignments sorted."""
        own = Round.objects.filter(pk=OuterRef("pk")).values("pk")
        return Subquery(own.annotate(count=Count(rows, filter=which)).values("count"))

    listed = study.rounds.select_related("run").annotate(
        size=count("cases"),
        total=count("seats__assignments", Q(seats__assignments__is_withdrawn=False)),
        submitted=count("seats__assignments__submitted_at"),
    )
    return TemplateResponse(request, "rounds/rounds.html", {"rounds": listed.order_by("-pk")})


@study_page(Permission.READ, open_to_panel=True)
@may_take_long()
def round_page(request: Request, study: Study, round_id: int) -> HttpResponse:
    round_ = get_object_or_404(study.rounds, pk=round_id)
    context = {"round": round_, "progress": panel_progress(actor=request.user, round_=round_)}
    if not request.htmx:
        context["shown"] = kept(study.pk, ("items", round_.pk), partial(_shown, round_))
        context["planted_share"] = share_in_words(round_)
        return TemplateResponse(request, "rounds/round.html", context)
    if round_.is_open:
        return TemplateResponse(request, "rounds/progress.html", context)
    return HttpResponseClientRefresh()


@study_page(Permission.MANAGE, open_to_panel=True)
@may_take_long("Replacing the reviewer")
def replace(request: Request, study: Study, round_id: int, seat_id: int) -> HttpResponse:
    seat = get_object_or_404(Seat, pk=seat_id, round=round_id, round__study=study)
    form = ReplacementForm(posted(request), round_=seat.round)
    if form.is_valid():
        with refusals_on(form):
            successor = replace_reviewer(actor=request.user, seat=seat, **form.cleaned_data)
            messages.success(request, f"{successor} takes over from {seat}. Let them both know.")
            return redirect("round", study.pk, round_id)
    seats = seats_progress(actor=request.user, round_=seat.round)
    context = {
        "form": form,
        "round": seat.round,
        "work": next(work for work in seats if work.seat == seat),
    }
    return TemplateResponse(request, "rounds/replace.html", context)


@post_only
@study_page(Permission.MANAGE, open_to_panel=True)
@may_take_long("Closing the round")
def close(request: Request, study: Study, round_id: int) -> HttpResponse:
    close_round(actor=request.user, round_=get_object_or_404(study.rounds, pk=round_id))
    on_another_panel = is_blinded(request.user, study)
    return redirect("round" if on_another_panel else "results", study.pk, round_id)


def _shown(round_: Round) -> dict[str, int]:
    counts = counted_items(round_).aggregate(
        count=Count("pk"),
        carried=Count("carried_from"),
        first=Count("pk", filter=Q(answer_first=True)),
    )
    return counts | {"fields": _count_fields(round_)}


def _count_fields(round_: Round) -> int:
    """A few cases mostly have every field that was asked for. Then the rest need not be read."""
    asked = (round_.sampling or {}).get("fields") or round_.run.field_keys
    fields = counted_items(round_).values("value__field").distinct()
    few = list(round_.cases.values_list("pk", flat=True)[:FEW_CASES])
    if fields.filter(case__in=few).count() == len(asked):
        return len(asked)
    return fields.count()
