"""What has changed under the dataset, and so needs another look."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from extraction.fields import Field
from reviewapp.access.roles import Permission
from reviewapp.datasets.certificates import certificates_in
from reviewapp.datasets.changes import (
    Marked,
    cases_to_read_again,
    read_again,
    redefined_fields,
    settled_and_marked,
)
from reviewapp.datasets.dataset import Dataset
from reviewapp.references.models import Reference
from reviewapp.runs.keeping import EDITS, kept
from reviewapp.runs.models import Run
from reviewapp.runs.progress import Progress, progress_of
from reviewapp.runs.selection import cases_to_add
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import permissions_of
from reviewapp.web.formatting import counted
from reviewapp.web.pages import (
    Request,
    page_of,
    post_only,
    refusals_as_messages,
    shows,
    study_page,
)
from reviewapp.web.waiting import may_take_long

CASES_NAMED = 30


@dataclass(frozen=True)
class Changes:
    dataset: Dataset

    @cached_property
    def cases(self) -> list[int]:
        return sorted(set[int]().union(*cases_to_read_again(self.dataset).values()))

    @cached_property
    def reading(self) -> list[Progress]:
        """The adopted runs that owe cases, whether at work or paused."""
        runs = dict.fromkeys(share.source for share in self.dataset.runs)
        progress = [progress_of(run) for run in runs if run.state != Run.State.CANCELLED]
        return [of_run for of_run in progress if of_run.left]

    @cached_property
    def unread(self) -> list[tuple[Run, int]]:
        """The cases that the latest run of each field has yet to take, such as new ones."""
        able = [run for run in dict.fromkeys(self.dataset.givers.values()) if run.is_steerable]
        return [(run, count) for run in able if (count := len(cases_to_add(run)))]

    @cached_property
    def redefined(self) -> list[tuple[Run | Reference, list[Field]]]:
        return list(redefined_fields(self.dataset))

    @cached_property
    def marked(self) -> list[Marked]:
        return settled_and_marked(self.dataset)

    @cached_property
    def to_extract(self) -> list[str]:
        """What a run must do, in short."""
        fields = {field.key for _, redefined in self.redefined for field in redefined}
        counts = [
            (len(self.cases), "case", "with changed reports"),
            (max((count for _, count in self.unread), default=0), "case", "not read yet"),
            (len(fields), "field", "with a new definition"),
        ]
        return [f"{counted(count, thing)} {what}" for count, thing, what in counts if count]

    @property
    def in_short(self) -> list[str]:
        study, runs = self.dataset.study, [share.source for share in self.dataset.runs]
        marked = kept(study.pk, "marked", lambda: len(self.marked), runs=runs, also=EDITS)
        to_check = [f"{counted(marked, 'edited or reviewed value')} to check"] if marked else []
        return [*self.to_extract, *to_check]


@study_page(Permission.BROWSE)
@may_take_long(part=True)
def changes(request: Request, study: Study) -> HttpResponse:
    found = Changes(Dataset.current(study))
    if request.htmx:  # the tab's notice, which comes after it so as not to hold it up
        may_read = Permission.READ in permissions_of(request.user, study)
        notice = {"changes": found, "certificates": may_read and certificates_in(found.dataset)}
        return TemplateResponse(request, "datasets/changes_notice.html", notice)
    page = page_of(request, found.marked)
    cases = study.cases.in_bulk([marked.case for marked in page])
    shows(request, study, cases)
    context = {
        "changes": found,
        "named": study.cases.filter(pk__in=found.cases[:CASES_NAMED]).order_by("identifier"),
        "page": page,
        "rows": [(cases[marked.case], marked) for marked in page],
    }
    return TemplateResponse(request, "datasets/changes.html", context)


@post_only
@study_page(Permission.MANAGE)
@may_take_long("Finding the changed cases")
def read_changed_cases(request: Request, study: Study) -> HttpResponse:
    with refusals_as_messages(request):
        count = read_again(actor=request.user, study=study)
        messages.success(request, f"{counted(count, 'case')} will be read again.")
    return redirect("dataset_changes", study.pk)
