from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms

from reviewapp.access.models import User
from reviewapp.access.operations import set_password

PASSWORD_HELP = "At least 12 characters. A few unrelated words work well."


class SetupForm(auth_forms.BaseUserCreationForm):  # type: ignore[type-arg]
    code = forms.CharField(label="Setup code", help_text="Printed where the server was started.")
    field_order = ["code"]

    class Meta:
        model = User
        fields = ["name", "username"]
        help_texts = {"username": ""}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["username"].widget.attrs["autofocus"]
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].label, self.fields["password2"].help_text = "Password again", ""


class SignInForm(auth_forms.AuthenticationForm):
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": "The username or the password is wrong. Capitals matter in the password.",
    }


class ChoosePasswordForm(auth_forms.SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = PASSWORD_HELP
        again = self.fields["new_password2"]
        again.label, again.help_text = "New password again", ""


class ChangePasswordForm(ChoosePasswordForm, auth_forms.PasswordChangeForm):
    def save(self, commit: bool = True) -> Any:
        set_password(actor=self.user, user=self.user, password=self.cleaned_data["new_password1"])
        return self.user


def has_directory() -> bool:
    return bool(settings.LDAP["URL"] or settings.OIDC_ISSUER)


class LinkForm(forms.Form):
    email = forms.EmailField(label="E-mail the link to", max_length=254, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not settings.EMAIL_HOST:
            del self.fields["email"]


class RenameForm(forms.Form):
    username = auth_forms.UsernameField(max_length=150)
    name = forms.CharField(label="Full name", max_length=150)


class NewcomerForm(LinkForm):
    uses_directory = forms.BooleanField(
        label="Someone new signs in with their hospital account", initial=True, required=False
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not has_directory():
            del self.fields["uses_directory"]


class AdministratorForm(NewcomerForm, RenameForm):
    field_order = ["username", "name", "uses_directory"]
