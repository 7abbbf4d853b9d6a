from dataclasses import dataclass

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from reviewapp.access.models import User
from reviewapp.access.roles import Permission, Role
from reviewapp.access.vouching import invited_on_trust, may_invite, roles_of, waiting_roles_of
from reviewapp.studies.models import Study
from reviewapp.studies.operations import add_member, set_roles
from reviewapp.studies.permissions import reviewers_of
from reviewapp.web.accounts import links
from reviewapp.web.accounts.forms import LinkForm
from reviewapp.web.pages import Request, posted, refusals_on, study_page
from reviewapp.web.studies.forms import MemberForm, RolesForm


@dataclass(frozen=True)
class Member:
    user: User
    roles: list[Role]
    waiting_roles: list[Role]
    link_form: LinkForm | None


@study_page(Permission.STAFF, open_to_panel=True)
def people(request: Request, study: Study) -> HttpResponse:
    form = MemberForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            email = form.cleaned_data.pop("email", "")
            user = add_member(actor=request.user, study=study, **form.cleaned_data)
            _announce(request, study, user, f"{user} is in the study.")
            if _offers_link(request, user) and not user.live_invitation:
                links.make_link(request, user, email)
            return redirect("people", study.pk)

    members = [
        Member(
            user,
            sorted(roles_of(user, study.pk)),
            sorted(waiting_roles_of(user, study.pk)),
            links.link_form(request, user) if _offers_link(request, user) else None,
        )
        for user in _people_of(study).select_related("invitation", "invited_by")
    ]
    context = {
        "form": form,
        "members": members,
        "reviewers": reviewers_of(study).count(),
        "new_link": links.take_new_link(request),
    }
    return TemplateResponse(request, "studies/people.html", context)


@study_page(Permission.STAFF, open_to_panel=True)
def person(request: Request, study: Study, user_id: int) -> HttpResponse:
    user = get_object_or_404(_people_of(study), pk=user_id)
    if request.POST.get("do") in links.LINK_BUTTONS:
        if user.is_invited:
            links.press_link_button(request, user)
        else:  # from a page that was opened earlier; a new link would end their password
            messages.info(request, f"{user} has accepted their invitation already.")
        return redirect("people", study.pk)

    so_far = roles_of(user, study.pk) | waiting_roles_of(user, study.pk)
    form = RolesForm(posted(request), initial={"roles": list(so_far)})
    if form.is_valid():
        with refusals_on(form):
            set_roles(actor=request.user, study=study, user=user, **form.cleaned_data)
            _announce(request, study, user, f"The roles of {user} are saved.")
            return redirect("home") if user == request.user else redirect("people", study.pk)
    context = {"form": form, "person": user, "would_wait": _would_wait(user, study)}
    return TemplateResponse(request, "studies/person.html", context)


def _would_wait(user: User, study: Study) -> list[User]:
    if user.is_superuser or Role.COORDINATOR not in roles_of(user, study.pk):
        return []
    return [person for person in invited_on_trust(user) if roles_of(person, study.pk)]


def _people_of(study: Study) -> QuerySet[User]:
    within = Q(memberships__study=study) | Q(waiting_roles__study_id=study.pk)
    return User.objects.filter(within).distinct()


def _offers_link(request: Request, user: User) -> bool:
    return user.is_active and user.is_invited and may_invite(request.user, user)


def _announce(request: Request, study: Study, user: User, if_done: str) -> None:
    if waiting_roles_of(user, study.pk):
        messages.warning(
            request,
            f"{user} gets the new role once an administrator has confirmed them under Accounts. "
            "Whoever invited them does not run this study, and could have used their link.",
        )
    else:
        messages.success(request, if_done)
