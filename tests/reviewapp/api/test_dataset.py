import pytest
from django.core.cache import cache
from django.test import Client

from reviewapp.access.tokens import create_token
from reviewapp.audit.models import Subject
from tests import factories
from tests.commands import command

pytestmark = pytest.mark.django_db
SIZE = "primary_tumor_size"


@pytest.fixture
def study():
    cache.clear()
    made = factories.study(cases=3)
    factories.run(made, name="first")
    return made


class Caller:
    def __init__(self, study, *roles):
        self.user = factories.member(study, *roles)
        token = create_token(actor=self.user, name="Test")
        self.client = Client(headers={"Authorization": f"Bearer {token}"})
        self.root = f"/api/studies/{study.pk}/"

    def get(self, address):
        return self.client.get(self.root + address)

    def post(self, address, **body):
        return self.client.post(self.root + address, body, content_type="application/json")

    def all(self, address, size=2):
        page = self.get(f"{address}?page_size={size}").json()
        found = page["results"]
        while page["next"]:
            page = self.client.get(page["next"]).json()
            found += page["results"]
        return found

    def edit(self, case, field, value):
        given = {"case_id": case["case_id"], "field": field, "stamp": case["stamps"][field]}
        return self.post("edits/", value=value, reason="Misread", **given)


@pytest.fixture
def api(study):
    return Caller(study, "coordinator")


def as_rows(cases):
    return [{"case_id": case["case_id"]} | value for case in cases for value in case["values"]]


def readings(action):
    return Subject.objects.filter(event__action=action).values("case_id").distinct().count()


def test_the_dataset_and_its_versions_come_by_pages_as_the_export_has_them(api, study):
    api.edit(api.all("dataset/")[0], SIZE, ">4 cm")
    exported, _ = command("export", study.name, "dataset")
    for row in exported:
        del row["risk"]
    assert as_rows(api.all("dataset/")) == exported
    assert [api.post("versions/").status_code for _ in range(2)] == [201, 200]
    api.edit(api.all("dataset/")[0], SIZE, "12")
    assert as_rows(api.all("versions/1/values/")) == exported
    (version,) = api.all("versions/")
    assert (version["cases"], version["sha256"]) == (3, study.dataset_versions.get().digest)
    assert "“first”" in version["notes"][0]
    factories.run(study, name="later")
    assert "“later”" in api.get("dataset/sources/").json()["notes"][1]
    assert readings("dataset.fetch") == 3


def test_an_edit_needs_a_fresh_stamp_and_is_made_once_and_undone_once(api, study):
    case = api.all("dataset/")[0]
    first, replayed = (api.edit(case, SIZE, "3 cm") for _ in range(2))
    assert (first.status_code, first.json()["value"]) == (201, "30")
    assert replayed.json() == first.json()
    stale = api.edit(case, SIZE, "40")
    assert (stale.status_code, "has changed" in stale.json()["detail"]) == (409, True)
    unstamped = {"case_id": "C1", "field": SIZE, "value": "40", "reason": "Misread"}
    assert api.post("edits/", **unstamped).status_code == 400
    assert api.post("edits/", **unstamped | {"case_id": "C9", "stamp": "a"}).status_code == 409

    case = api.get(f"dataset/cases/{case['id']}/").json()
    assert api.edit(case, SIZE, "big").status_code == 409
    second = api.edit(case, SIZE, "40")
    assert [edit["status"] for edit in api.all("edits/")] == ["replaced", "in_force"]
    undo_first, undo_second = (f"edits/{made.json()['id']}/undo/" for made in (first, second))
    assert api.post(undo_first).status_code == 409
    assert [api.post(undo_second).status_code for _ in range(2)] == [200, 409]
    assert [(edit["status"], edit["author"]) for edit in api.all("edits/")] == [
        *(("in_force", api.user.name), ("undone", api.user.name))
    ]
    assert readings("edits.fetch") == 1
    analyst = Caller(study, "analyst")
    refused = analyst.edit(case, SIZE, "1"), analyst.post(undo_first), analyst.post("versions/")
    assert [reply.status_code for reply in refused] == [403] * 3


def test_invariant_4_verdicts_are_given_only_once_their_round_is_closed(api, study):
    insider = Caller(study, "coordinator", "reviewer")
    panel = [insider.user, *(factories.member(study, "reviewer") for _ in range(2))]
    round_ = factories.open_round(study.runs.get(), panel)
    factories.review(round_, panel[0], disagree={("C2", SIZE)})
    factories.review(round_, panel[1])
    address = f"rounds/{round_.pk}/verdicts/"
    assert (api.all("rounds/"), api.get(address).status_code) == ([], 404)
    for shut in ("rounds/", address, "dataset/", "edits/", "versions/"):
        assert insider.get(shut).status_code == 403

    factories.close(round_)
    (listed,) = api.all("rounds/")
    names = {seat["id"]: seat["name"] for seat in listed["seats"]}
    assert {
        (names[verdict["seat"]], verdict["value"], verdict["agrees"])
        for verdict in api.all(address, size=100)
        if (verdict["case_id"], verdict["field"]) == ("C2", SIZE)
    } == {(panel[0].name, "25", False), (panel[1].name, "25", True), (panel[2].name, "25", None)}
    assert readings("verdicts.fetch") == 3
