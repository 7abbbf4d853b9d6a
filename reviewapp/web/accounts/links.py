"""Handing over an account's link: shown once to whoever made it, and e-mailed if they ask."""

import logging
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.urls import reverse

from reviewapp.access.addresses import public_address
from reviewapp.access.models import Invitation, User
from reviewapp.errors import Refused
from reviewapp.studies.invitations import LIFETIME, cancel_invitation, invite
from reviewapp.web.accounts.forms import LinkForm
from reviewapp.web.pages import Request, refusals_as_messages

logger = logging.getLogger(__name__)
# It waits in the session for the next page, since reloading a post would replace it.
NEW_LINK = "new_link"
LINK_BUTTONS = ("link", "cancel")


def make_link(request: Request, user: User, sent_to: str = "") -> None:
    secret = invite(actor=request.user, user=user, sent_to=sent_to)
    address = public_address(request, reverse("invitation", args=[secret]))
    request.session[NEW_LINK] = {"name": str(user), "address": address, "days": LIFETIME.days}
    if sent_to:
        _mail(request, user, address, sent_to)


def take_new_link(request: Request) -> Any:
    return request.session.pop(NEW_LINK, None)


def link_form(request: Request, user: User) -> LinkForm:
    """An address that someone else typed is not offered: it could be their own."""
    invitation = getattr(user, "invitation", None)
    own = invitation.sent_to if invitation and user.invited_by == request.user else ""
    return LinkForm(initial={"email": own}, auto_id=f"link-{user.pk}-%s")


def press_link_button(request: Request, user: User) -> None:
    with refusals_as_messages(request):
        if request.POST["do"] == "cancel":
            cancel_invitation(actor=request.user, user=user)
            messages.success(request, f"The link of {user} no longer works.")
        elif (form := LinkForm(request.POST)).is_valid():
            make_link(request, user, form.cleaned_data.get("email", ""))
        else:
            raise Refused("That is not an e-mail address. No link was made.")


def _mail(request: Request, user: User, address: str, to: str) -> None:
    context = {"person": user, "sender": request.user, "address": address, "days": LIFETIME.days}
    text = render_to_string("accounts/invitation.txt", context)
    try:
        send_mail("Your ChartQuorum account", text, settings.DEFAULT_FROM_EMAIL, [to])
    except (OSError, ValueError) as error:
        logger.error("An invitation could not be e-mailed: %r", error)
        Invitation.objects.filter(user=user).update(sent_to="")
        messages.warning(
            request, f"The e-mail to {to} could not be sent. Pass the link on yourself."
        )
    else:
        messages.success(request, f"The link was e-mailed to {to}.")
