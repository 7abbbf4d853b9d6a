import pytest
from django.test import RequestFactory

from reviewapp.access.models import User
from reviewapp.access.operations import setup_code
from tests import factories
from tests.factories import PASSWORD

pytestmark = pytest.mark.django_db
FIRST = {"name": "Ada", "username": "ada", "password1": PASSWORD, "password2": PASSWORD}


def test_an_empty_installation_leads_to_the_first_administrator(client):
    assert client.get("/", follow=True).redirect_chain[-1][0] == "/setup/"
    assert client.post("/setup/", FIRST | {"code": setup_code()}).url == "/"
    assert User.objects.get().is_superuser
    assert "New study" in client.get("/").text

    client.logout()
    client.post("/setup/", FIRST | {"code": setup_code(), "username": "second"})
    assert User.objects.count() == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"code": "guess"}, "not the setup code"),
        ({"password1": "a", "password2": "a"}, "too short"),
    ],
)
def test_setup_needs_the_code_and_a_good_password(client, change, message):
    assert message in client.post("/setup/", FIRST | {"code": setup_code()} | change).text
    assert not User.objects.exists()


def test_changing_a_password_needs_the_old_one(client):
    user = factories.member(factories.study(cases=0), "analyst")
    client.force_login(user)
    new = dict.fromkeys(["new_password1", "new_password2"], "four quite other words")
    assert client.post("/password/", new | {"old_password": "wrong"}).status_code == 200
    assert client.post("/password/", new | {"old_password": PASSWORD}).url == "/"
    assert client.get("/").status_code == 200
    assert client.login(
        request=RequestFactory().post("/"),
        username=user.username,
        password="four quite other words",
    )


def test_an_expired_sign_in_sends_htmx_to_the_sign_in_page(client):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/studies/1/runs/1/"}
    response = client.get("/studies/1/runs/1/progress/", headers=headers)
    assert response["HX-Redirect"] == "/sign-in/?next=%2Fstudies%2F1%2Fruns%2F1%2F"
