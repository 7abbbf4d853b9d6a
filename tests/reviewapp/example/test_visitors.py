import pytest
from django.urls import reverse

from reviewapp.access.administration import deactivate, rename
from reviewapp.access.models import User
from reviewapp.example import study as example
from tests import factories

pytestmark = pytest.mark.django_db


def test_the_demo_starts_again_whatever_its_administrator_did_to_the_other_accounts(client):
    study = factories.study(cases=0)
    _, reviewer, analyst = (User.objects.create_user(name) for name in example.VISITORS)
    example.add_administrator()
    administrator = User.objects.administrators().get()
    assert not administrator.has_usable_password()
    rename(actor=administrator, user=reviewer, username="other", name="Other")
    deactivate(actor=administrator, user=analyst)

    example.add_administrator()
    passwords = example.new_passwords()
    assert list(passwords) == ["coordinator", "administrator"]
    client.post("/sign-in/", {"username": "administrator", "password": passwords["administrator"]})
    assert client.get(reverse("accounts")).status_code == 200
    assert client.get(reverse("dataset", args=[study.pk])).status_code == 403
