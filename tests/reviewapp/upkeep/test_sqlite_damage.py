import threading

import pytest
from django.core.management import CommandError
from django.test import Client

from reviewapp.access.actors import SYSTEM
from reviewapp.access.administration import deactivate
from reviewapp.access.models import User
from reviewapp.jobs.heartbeats import beat
from reviewapp.privacy.erasure import erase_case
from reviewapp.studies.models import Case
from reviewapp.studies.operations import set_roles
from reviewapp.upkeep import integrity
from reviewapp.upkeep.health import examine
from tests import factories
from tests.commands import command
from tests.damage import DAMAGES, zero_a_page

pytestmark = pytest.mark.usefixtures("stand_in")


@pytest.fixture
def study():
    beat()
    return factories.study(cases=2, name="s")


@pytest.fixture
def browser(study):
    user = factories.member(study, "coordinator")
    User.objects.filter(pk=user.pk).update(is_superuser=True)
    (client := Client(raise_request_exception=False)).force_login(user)
    return client


@pytest.fixture
def large(monkeypatch):
    """Any check now counts as one that a page cannot wait for."""
    monkeypatch.setattr(integrity, "PAGE_WAITS_SECONDS", 0)


@pytest.mark.parametrize("table", ["studies_case", "studies_report", "studies_study"])
def test_a_zeroed_page_shows_on_health_and_in_doctor(ruin, browser, table):
    assert "is damaged" not in browser.get("/health/").text
    command("doctor")
    ruin(lambda file: zero_a_page(file, table))
    assert "Its file is damaged. Restore" in browser.get("/health/").text
    assert browser.get("/health/alive/").json()["database"] is False
    with pytest.raises(CommandError, match=r"Failing: Database\."):
        command("doctor")


def test_health_does_not_wait_for_a_long_check_or_start_a_second(large, monkeypatch):
    began, may_end, check = [], threading.Event(), integrity.check

    def held():
        began.append(threading.current_thread())
        may_end.wait()
        check()

    monkeypatch.setattr(integrity, "check", held)
    meanwhile = [examine(is_patient=False)[0] for _ in range(2)]
    may_end.set()
    began[0].join()
    assert ["being checked" in finding.detail for finding in meanwhile] == [True, True]
    assert (examine(is_patient=False)[0].state, len(began)) == ("good", 1)


def test_a_page_that_meets_damage_tells_the_monitor_before_any_check(ruin, study, browser, large):
    command("doctor")
    ruin(lambda file: zero_a_page(file, "studies_case"))
    assert browser.get("/health/alive/").status_code == 200
    assert browser.get(f"/studies/{study.pk}/cases/").status_code == 500
    assert browser.get("/health/alive/").status_code == 503


def test_a_damaged_database_is_not_backed_up(ruin, study, tmp_path):
    ruin(DAMAGES["a page of cases"])
    with pytest.raises(CommandError, match="Its file is damaged"):
        command("backup", tmp_path / "backup.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_restore_over_a_damaged_database_lets_no_leaver_back(ruin, study, data, damage):
    leaver, moved = factories.member(study, "analyst"), factories.member(study, "analyst")
    command("backup", data / "backup.zip")
    deactivate(actor=SYSTEM, user=leaver)
    set_roles(actor=SYSTEM, study=study, user=moved, roles=[])
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C1"))
    ruin(DAMAGES[damage])
    integrity.check()

    _, said = command("restore", data / "backup.zip")
    assert list(User.objects.filter(is_active=True)) == [moved]
    assert not moved.memberships.exists()
    assert [case.identifier for case in Case.objects.all()] == ["C2"]
    assert "Warning" not in said
    assert len(list(data.glob("backups/damaged-*.sqlite3"))) == (damage != "deleted")
    assert not integrity.is_known_damaged()
    assert examine()[0].state == "good"


def test_with_the_roster_lost_too_a_restore_says_that_it_cannot_know(ruin, study, data):
    factories.member(study, "analyst")
    command("backup", data / "backup.zip")
    (data / "accounts.json").write_bytes(b"\0\xff")
    ruin(DAMAGES["overwritten"])
    assert "Deactivate whoever has left" in command("restore", data / "backup.zip")[1]
