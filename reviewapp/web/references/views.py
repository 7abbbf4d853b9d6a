from collections import Counter
from functools import partial

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from reviewapp.access.roles import Permission
from reviewapp.references.answers import latest_references
from reviewapp.references.differences import differences
from reviewapp.references.models import Answer, Reference
from reviewapp.references.operations import freeze_reference
from reviewapp.runs.keeping import kept
from reviewapp.studies.models import Study
from reviewapp.web.pages import (
    Request,
    page_by_keys,
    page_of,
    post_only,
    refusals_as_messages,
    shows,
    study_page,
)
from reviewapp.web.waiting import may_take_long


@study_page(Permission.READ)
@may_take_long()
def references(request: Request, study: Study) -> HttpResponse:
    unfrozen = study.rounds.filter(is_practice=False).exclude(closed_at=None)
    unfrozen = unfrozen.exclude(references__study=study)
    context = {"sets": latest_references(study).order_by("name"), "unfrozen": unfrozen}
    return TemplateResponse(request, "references/references.html", context)


@post_only
@study_page(Permission.MANAGE)
@may_take_long("Freezing the reference")
def freeze(request: Request, study: Study, round_id: int) -> HttpResponse:
    round_ = get_object_or_404(study.rounds, pk=round_id)
    with refusals_as_messages(request):
        frozen = freeze_reference(
            actor=request.user,
            round_=round_,
            name=request.POST.get("name", ""),
            even_if_untrusted="anyway" in request.POST,
        )
        messages.success(request, "Frozen. This version will never change.")
        return redirect("reference", study.pk, frozen.pk)
    return redirect("results", study.pk, round_.pk)


@study_page(Permission.READ)
@may_take_long()
def reference(request: Request, study: Study, reference_id: int) -> HttpResponse:
    reference = get_object_or_404(study.references, pk=reference_id)
    counts = kept(study.pk, ("statuses", reference.pk), partial(_by_status, reference))
    show = request.GET.get("show", "")
    answers = reference.answers.filter(status=show) if show in counts else reference.answers
    keys, count = answers.values_list("pk", flat=True), counts.get(show, counts.total())
    page = page_by_keys(request, Answer.objects.select_related("case"), keys, count)
    fields = reference.schema_version.schema.by_key
    context = {
        "reference": reference,
        "versions": study.references.filter(name=reference.name),
        "statuses": [(status, counts[status]) for status in Answer.Status if status in counts],
        "show": show,
        "page": page,
        "answers": [(answer, fields[answer.field]) for answer in page],
    }
    shows(request, study, (answer.case_id for answer in page))
    return TemplateResponse(request, "references/reference.html", context)


@study_page(Permission.READ)
@may_take_long()
def changes(request: Request, study: Study, reference_id: int) -> HttpResponse:
    newer = get_object_or_404(study.references, pk=reference_id)
    versions = study.references.filter(name=newer.name)
    earlier = {
        str(reference.version): reference
        for reference in versions
        if reference.version < newer.version
    }
    older = earlier.get(request.GET.get("since") or next(iter(earlier), ""))
    if older is None and "since" in request.GET:
        raise Http404
    page = page_of(request, differences(older, newer) if older else [])
    fields = {
        field.key: field for reference in (older, newer) if reference for field in reference.fields
    }
    context = {
        "reference": newer,
        "older": older,
        "earlier": earlier.values(),
        "page": page,
        "differences": [(difference, fields[difference.either.field]) for difference in page],
    }
    shows(request, study, (difference.either.case_id for difference in page))
    return TemplateResponse(request, "references/changes.html", context)


def _by_status(reference: Reference) -> Counter[str]:
    """Grouping sorts the rows, so the usual status is counted as what the others leave."""
    usual = Answer.Status.GIVEN if reference.is_partial else Answer.Status.ACCEPTED
    others = reference.answers.exclude(status=usual).order_by().values_list("status")
    counts = Counter[str](dict(others.annotate(Count("pk"))))
    return counts + Counter({usual: reference.size["answers"] - counts.total()})
