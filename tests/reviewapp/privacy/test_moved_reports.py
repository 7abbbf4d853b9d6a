import pytest
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.privacy.erasure import erase_again, erase_case
from reviewapp.privacy.ledger import ledger_file
from reviewapp.references.operations import freeze_reference
from reviewapp.studies.corrections import move_report, restore_report, withdraw_report
from reviewapp.studies.models import Erasure, Report
from tests import factories
from tests.checking import share
from tests.commands import command
from tests.reviewapp.privacy.marked import MARKER, tables_holding

pytestmark = pytest.mark.django_db
MISFILED = f"id,kind,report_id,text\nC1,radiology,R1,A {MARKER} tumour."
OWN = MISFILED.replace(MARKER, "small")


@pytest.fixture
def study():
    return factories.study(cases=3)


def move(study):
    report = Report.objects.get(label="R1", is_current=True)
    return move_report(actor=SYSTEM, report=report, case_id="C2")


def erase(study, case_id):
    erase_case(actor=SYSTEM, case=study.cases.get(identifier=case_id))


@pytest.mark.slow
@pytest.mark.parametrize(("erased", "other"), [("C1", "C2"), ("C2", "C1")])
def test_erasing_either_patient_of_a_move_removes_every_copy(
    study, stand_in, client, erased, other
):
    stand_in.answers["pathology_details"] = lambda text: [MARKER if MARKER in text else "a", [1]]

    def read_and_review():
        run = factories.run(study, model=stand_in.model, fields=["pathology_details"])
        if not study.allotments.exists():
            share(study, factories.member(study, "reviewer"))
        round_ = factories.open_round(run)
        for reviewer in factories.panel(round_):
            factories.review(round_, reviewer)
        freeze_reference(actor=SYSTEM, round_=factories.close(round_))

    factories.upload(study, MISFILED)
    read_and_review()
    move(study)
    factories.upload(study, MISFILED.replace("C1", "C2").replace("tumour", "mass"))
    read_and_review()
    imported = factories.values(study, {other: {"sex": "F"}})
    assert tables_holding(MARKER) >= {"Report", "Call", "Value", "Answer", "Check"}
    client.force_login(factories.member(study, "coordinator"))
    address = reverse("erase_case", args=[study.pk, study.cases.get(identifier=erased).pk])
    assert f"case {other}" in client.get(address).text

    erase(study, erased)
    assert tables_holding(MARKER) == set()
    kept = study.cases.get(identifier=other)
    assert kept.reports.count() == 2
    assert [read.run == imported for read in kept.run_cases.order_by("pk")] == [False, True]
    answered = study.references.filter(withdrawn_at=None, answers__case=kept)
    assert answered.count() == 1


def test_no_old_file_or_backup_brings_a_misfiled_text_back(study):
    factories.upload(study, MISFILED)
    misfiled = Report.objects.get(label="R1")
    move(study)
    erase(study, "C2")
    done = factories.upload(study, f"{MISFILED}\nC4,,,Another.")
    assert (done.new, "erased" in done.set_aside[0].cause) == (1, True)

    # As a backup from before the move has it.
    misfiled.save()
    Erasure.objects.all().delete()
    assert ledger_file().exists()
    erase_again()
    assert tables_holding(MARKER) == set()


def test_a_report_that_went_with_the_wrong_patient_can_be_imported_again(study):
    factories.upload(study, MISFILED)
    move(study)
    erase(study, "C1")
    assert factories.upload(study, MISFILED.replace("C1", "C2")).new == 1


@pytest.mark.parametrize("moved_by", ["hand", "import"])
def test_the_report_that_a_misfiled_one_displaced_stays_with_its_readings(study, client, moved_by):
    factories.upload(study, OWN)
    own = Report.objects.get(label="R1")
    run = factories.run(study, fields=["sex"])
    factories.upload(study, MISFILED)
    if moved_by == "hand":
        move(study)
    else:
        factories.upload(study, MISFILED.replace("C1", "C2"), if_unsure="replace")
    client.force_login(factories.member(study, "coordinator"))
    address = reverse("erase_case", args=[study.pk, study.cases.get(identifier="C2").pk])
    page = client.get(address).text

    erase(study, "C2")
    assert list(Report.objects.filter(label="R1")) == [own]
    assert run.current_cases.filter(case=own.case).exists()
    assert tables_holding(MARKER) == set()
    assert f"report {own.pk}</a>, which the moved one had replaced" in page
    restore_report(actor=SYSTEM, report=own)
    assert factories.upload(study, OWN).unchanged == 1


def test_the_command_names_the_report_that_stays_and_its_advice_works(study):
    factories.upload(study, OWN)
    own = Report.objects.get(label="R1")
    factories.upload(study, MISFILED)
    move(study)
    _, said = command("erase", study, "C2", "--for-good")
    assert f"Case C1 keeps report {own.pk}, which the moved one had replaced" in said

    restore_report(actor=SYSTEM, report=own)
    move_report(actor=SYSTEM, report=own, case_id="New", may_create=True)
    command("erase", study, "New", "--for-good")
    assert not Report.objects.filter(label="R1").exists()


def test_a_report_that_a_corrected_file_replaced_in_the_right_case_stays_too(study):
    factories.upload(study, MISFILED)
    misfiled = Report.objects.get(label="R1")
    for text in (OWN, MISFILED):
        factories.upload(study, text.replace("C1", "C2"))
    move_report(actor=SYSTEM, report=misfiled, case_id="C2")
    erase(study, "C1")
    assert Report.objects.get(label="R1").text == "A small tumour."


@pytest.mark.parametrize("is_theirs_too", [False, True])
def test_a_displaced_report_that_is_restored_goes_only_if_it_is_moved_too(study, is_theirs_too):
    factories.upload(study, OWN)
    own = Report.objects.get(label="R1")
    factories.upload(study, MISFILED)
    move(study)
    restore_report(actor=SYSTEM, report=own)
    if is_theirs_too:
        move_report(actor=SYSTEM, report=own, case_id="C2")
    erase(study, "C2")
    assert list(Report.objects.filter(label="R1")) == ([] if is_theirs_too else [own])


def test_a_text_that_was_withdrawn_from_one_case_and_imported_into_another_goes_from_both(study):
    factories.upload(study, MISFILED)
    withdraw_report(actor=SYSTEM, report=Report.objects.get(label="R1"))
    factories.upload(study, MISFILED.replace("C1", "C2"))
    erase(study, "C2")
    assert tables_holding(MARKER) == set()
    assert Report.objects.count() == 4  # though C2's other texts are also those of C1 and C3
