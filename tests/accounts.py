"""People at their browsers, for the tests of who gets in."""

import re

from django.test import Client

from reviewapp.access.models import User
from tests.factories import PASSWORD

CHOSEN = "four quite other words"


def administrator(username="root"):
    return User.objects.create_superuser(username, name=username.title(), password=PASSWORD)


def browser_of(user):
    client = Client()
    client.force_login(User.objects.get(pk=user.pk))
    return client


def link_in(response):
    found = re.search(r'value="https?://[^/"]+(/invitation/[^"]+)"', response.text)
    return found and found[1]


def add(coordinator, study, username="dr.x", role="analyst", **more):
    """What the People page shows next."""
    form = {"username": username, "name": username.title(), "roles": [role]} | more
    return browser_of(coordinator).post(f"/studies/{study.pk}/people/", form, follow=True)


def press(actor, user, button, **more):
    """What an account's page shows next."""
    return browser_of(actor).post(f"/accounts/{user.pk}/", {"do": button} | more, follow=True)


def use(link):
    """A browser, which is signed in if the link works."""
    client = Client()
    opened = client.get(link, follow=True).request["PATH_INFO"]
    client.post(opened, dict.fromkeys(["new_password1", "new_password2"], CHOSEN))
    return client


def is_signed_in(client):
    return client.get("/").status_code == 200


def reads(client, study):
    return client.get(f"/studies/{study.pk}/cases/").status_code == 200


def gets_in(username, password=PASSWORD):
    reply = Client().post("/sign-in/", {"username": username, "password": password})
    return reply.status_code == 302
