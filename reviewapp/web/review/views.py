from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from reviewapp.reviews.models import Assignment, Verdict
from reviewapp.reviews.planting import share_in_words
from reviewapp.reviews.verdicts import open_case, open_queue, why_read_only
from reviewapp.reviews.visibility import assignments_of, lost_seats_of, seats_of
from reviewapp.reviews.worklist import case_to_resume, cases_of, reach_of, standing_of
from reviewapp.web.pages import Request, frame, page_of, shows
from reviewapp.web.reading import PARAMETER
from reviewapp.web.review.screen import all_stored, keyed_options, pane_of, rows_of


@require_safe
def queue(request: Request, seat_id: int) -> HttpResponse:
    seat = seats_of(request.user).select_related("round__study").filter(pk=seat_id).first()
    if not seat:
        return _lost_seat(request, seat_id)
    if seat.round.certifies and not case_to_resume(seat):
        open_queue(actor=request.user, seat=seat)
    context = {
        "seat": seat,
        "round": seat.round,
        "standing": standing_of(seat),
        "reach": seat.round.certifies and reach_of(seat),
        "planted_share": share_in_words(seat.round),
        "resume": case_to_resume(seat),
        "page": page_of(request, cases_of(seat)),
    }
    return render(request, "review/queue.html", frame(request.user, seat.round.study) | context)


@require_safe
def review(request: Request, assignment_id: int) -> HttpResponse:
    mine = assignments_of(request.user).select_related(
        "seat__round__study", "seat__round__run__schema_version", "case__run_case__case"
    )
    if not (assignment := mine.filter(pk=assignment_id).first()):
        lost = Assignment.objects.filter(seat__in=lost_seats_of(request.user))
        return redirect("queue", get_object_or_404(lost, pk=assignment_id).seat_id)
    round_, run_case = assignment.seat.round, assignment.case.run_case
    schema = round_.run.schema
    with transaction.atomic():
        open_case(actor=request.user, assignment=assignment)
        shows(request, round_.study, [run_case.case_id])
    rows = rows_of(assignment, schema)
    pane = pane_of(run_case, schema, rows)
    if PARAMETER in request.GET:
        return pane.reply(request)
    context = pane.context() | {
        "study": round_.study,
        "round": round_,
        "assignment": assignment,
        "case": run_case.case,
        "standing": standing_of(assignment.seat),
        "guidance": schema.guidance,
        "read_only": why_read_only(round_, assignment),
    }
    # Values restate one another, by a rule or in free text. So none of them is sent until the
    # reviewer has answered all of the case's questions.
    if asked := [row for row in rows if row.verdict.awaits_answer]:
        context |= {
            "questions": [(row.field, row.verdict.pk, keyed_options(row.field)) for row in asked],
            "stored": all_stored(asked),
        }
        return render(request, "review/ask.html", context)
    context |= {
        "rows": rows,
        "stored": all_stored(rows),
        "causes": Verdict.Cause.choices,
    }
    return render(request, "review/judge.html", context)


def _lost_seat(request: Request, seat_id: int) -> HttpResponse:
    seat = get_object_or_404(lost_seats_of(request.user), pk=seat_id)
    context = {"seat": seat, "round": seat.round, "standing": standing_of(seat)}
    return render(request, "review/lost_seat.html", frame(request.user, seat.round.study) | context)
