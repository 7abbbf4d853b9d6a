"""Who saw this patient?"""

import json

import pytest
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.audit.log import record
from reviewapp.privacy.trail import Trail
from reviewapp.studies.corrections import move_report
from tests import factories
from tests.commands import command
from tests.small_schema import SMALL, histories, imported_run

pytestmark = pytest.mark.django_db


def downloaded(client, **sought):
    lines = client.post("/audit/", sought | {"export": ""}).getvalue().splitlines()
    return list(map(json.loads, lines))


def readings(client, case_id):
    return [line["words"] for line in downloaded(client, case_id=case_id)]


def test_it_is_answered_even_after_the_erasure(client):
    study = factories.study(cases=2)
    factories.run(study)
    reader, coordinator = (factories.member(study, role) for role in ("analyst", "coordinator"))
    first, second = study.cases.order_by("identifier")
    client.force_login(reader)
    client.get(f"/studies/{study.pk}/cases/{second.pk}/")
    client.get(f"/studies/{study.pk}/cohort/export/")
    client.force_login(coordinator)
    erasing = f"/studies/{study.pk}/cases/{first.pk}/erase/"
    assert "Nothing was erased" in client.post(erasing, {"confirmation": "C2"}).text
    client.post(erasing, {"confirmation": "C1"})

    def trail(case_id):
        return [(line["actor"], line["action"]) for line in downloaded(client, case_id=case_id)]

    exported = (reader.username, "cohort.export")
    assert trail("C1") == [exported, (coordinator.username, "case.erase")]
    assert trail("C2") == [(reader.username, "case.read"), exported]
    assert [seer.who for seer in Trail(coordinator, case_id="C1").readers()] == [reader.name]
    client.force_login(factories.member(factories.study(0), "coordinator"))
    assert trail("C2") == []


def test_unknown_terms_count_as_a_reading_of_each_case_that_has_one(client):
    study = factories.study(cases=0, schema_source=SMALL)
    conditions = histories("zebra fever", "COPD", "Zebra fever")
    run = imported_run(study, conditions)
    client.force_login(factories.member(study, "coordinator"))
    assert "zebra fever" in client.get(reverse("run_terms", args=[study.pk, run.pk])).text
    read = ["Read the unknown terms"]
    assert [readings(client, case) for case in conditions] == [read, [], read]


def test_the_outcomes_page_counts_as_a_reading_of_the_rows_that_it_remarks_on(client):
    study = factories.study(cases=2)
    client.force_login(factories.member(study, "coordinator"))
    factories.outcomes(study, "id,os_months,os_event\nC1,zebra,1\nC2,2,1")
    assert "zebra" in client.get(reverse("outcomes", args=[study.pk])).text
    assert readings(client, "C1") == ["Read the remarks on imported outcomes"]
    assert readings(client, "C2") == []


def test_a_cell_that_a_remark_on_a_column_quotes_is_a_reading_too(client):
    study = factories.study(cases=0)
    client.force_login(factories.member(study, "coordinator"))
    rows = "".join(f"\nP{number},{number},1,{60 + number}" for number in range(1, 9))
    factories.outcomes(study, f"id,os_months,os_event,weight{rows}\nP9,3,1,zebra")
    assert "zebra" in client.get(reverse("outcomes", args=[study.pk])).text
    assert readings(client, "P9") == ["Read the remarks on imported outcomes"]
    assert readings(client, "P8") == []


def test_a_persons_readings_are_found_under_any_name_that_they_have_had(client):
    study = factories.study(cases=1)
    reader = factories.member(study, "analyst", name="Ada Okafor")
    former, case = reader.username, reverse("case", args=[study.pk, study.cases.get().pk])
    client.force_login(reader)
    client.get(case)
    User.objects.filter(pk=reader.pk).update(username="a.lindqvist", name="Ada Lindqvist")
    client.get(case)
    client.force_login(coordinator := factories.member(study, "coordinator"))
    client.get(case)
    for name in (former, "A.Lindqvist", "ada lindqvist"):
        lines = downloaded(client, case_id="C1", username=name)
        assert [line["actor"] for line in lines] == [former, "a.lindqvist"]
    seers = Trail(coordinator, case_id="C1").readers()
    assert [(seer.who, seer.times) for seer in seers] == [
        (coordinator.name, 1),
        ("Ada Lindqvist", 2),
    ]


def test_invariant_4_a_studys_record_is_shut_to_its_open_panel_and_the_page_says_so(client):
    study = factories.study(cases=1, name="Larynx")
    insider = factories.member(study, "coordinator", "reviewer")
    round_ = factories.open_round(factories.run(study), [insider], name="Pilot")
    client.force_login(insider)
    assert "Opened a round" not in client.get("/audit/").text
    answer = client.post("/audit/", {"case_id": "C1"}).text
    assert "Left out, here and in the download: Larynx." in answer
    assert "No study could be searched" in answer
    factories.close(round_)
    page = client.get("/audit/").text
    assert "Opened a round<small>Round: Pilot" in page
    assert "Left out" not in page


def test_an_id_that_no_study_has_is_told_from_a_case_that_nobody_saw(client):
    study = factories.study(cases=1, name="Larynx")
    client.force_login(factories.member(study, "coordinator"))
    assert "No such entry in Larynx" in client.post("/audit/", {"case_id": "C1"}).text
    assert "No case has that id in Larynx" in client.post("/audit/", {"case_id": "c01"}).text
    assert "Created the study" not in client.post("/audit/", {"case_id": "C1\0"}).text
    assert "No study has a case with that id" in command("audit", "--case", "c01")[1]


def test_the_time_that_a_restore_took_off_the_record_is_named(client):
    client.force_login(factories.member(factories.study(cases=0), "coordinator"))
    assert "was restored" not in client.get("/audit/").text
    record(SYSTEM, "backup.restore", made_at="2026-03-04T10:30:00+00:00")
    assert "what was done from 4 Mar 2026, 10:30 to" in client.get("/audit/").text
    assert "from 2026-03-04 10:30 UTC to" in command("audit")[1]


def test_a_case_whose_report_was_misfiled_points_to_the_other_cases_readers(client):
    study = factories.study(cases=1)
    factories.reports(study, "C2", imaging="A scan.")
    client.force_login(factories.member(study, "coordinator"))
    assert "was moved" not in client.post("/audit/", {"case_id": "C1"}).text
    move_report(actor=SYSTEM, report=study.cases.get(identifier="C2").reports.get(), case_id="C1")
    assert "was moved" in client.post("/audit/", {"case_id": "C1"}).text
    assert "this case and C2" in command("audit", "--case", "C1")[1]


def test_a_coordinators_home_links_to_it(client):
    study = factories.study(cases=0)
    for role, is_linked in [("coordinator", True), ("analyst", False)]:
        client.force_login(factories.member(study, role))
        assert ("Who saw this patient?" in client.get("/").text) == is_linked
