"""Going through a run's cases that have flags."""

import pytest
from bs4 import BeautifulSoup
from django.urls import reverse

from reviewapp.runs.models import Flag, Value
from tests import factories

pytestmark = pytest.mark.django_db


def test_the_next_case_keeps_to_the_list_that_a_case_was_opened_from(client):
    def opened(address):
        return BeautifulSoup(client.get(address).text, "html.parser")

    def following(page, words):
        return opened(page.find("a", string=words)["href"])

    study = factories.study(cases=0)
    run = factories.values(study, {f"C{n}": {"sex": "male"} for n in range(1, 6)})
    for value in Value.objects.filter(run_case__case__identifier__in=["C2", "C4"]):
        Flag.objects.create(value=value, source="test", message="Look.")
    client.force_login(factories.member(study, "analyst"))
    address = reverse("run", args=[study.pk, run.pk])

    first = following(opened(f"{address}?show=flagged"), "C2")
    assert first.select_one(first.find("a", string="Sex")["href"]).select(".flag")
    assert not first.find("a", string="Previous case")
    last = following(first, "Next case with flags")
    assert (last.h1.text, last.find("a", string="Next case with flags")) == ("C4", None)
    assert following(last, "Previous case").h1.text == "C2"
    assert following(following(opened(address), "C2"), "Next case").h1.text == "C3"
