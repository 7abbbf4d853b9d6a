"""What views share."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from itertools import chain
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django_htmx.middleware import HtmxDetails

from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record_reading
from reviewapp.errors import Refused
from reviewapp.exports.contents import Contents
from reviewapp.exports.formats import FORMATS, written
from reviewapp.files.writing import Table, csv_pieces, workbook
from reviewapp.reviews.visibility import is_blinded, require_unblinded
from reviewapp.studies.models import Case, Study
from reviewapp.studies.permissions import permissions_of, require, studies_of

PAGE_SIZE = 50
View = Callable[..., HttpResponseBase]
# By the value of each button: its operation, and what to say once that is done.
Buttons = Mapping[str, tuple[Callable[..., object], str]]


class Request(HttpRequest):
    """A request as the middleware leaves it: from someone who is signed in."""

    user: User
    htmx: HtmxDetails


def study_page(permission: Permission, *, open_to_panel: bool = False) -> Callable[[View], View]:
    """Turn `study_id` into the study, for those who may see the page.

    A page is shut to members of an open round's panel unless it says that it reveals nothing.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, study_id: int, **ids: Any) -> HttpResponseBase:
            study = get_object_or_404(studies_of(request.user), pk=study_id)
            require(request.user, permission, study)
            if not open_to_panel:
                require_unblinded(request.user, study)
            return framed(view, request, study, **ids)

        return guarded

    return decorate


def framed(view: View, request: Request, study: Study, **ids: Any) -> HttpResponseBase:
    """The view's page, or its refusal, within the study's navigation."""
    try:
        response = view(request, study, **ids)
    except Refused as refusal:
        response = TemplateResponse(request, "refused.html", {"why": refusal}, status=409)
    if isinstance(response, TemplateResponse) and not response.is_rendered:
        response.context_data = frame(request.user, study) | (response.context_data or {})
    return response


def post_only(view: View) -> View:
    """Django's `require_POST` gives a blank page, where signing in again after a click ends up."""

    @wraps(view)
    def guarded(request: Request, study_id: int, **ids: Any) -> HttpResponseBase:
        if request.method == "POST":
            return view(request, study_id, **ids)
        context = {"study_id": study_id}
        return TemplateResponse(request, "405.html", context, status=405, headers={"Allow": "POST"})

    return guarded


def shows(request: Request, study: Study, cases: Iterable[int]) -> None:
    """Put on record that the page holds text or values of these cases."""
    page = request.resolver_match.url_name if request.resolver_match else ""
    if seen := set(cases):
        record_reading(request.user, "case.read", study.pk, seen, page=page or "")


def frame(user: User, study: Study) -> dict[str, Any]:
    """What the navigation around every page of a study needs."""
    granted = permissions_of(user, study)
    return {
        "study": study,
        "can": {permission.value: permission in granted for permission in Permission},
        "blinded": is_blinded(user, study),
    }


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show an operation's refusal above the form, with what was typed still in place."""
    try:
        yield
    except Refused as refusal:
        form.add_error(None, str(refusal))


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        messages.error(request, str(refusal))


def do_as_pressed(request: Request, buttons: Buttons, **subject: object) -> None:
    if request.POST.get("do") not in buttons:
        raise Http404
    operation, confirmation = buttons[request.POST["do"]]
    with refusals_as_messages(request):
        operation(actor=request.user, **subject)
        messages.success(request, confirmation)


def posted(request: HttpRequest) -> Any:
    """The data to bind a form to. Unlike `request.POST or None`, an empty post still binds."""
    return request.POST if request.method == "POST" else None


def page_of(
    request: HttpRequest, rows: QuerySet[Any] | Sequence[Any], count: int | None = None
) -> "Page[Any]":
    """`count` saves counting the rows."""
    paginator = Paginator(rows, PAGE_SIZE)
    if count is not None:
        paginator.count = count
    return paginator.get_page(request.GET.get("page"))


def sought_cases(request: Request, cases: QuerySet[Case], count: int | None) -> dict[str, Any]:
    """A `page` of them all, or of the first whose ids hold what was `sought`."""
    # Posted, since a case id is often a record number and addresses end up in logs.
    sought = request.POST.get("find", "").replace("\0", "").strip()
    cases = cases.order_by("identifier")
    ids = cases.values_list("identifier", flat=True)  # which are in an index
    if sought:  # one more than a page tells that there are others, without finding them all
        found = list(ids.filter(identifier__icontains=sought)[: PAGE_SIZE + 1])
        page = page_by_keys(request, cases, found, key="identifier")
    else:
        page = page_by_keys(request, cases, ids, count, key="identifier")
    return {"page": page, "sought": sought}


def page_by_keys(
    request: HttpRequest,
    rows: QuerySet[Any],
    keys: QuerySet[Any, Any] | Sequence[Any],
    count: int | None = None,
    *,
    key: str = "pk",
) -> "Page[Any]":
    """Page through the keys, so that the rows of earlier pages need not be read."""
    page = page_of(request, keys, count)
    page.object_list = rows.filter(**{f"{key}__in": list(page.object_list)})
    return page


def download(table: Table, *name: object, extension: str = "csv") -> HttpResponseBase:
    if extension == "xlsx":
        return download_file(workbook({"table": table}), *name, extension=extension)
    return StreamingHttpResponse(
        chain(["\ufeff"], csv_pieces(table)),  # without the mark, Excel does not read UTF-8
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, _file_name(name, "csv"))},
    )


def download_contents(request: HttpRequest, contents: Contents, *name: object) -> FileResponse:
    if (form := request.GET.get("as", "csv")) not in FORMATS:
        raise Http404
    extension = FORMATS[form].extension
    file_name = _file_name(name if form == extension else (*name, form), extension)
    return FileResponse(written(contents, form), as_attachment=True, filename=file_name)


def download_file(content: bytes, *name: object, extension: str) -> FileResponse:
    file_name = _file_name(name, extension)
    return FileResponse(io.BytesIO(content), as_attachment=True, filename=file_name)


def _file_name(parts: tuple[object, ...], extension: str) -> str:
    return f"{slugify(' '.join(map(str, parts)))}.{extension}"
