import datetime
import io
import uuid
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.studies import corrections
from reviewapp.studies.differences import as_text, difference
from reviewapp.studies.models import Report
from tests import factories
from tests.commands import command

pytestmark = pytest.mark.django_db
FILE = "id,kind,report_id,text\n1,pathology,S1,Perineural invasion: present.\n2,consult,,Male."


@pytest.fixture
def study():
    factories.upload(made := factories.study(cases=0, name="s"), FILE)
    return made


@pytest.fixture
def report(study):
    return Report.objects.get(label="S1")


def current():
    reports = Report.objects.filter(is_current=True).order_by("case__identifier", "pk")
    return [f"{report.case} {report.kind} {report.text[-8:]}" for report in reports]


def causes(result):
    assert (result.new, result.changed) == (0, 0)
    return " ".join(row.cause for row in result.set_aside)


def test_a_withdrawn_report_is_read_by_no_later_run_and_no_import_brings_it_back(study, report):
    before = factories.run(study)
    command("reports", "s", "withdraw", report.pk)
    assert "withdrawn" in causes(factories.upload(study, FILE))
    with pytest.raises(Refused, match="withdrawn from this case"):
        factories.upload(study, FILE.replace("present", "absent"))
    assert [str(read.case) for read in factories.run(study).cases.all()] == ["2"]
    assert before.cases.get(case=report.case).reports.get() == report

    command("reports", "s", "restore", report.pk)
    assert factories.upload(study, FILE).unchanged == factories.run(study).cases.count() == 2


def test_invariant_3_a_move_is_a_withdrawal_and_a_new_report_and_can_be_undone(study, report):
    listed, _ = command("reports", "s", "move", report.pk, "2")
    assert [(row["case_id"], row["state"]) for row in listed] == [
        *[("1", "withdrawn"), ("2", "current")]
    ]
    assert Report.objects.get(pk=report.pk).case.identifier == "1"
    assert "moved" in causes(factories.upload(study, FILE))
    assert current() == ["2 consultation Male.", "2 pathology present."]
    command("reports", "s", "restore", report.pk)
    assert current() == ["1 pathology present.", "2 consultation Male."]


def test_a_move_to_an_id_that_the_study_lacks_must_be_meant(report):
    for case_id, why in [("3", "no case with that id"), ("1", "already"), ("NULL", "no case id")]:
        with pytest.raises(CommandError, match=why):
            command("reports", "s", "move", report.pk, case_id)
    command("reports", "s", "move", report.pk, "3", "--new-case")
    assert current() == ["2 consultation Male.", "3 pathology present."]


def test_a_move_doubles_no_report_that_a_corrected_file_has_put_there(study, report):
    factories.upload(study, FILE.replace("\n1,", "\n2,"), if_unsure="add")
    corrections.move_report(actor=SYSTEM, report=report, case_id="2")
    assert current() == ["2 consultation Male.", "2 pathology present."]


def test_another_kind_and_date_make_a_version_that_the_old_file_does_not_undo(study, report):
    command("reports", "s", "describe", report.pk, "--kind", "Imaging", "--date", "2020-01-05")
    assert "earlier version" in causes(factories.upload(study, FILE))
    (row,), _ = command("reports", "s", "list", "--case", "1")
    assert (row["kind"], row["date"], row["version"]) == ("radiology", "2020-01-05", "2")
    assert len(command("reports", "s", "list", "--case", "1", "--all")[0]) == 2
    with pytest.raises(CommandError, match="withdrawn or replaced"):
        command("reports", "s", "describe", report.pk, "--date", "none")


@pytest.mark.parametrize(("options", "kept"), [([], []), (["--beside"], ["1 pathology  absent."])])
def test_an_earlier_version_comes_back_in_place_of_the_current_one_or_beside_it(
    study, report, options, kept
):
    factories.upload(study, FILE.replace("present", "absent"))
    call_command("reports", "s", "show", str(report.pk), stdout=(shown := io.StringIO()))
    assert shown.getvalue() == "Perineural invasion: present.\n"
    command("reports", "s", "restore", report.pk, *options)
    assert current() == ["1 pathology present.", *kept, "2 consultation Male."]


def test_a_report_that_a_misfiled_one_displaced_comes_back_and_leaves_that_one_alone(study, report):
    factories.upload(study, FILE.replace("present", "absent"))
    misfiled = report.case.reports.get(is_current=True)
    corrections.move_report(actor=SYSTEM, report=misfiled, case_id="2")
    corrections.restore_report(actor=SYSTEM, report=report)
    assert current() == ["1 pathology present.", "2 consultation Male.", "2 pathology  absent."]
    assert list(corrections.versions_of(report)) == [report]


def test_the_pages_correct_a_report_for_a_coordinator_and_show_its_versions(client, study, report):
    def post(page, number, **data):
        return client.post(reverse(page, args=[study.pk, number]), data, follow=True)

    client.force_login(factories.member(study, "analyst"))
    assert post("case_report", report.pk, move="", case_id="2").status_code == 403
    assert post("case_report", report.pk, do="withdraw").status_code == 403

    client.force_login(factories.member(study, "coordinator"))
    assert "no case with that id" in post("case_report", report.pk, move="", case_id="9").text
    post("case_report", report.pk, describe="", kind="radiology", date="2020-01-05")
    assert report.case.reports.get(is_current=True).date == datetime.date(2020, 1, 5)
    assert "withdrawn or replaced" in post("case_report", report.pk, do="withdraw").text
    post("case_report", report.pk, do="restore")
    factories.upload(study, FILE.replace("present", "absent"))
    address = reverse("case_report", args=[study.pk, report.pk])
    assert address in client.get(reverse("case", args=[study.pk, report.case_id])).text
    assert "<del>present.</del><ins>absent.</ins>" in client.get(address).text
    other = factories.study(cases=1).cases.get().reports.first()
    assert post("case_report", other.pk, do="withdraw").status_code == 404


def test_pages_heed_a_withdrawal(client, study):
    for case_id, edition in [("1", "7th"), ("2", "8th")]:
        factories.reports(study, case_id, progress=f"pT2 N0 (AJCC {edition} edition)")
    factories.run(study, fields=["sex"])
    client.force_login(factories.member(study, "analyst"))
    report = Report.objects.get(text__contains="7th")
    pages = [reverse("cohort", args=[study.pk]), reverse("case", args=[study.pk, report.case_id])]

    def cautions():
        cohort, case = (client.get(address).text for address in pages)
        return "mixes AJCC" in cohort, "no longer counts" in case

    assert cautions() == (True, False)
    corrections.withdraw_report(actor=SYSTEM, report=report)
    assert cautions() == (False, True)


def test_the_versions_that_the_first_release_stored_are_linked(study):
    factories.upload(study, "id,text\n3,tongue\n3,neck")
    factories.upload(study, FILE.replace("present", "absent"))
    factories.upload(study, "id,text,date\n3,neck,2020-01-05")

    def lineages():
        linked = (corrections.versions_of(report) for report in Report.objects.all())
        return {tuple(versions.values_list("pk")) for versions in linked}

    expected = lineages()
    Report.objects.update(lineage=uuid.uuid4())
    migration = import_module("reviewapp.studies.migrations.0003_link_versions")
    migration.link_versions(apps, SimpleNamespace(connection=connection))
    assert (lineages(), len(expected)) == (expected, 4)


TEXTS = st.text("ab. \n", max_size=40)


@given(TEXTS, TEXTS)
def test_a_difference_holds_both_texts(old, new):
    pieces = difference(old, new)
    assert "".join(piece.kept + piece.old for piece in pieces) == old
    assert "".join(piece.kept + piece.new for piece in pieces) == new


def test_a_change_deep_in_a_long_report_is_shown_with_the_words_around_it():
    filler = "".join(f"Block {number} is clear. " for number in range(5000))
    shown = as_text(difference(f"{filler}Size 26 mm. {filler}", f"{filler}Size 36 mm. {filler}"))
    assert "Size [-26-]{+36+} mm." in shown
    assert len(shown) < 200
