"""The Accounts page, and the page of one account."""

from functools import partial

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from reviewapp.access import administration
from reviewapp.access.administration import require_administrator
from reviewapp.access.locks import lock_name, locked_names
from reviewapp.access.models import User
from reviewapp.access.vouching import invited_on_trust, outgrew_inviter
from reviewapp.studies.invitations import add_administrator, confirm, set_sign_in
from reviewapp.studies.models import Study
from reviewapp.web.accounts import links
from reviewapp.web.accounts.forms import AdministratorForm, RenameForm, has_directory
from reviewapp.web.pages import Buttons, Request, do_as_pressed, page_of, posted, refusals_on

BUTTONS: Buttons = {
    "confirm": (confirm, "The person is confirmed, and has any roles that were waiting."),
    "unlock": (administration.unlock, "The account is unlocked."),
    "sign_out": (administration.sign_out_everywhere, "Its sessions, tokens and links have ended."),
    "deactivate": (administration.deactivate, "The account is deactivated."),
    "reactivate": (administration.reactivate, "The account is active again."),
    "make_administrator": (administration.make_administrator, "They are an administrator."),
    "remove_administrator": (
        administration.remove_administrator,
        "They are no longer an administrator.",
    ),
    "forget_subject": (
        administration.forget_subject,
        "The next sign-in with this username decides whose account it is.",
    ),
    "use_password": (
        partial(set_sign_in, uses_directory=False),
        "The account now needs a password of its own. Make a link for it.",
    ),
}
DIRECTORY_BUTTONS: Buttons = {
    "use_directory": (
        partial(set_sign_in, uses_directory=True),
        "They now sign in with their hospital account.",
    )
}


def accounts(request: Request) -> HttpResponse:
    require_administrator(request.user)
    form = AdministratorForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            email = form.cleaned_data.pop("email", "")
            user = add_administrator(actor=request.user, **form.cleaned_data)
            messages.success(request, f"{user} is an administrator.")
            if user.is_invited:
                links.make_link(request, user, email)
            return redirect("account", user.pk)

    sought = request.GET.get("q", "").replace("\0", "").strip()
    locked = locked_names()
    rows = [
        {
            "account": user,
            "studies": sorted({membership.study.name for membership in user.memberships.all()}),
            "is_locked": user.is_active and lock_name(user) in locked,
            "is_waiting": bool(user.waiting_roles.all()),
            "outgrew_inviter": user.is_active and outgrew_inviter(user),
        }
        for user in _accounts().filter(Q(name__icontains=sought) | Q(username__icontains=sought))
    ]
    rows.sort(key=lambda row: not (row["is_waiting"] or row["is_locked"]))
    context = {"form": form, "sought": sought, "page": page_of(request, rows)}
    return render(request, "accounts/accounts.html", context)


def account(request: Request, user_id: int) -> HttpResponse:
    require_administrator(request.user)
    user = get_object_or_404(User, pk=user_id)
    pressed = request.POST.get("do")
    names = {"username": user.username, "name": user.name}
    form = RenameForm(request.POST if pressed == "rename" else None, initial=names)
    if form.is_valid():
        with refusals_on(form):
            administration.rename(actor=request.user, user=user, **form.cleaned_data)
            messages.success(request, "The names are saved.")
            return redirect("account", user.pk)
    elif pressed in links.LINK_BUTTONS:
        links.press_link_button(request, user)
        return redirect("account", user.pk)
    elif request.method == "POST" and not form.is_bound:
        do_as_pressed(
            request, {**BUTTONS, **(DIRECTORY_BUTTONS if has_directory() else {})}, user=user
        )
        stepped_down = user == request.user and not user.is_administrator
        return redirect("home") if stepped_down else redirect("account", user.pk)

    user = _accounts().get(pk=user_id)  # without a name that was refused
    studies = Study.objects.in_bulk(waiting.study_id for waiting in user.waiting_roles.all())
    context = {
        "account": user,
        "form": form,
        "link_form": links.link_form(request, user),
        "new_link": links.take_new_link(request),
        "is_locked": lock_name(user) in locked_names(),
        "has_directory": has_directory(),
        "waiting": [(studies[row.study_id], row) for row in user.waiting_roles.all()],
        "outgrew_inviter": outgrew_inviter(user),
        "invited_on_trust": [person for person in invited_on_trust(user) if person.is_active],
    }
    return render(request, "accounts/account.html", context)


def _accounts() -> QuerySet[User]:
    return (
        User.objects.select_related("invitation", "invited_by")
        .prefetch_related("memberships__study", "waiting_roles", "invited_by__memberships")
        .order_by("-is_active", "name")
    )
