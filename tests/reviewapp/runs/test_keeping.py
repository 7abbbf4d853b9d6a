"""What is kept of a study follows it. Nothing is kept within a transaction, so these have none."""

from unittest.mock import Mock

import pytest
from django.db import transaction

from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts import reading
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import undo_edit
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.adjudication import disputes_of, exclude, settle
from reviewapp.references.operations import draft_reference, freeze_reference
from reviewapp.reviews.models import Verdict
from reviewapp.reviews.progress import Shortfall, panel_progress
from reviewapp.reviews.verdicts import save_verdict
from reviewapp.runs.changed import changed_cases, outdated_cases
from reviewapp.runs.keeping import EDITS, kept
from reviewapp.runs.operations import read_changed_cases
from reviewapp.runs.progress import progress_of
from tests import factories
from tests.datasets import edit, line

pytestmark = pytest.mark.django_db(transaction=True)


def test_work_is_done_again_only_after_what_could_change_it():
    study = factories.study(cases=1)
    factories.run(study, fields=["sex"])
    plain, of_edits = Mock(return_value=1), Mock(return_value=1)

    def times_done():
        kept(study.pk, "plain", plain)
        kept(study.pk, "of edits", of_edits, also=EDITS)
        return plain.call_count, of_edits.call_count

    assert times_done() == times_done() == (1, 1)
    factories.study(cases=1)
    assert times_done() == (1, 1)
    edit(study, "sex", "male")
    assert times_done() == (1, 2)
    factories.reports(study, "C2", letter="A man.")
    assert times_done() == (2, 3)


def test_what_a_transaction_saw_is_not_kept():
    study = factories.study(cases=1)
    with transaction.atomic():
        study.cases.create(identifier="Never stored")
        assert kept(study.pk, "cases", study.cases.count) == 2
        transaction.set_rollback(True)
    assert kept(study.pk, "cases", study.cases.count) == 1


def test_a_runs_standing_follows_its_reading_a_correction_and_an_erasure():
    study = factories.study(cases=2)
    run = factories.run(study, fields=["sex"], finish=False)
    first = study.cases.get(identifier="C1")

    def standing():
        cases = Dataset.current(study).count_cases()
        return cases, progress_of(run).finished, set(changed_cases(run)), set(outdated_cases(run))

    assert standing() == (2, 0, set(), set())
    factories.work(run)
    assert standing() == (2, 2, set(), set())
    factories.reports(study, "C1", consultation="A man.")
    assert standing() == (2, 2, {first.pk}, {first.pk})
    read_changed_cases(actor=SYSTEM, run=run)
    assert standing() == (2, 1, set(), {first.pk})
    factories.work(run)
    assert standing() == (2, 2, set(), set())
    erase_case(actor=SYSTEM, case=first)
    assert standing() == (1, 1, set(), set())


def test_a_rounds_standing_follows_its_verdicts_and_decisions():
    round_ = factories.open_round(factories.run(factories.study(2), fields=["sex", "pack_years"]))
    first, second, third = factories.panel(round_)

    def shortfall():
        return panel_progress(actor=SYSTEM, round_=round_).shortfall

    assert shortfall() == Shortfall(verdicts=12, missing=12, values=4, short_of_majority=4)
    factories.review(round_, first, disagree={("C1", "sex")})
    assert shortfall() == Shortfall(12, 8, 4, 4)
    verdict = Verdict.objects.filter(assignment__seat__reviewer=third).latest("pk")
    save_verdict(actor=third, verdict=verdict, agrees=True, revision=0)
    assert shortfall() == Shortfall(12, 7, 4, 3)
    factories.review(round_, second, disagree={("C1", "sex")})
    factories.close(round_)
    assert shortfall() == Shortfall(12, 3, 4, 0)

    def standing():
        draft = draft_reference(actor=SYSTEM, round_=round_)
        return {status: count for status, count in draft.counts.items() if count}, draft.is_frozen

    assert standing() == ({"accepted": 3, "unsettled": 1}, False)
    (dispute,) = disputes_of(actor=SYSTEM, round_=round_)
    settle(actor=SYSTEM, item=dispute.item, answer="male", revision=0)
    reference = freeze_reference(actor=SYSTEM, round_=round_)
    assert standing() == ({"accepted": 3, "adjudicated": 1}, True)
    assert not reference.has_newer_decisions
    exclude(actor=SYSTEM, item=dispute.item, reason="Unclear.", revision=1)
    assert standing() == ({"accepted": 3, "excluded": 1}, False)
    assert reference.has_newer_decisions


def test_after_an_edit_a_cohort_reads_only_that_case_again(monkeypatch):
    study = factories.study(cases=2)
    factories.run(study)
    case = study.cases.get(identifier="C1")

    def columns():
        cohort = Cohort(SYSTEM, Sources.current(study))
        afresh = reading.extracted_columns(cohort.sources.dataset)
        read.reset_mock()
        assert cohort.columns == afresh
        return cohort.tallies

    monkeypatch.setattr(reading, "read_dataset", read := Mock(wraps=reading.read_dataset))
    before = columns()
    edit(study, "prior_conditions", "COPD; dementia; metastatic breast cancer")
    edit(study, "pack_years", "Not inferred")
    after = columns()
    assert [call.kwargs["cases"] for call in read.call_args_list] == [[case.pk]]
    assert after["charlson_score"] != before["charlson_score"]
    for key in ("prior_conditions", "pack_years"):
        undo_edit(actor=SYSTEM, case=case, key=key, stamp=line(study, key).stamp)
    assert columns() == before
