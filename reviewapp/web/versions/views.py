from collections import Counter

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from extraction.fields import Field
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record_reading
from reviewapp.datasets.comparing import Change, changes_between, changes_in_shape, table_of
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.datasets.models import Version
from reviewapp.datasets.snapshots import Current, Frozen, Snapshot
from reviewapp.exports.contents import of_dataset
from reviewapp.studies.models import Study
from reviewapp.web.pages import (
    Request,
    download,
    download_contents,
    post_only,
    refusals_as_messages,
    shows,
    study_page,
)
from reviewapp.web.waiting import may_take_long

CHANGES_LISTED = 50


@study_page(Permission.READ)
@may_take_long()
def versions(request: Request, study: Study) -> HttpResponse:
    now = Current(Dataset.current(study))
    listed = study.dataset_versions.select_related("frozen_by")
    context = {
        "versions": listed,
        "notes": now.fields and now.notes(),
        "certificates": now.certificates(),
    }
    return TemplateResponse(request, "versions/versions.html", context)


@post_only
@study_page(Permission.MANAGE)
@may_take_long("Freezing the dataset")
def freeze(request: Request, study: Study) -> HttpResponse:
    with refusals_as_messages(request):
        frozen, is_new = freeze_dataset(actor=request.user, study=study)
        if is_new:
            messages.success(request, "Frozen. Later edits and runs will not change this version.")
        else:
            messages.success(request, f"Nothing has changed since version {frozen.number}.")
        return redirect("version", study.pk, frozen.number)
    return redirect("versions", study.pk)


@study_page(Permission.READ)
def version(request: Request, study: Study, number: int) -> HttpResponse:
    frozen = _frozen(study, number)
    context = {
        "version": frozen.version,
        "notes": frozen.notes_on_sources(),
        "certificates": frozen.certificates(),
    }
    return TemplateResponse(request, "versions/version.html", context)


@study_page(Permission.READ)
@may_take_long(file=True)
def export(request: Request, study: Study, number: int | None = None) -> HttpResponseBase:
    if number is None:
        contents = of_dataset(actor=request.user, snapshot=Current(Dataset.current(study)))
        return download_contents(request, contents, study, "dataset")
    frozen = _frozen(study, number)
    mark = "withdrawn" if frozen.version.withdrawn_at else ""
    contents = of_dataset(actor=request.user, snapshot=frozen)
    return download_contents(request, contents, study, "dataset", frozen, mark)


@study_page(Permission.READ)
def changes(request: Request, study: Study, number: int) -> HttpResponseBase:
    """From this version to now, or to the version that `to` names."""
    older = _frozen(study, number)
    others = {str(other.number): other for other in study.dataset_versions.exclude(number=number)}
    to = request.GET.get("to", "")
    if to and to not in others:
        raise Http404
    newer: Snapshot = Frozen(others[to]) if to else Current(Dataset.current(study))
    if "download" in request.GET:
        return _all_changes(request, study, older=older, newer=newer)
    return _some_changes(request, study, older=older, newer=newer, others=others)


@may_take_long(file=True)
def _all_changes(
    request: Request, study: Study, older: Frozen, newer: Snapshot
) -> HttpResponseBase:
    record_reading(request.user, "dataset.compare", study.pk, older.ids | newer.ids)
    return download(table_of(changes_between(older, newer)), study, older, "to", newer)


@may_take_long()
def _some_changes(
    request: Request, study: Study, older: Frozen, newer: Snapshot, others: dict[str, Version]
) -> HttpResponse:
    chosen = request.GET.get("field", "")
    # A review gives many values a new source and leaves them as they were. Those come last.
    changed: list[Change] = []
    resourced: list[Change] = []
    kinds: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    fields: dict[str, Field] = {}
    for change in changes_between(older, newer):
        counts[change.field.key] += 1
        fields.setdefault(change.field.key, change.field)
        kinds[change.kind] += 1
        alike = resourced if change.kind == "source" else changed
        if chosen in ("", change.field.key) and len(alike) < CHANGES_LISTED:
            alike.append(change)
    listed = [*changed, *resourced][:CHANGES_LISTED]
    shows(request, study, (change.case for change in listed))
    context = {
        "older": older.version,
        "newer": others.get(request.GET.get("to", "")),
        "others": others.values(),
        "shape": list(changes_in_shape(older, newer)),
        "total": counts.total(),
        "differing": counts.total() - kinds["source"],
        "resourced": kinds["source"],
        "counts": [(fields[key], count) for key, count in counts.most_common()],
        "chosen": chosen,
        "changes": listed,
        "left_out": (counts[chosen] if chosen else counts.total()) - len(listed),
    }
    return TemplateResponse(request, "versions/changes.html", context)


def _frozen(study: Study, number: int) -> Frozen:
    return Frozen(get_object_or_404(study.dataset_versions, number=number))
