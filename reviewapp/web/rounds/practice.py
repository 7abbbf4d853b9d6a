from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from reviewapp.reviews.practice import feedback_for_seat
from reviewapp.reviews.visibility import lost_seats_of, seats_of
from reviewapp.web.pages import Request, frame, shows


def feedback(request: Request, seat_id: int) -> HttpResponse:
    if lost_seats_of(request.user).filter(pk=seat_id).exists():
        return redirect("queue", seat_id)
    seat = get_object_or_404(seats_of(request.user), pk=seat_id, round__is_practice=True)
    context = {
        "round": seat.round,
        "seat": seat,
        "feedback": feedback_for_seat(actor=request.user, seat=seat),
    }
    shows(request, seat.round.study, seat.round.cases.values_list("run_case__case", flat=True))
    return render(request, "rounds/practice.html", frame(request.user, seat.round.study) | context)
