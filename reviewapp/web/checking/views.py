"""The coordinator's page: what is likely to be wrong, and who is checking it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.checking import sharing
from reviewapp.checking.checks import waiting_for
from reviewapp.datasets.dataset import Dataset
from reviewapp.studies.models import Study
from reviewapp.web.checking.forms import ShareForm
from reviewapp.web.pages import Request, post_only, posted, refusals_on, study_page
from reviewapp.web.waiting import may_take_long

SIZES = (25, 100, 250, 1000, sharing.MOST_AT_ONCE)


@study_page(Permission.READ)
@may_take_long("Sharing the checks")
def checking(request: Request, study: Study) -> HttpResponse:
    form = ShareForm(posted(request), Dataset.current(study), request.GET.getlist("field"))
    if form.is_valid():
        with refusals_on(form):
            chosen = form.cleaned_data
            shared = sharing.share_checks(
                actor=request.user,
                study=study,
                people=chosen["people"],
                size=chosen["size"],
                fields=chosen["keys"],
            )
            messages.success(request, str(shared))
            return redirect("checking", study.pk)
    context = {
        "form": form,
        "shares": sharing.shares_of(study),
        "own": waiting_for(request.user, study).count(),
    }
    return TemplateResponse(request, "checking/checking.html", context)


@study_page(Permission.READ)
@may_take_long(part=True)
def risks(request: Request, study: Study) -> HttpResponse:
    """The page fetches this once it has opened, since a large study's takes seconds."""
    from reviewapp.checking.risks import assess  # numpy loads slowly

    dataset = Dataset.current(study)
    assessed = assess(dataset)
    by_field = sorted(assessed.by_field(), key=lambda field: -field.errors)
    free = [risky.risk for risky in sharing.unshared(dataset, assessed, max(SIZES))]
    context = {
        "remaining": assessed.remaining(),
        "answered": len(assessed.answered),
        "unanswered": assessed.known_errors - len(assessed.answered),
        "fields": [(dataset.schema.by_key[field.key], field) for field in by_field],
        "unchecked": sum(field.unchecked for field in by_field),
        "checked": sum(field.checked for field in by_field),
        "found_wrong": sum(field.found_wrong for field in by_field),
        "yields": {min(size, len(free)): sum(free[:size]) for size in SIZES if free}.items(),
    }
    template = "checking/risks.html" if request.htmx else "checking/risks_alone.html"
    return TemplateResponse(request, template, context)


@post_only
@study_page(Permission.MANAGE)
def take_back(request: Request, study: Study, user_id: int) -> HttpResponse:
    checker = get_object_or_404(User, pk=user_id)
    values = sharing.take_back(actor=request.user, study=study, checker=checker)
    messages.success(request, f"Values taken back, which can be shared again: {values:,}.")
    return redirect("checking", study.pk)
