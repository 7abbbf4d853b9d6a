import pytest
from django.core.exceptions import PermissionDenied

from reviewapp.access.actors import SYSTEM
from reviewapp.audit.models import Event
from reviewapp.errors import Refused
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.adjudication import disputes_of, exclude, settle
from reviewapp.references.differences import differences
from reviewapp.references.exporting import export_reference
from reviewapp.references.operations import draft_reference, freeze_reference
from reviewapp.references.versions import add_version
from tests import factories, references
from tests.reviewapp.reviews.panels import (
    AGREE,
    BLANK,
    DISAGREE,
    agree_with_all,
    item,
    small_round,
    vote,
)

pytestmark = pytest.mark.django_db


def rows(reference):
    return export_reference(actor=SYSTEM, reference=reference, case_ids=True).table.rows


def answers(round_):
    draft = draft_reference(actor=SYSTEM, round_=round_)
    return [(each.value, each.status) for each in draft.answers]


@pytest.fixture
def disputed():
    """The item of a closed round whose one value, ECOG 1, was rejected."""
    round_ = small_round(cases=1, fields=("ecog_status",))
    vote(round_, "C1", "ecog_status", "2", DISAGREE, AGREE)
    return item(factories.close(round_), "C1", "ecog_status")


@pytest.mark.parametrize(
    ("field", "votes", "answer"),
    [
        ("sex", (AGREE, AGREE, "male"), ("female", "accepted")),
        ("sex", (AGREE,), ("female", "accepted")),
        ("sex", (DISAGREE, DISAGREE, DISAGREE), ("", "unsettled")),
        ("sex", ("male", DISAGREE, AGREE), ("", "unsettled")),
        ("sex", ("male", BLANK, BLANK), ("", "unsettled")),
        ("sex", (AGREE, BLANK, BLANK), ("", "unsettled")),
        ("sex", ("male", AGREE), ("", "unsettled")),
        ("sex", ("male", "Not inferred", AGREE), ("", "unsettled")),
        ("sex", ("male", "M", AGREE), ("male", "proposed")),
        ("sex", ("Not inferred", "not inferred", BLANK), ("Not inferred", "proposed")),
        ("pathological_tnm", ("pT3", "pT3 N1", AGREE), ("", "unsettled")),
        ("prior_conditions", ("Gout; asthma", "asthma; gout", AGREE), ("Gout; asthma", "proposed")),
    ],
)
def test_invariant_5_only_a_majority_of_those_asked_gives_an_answer(field, votes, answer):
    round_ = small_round(cases=1, panel=len(votes), fields=(field,))
    vote(round_, "C1", field, *votes)
    assert answers(factories.close(round_)) == [answer]


def test_invariant_3_each_change_is_a_new_version_and_old_ones_stay(disputed):
    round_ = disputed.case.round
    with pytest.raises(Refused, match="in dispute: 1 left"):
        freeze_reference(actor=SYSTEM, round_=round_)
    settle(actor=SYSTEM, item=disputed, answer="ECOG 2", revision=0)
    first = freeze_reference(actor=SYSTEM, round_=round_, name="Panel")
    assert freeze_reference(actor=SYSTEM, round_=round_) == first

    exclude(actor=SYSTEM, item=disputed, reason="The notes conflict.", revision=1)
    second = freeze_reference(actor=SYSTEM, round_=round_)
    assert (str(first), str(second)) == ("Panel, version 1", "Panel, version 2")
    assert first.digest != second.digest
    assert rows(first) == [["C1", "ecog_status", "2", "adjudicated", "1", 1, 2, 0]]
    (change,) = differences(first, second)
    assert (change.before.value, change.after.status) == ("2", "excluded")
    (dispute,) = disputes_of(actor=SYSTEM, round_=round_)
    assert [each.answer for each in dispute.history] == ["", "2"]
    assert Event.objects.filter(action="value.adjudicate").count() == 2
    assert "conflict" not in str(list(Event.objects.values()))


def test_a_stale_decision_is_refused_and_a_replayed_one_counts_once(disputed):
    made = settle(actor=SYSTEM, item=disputed, answer="2", revision=0)
    assert settle(actor=SYSTEM, item=disputed, answer="2", revision=0) == made
    with pytest.raises(Refused, match="another page"):
        settle(actor=SYSTEM, item=disputed, answer="3", revision=0)
    assert list(disputed.adjudications.all()) == [made]


def test_a_decision_needs_a_readable_answer_or_a_reason(disputed):
    for answer, words in [("", "Give the right answer"), ("banana", "cannot be read")]:
        with pytest.raises(Refused, match=words):
            settle(actor=SYSTEM, item=disputed, answer=answer, revision=0)
    with pytest.raises(Refused, match="Say why"):
        exclude(actor=SYSTEM, item=disputed, reason=" ", revision=0)
    assert not disputed.adjudications.exists()


def test_a_majoritys_proposal_can_be_overruled_but_a_value_that_all_accepted_cannot():
    round_ = agree_with_all(small_round(cases=1))
    vote(round_, "C1", "ecog_status", "2", "2")
    with pytest.raises(Refused, match="still open"):
        settle(actor=SYSTEM, item=item(round_, "C1", "ecog_status"), answer="3", revision=0)
    factories.close(round_)
    settle(actor=SYSTEM, item=item(round_, "C1", "ecog_status"), answer="3", revision=0)
    with pytest.raises(Refused, match="nothing to settle"):
        settle(actor=SYSTEM, item=item(round_, "C1", "sex"), answer="male", revision=0)
    assert answers(round_) == [("female", "accepted"), ("3", "adjudicated")]


def test_invariant_4_only_an_unblinded_coordinator_adjudicates(disputed):
    round_ = disputed.case.round
    frozen = references.frozen(round_)
    both = factories.member(round_.study, "coordinator", "reviewer")
    factories.open_round(round_.run, [both])
    for actor in (both, factories.member(round_.study, "analyst")):
        with pytest.raises(PermissionDenied):
            settle(actor=actor, item=disputed, answer="2", revision=0)
    with pytest.raises(PermissionDenied):
        export_reference(actor=both, reference=frozen)


def test_the_order_of_objections_does_not_follow_the_seats():
    round_ = small_round(fields=("ecog_status",))
    vote(round_, "C1", "ecog_status", "2", "3", AGREE)
    vote(round_, "C2", "ecog_status", AGREE, "3", "2")
    first, second = disputes_of(actor=SYSTEM, round_=factories.close(round_))
    assert first.objections == second.objections == [("2", "", ""), ("3", "", "")]


def test_a_practice_round_has_no_reference():
    round_ = factories.close(agree_with_all(small_round(is_practice=True)))
    with pytest.raises(Refused, match="for practice"):
        freeze_reference(actor=SYSTEM, round_=round_)


def test_a_decision_made_during_a_freeze_is_newer_and_stays_so_after_an_erasure(monkeypatch):
    round_ = small_round(cases=2, fields=("ecog_status",))
    vote(round_, "C1", "ecog_status", "2", "2", AGREE)
    vote(round_, "C2", "ecog_status", AGREE, AGREE, AGREE)
    disputed = item(factories.close(round_), "C1", "ecog_status")

    def interrupted(*given):
        settle(actor=SYSTEM, item=disputed, answer="3", reason="On reflection.", revision=0)
        return add_version(*given)

    monkeypatch.setattr("reviewapp.references.operations.add_version", interrupted)
    assert freeze_reference(actor=SYSTEM, round_=round_).has_newer_decisions
    erase_case(actor=SYSTEM, case=round_.study.cases.get(identifier="C2"))
    assert round_.references.get(version=2).has_newer_decisions
