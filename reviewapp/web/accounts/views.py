from typing import Any

from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy

from reviewapp.access import passwords
from reviewapp.access.operations import create_first_administrator, needs_first_administrator
from reviewapp.studies.invitations import LIFETIME, accept_invitation, invited_by_link
from reviewapp.web.accounts.forms import (
    ChangePasswordForm,
    ChoosePasswordForm,
    SetupForm,
    SignInForm,
)
from reviewapp.web.pages import posted, refusals_on


@login_not_required
def setup(request: HttpRequest) -> HttpResponse:
    if not needs_first_administrator():
        return redirect("home")
    form = SetupForm(posted(request), initial={"code": request.GET.get("code", "")})
    if form.is_valid():
        with refusals_on(form):
            user = create_first_administrator(
                code=form.cleaned_data["code"],
                username=form.cleaned_data["username"],
                name=form.cleaned_data["name"],
                password=form.cleaned_data["password1"],
            )
            login(request, user, passwords.BACKEND)
            return redirect("home")
    return render(request, "accounts/setup.html", {"form": form})


class SignIn(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if needs_first_administrator():
            return redirect("setup")
        return super().get(request, *args, **kwargs)


@login_not_required
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    invited = invited_by_link(secret)
    form = ChoosePasswordForm(invited, posted(request)) if invited else None
    if form and form.is_valid():
        with refusals_on(form):
            user = accept_invitation(secret=secret, password=form.cleaned_data["new_password1"])
            login(request, user, passwords.BACKEND)
            return redirect("home")
    return render(request, "accounts/invitation.html", {"form": form, "days": LIFETIME.days})


class ChangePassword(SuccessMessageMixin, auth_views.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "accounts/password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("home")
    success_message = "Your password is changed."
