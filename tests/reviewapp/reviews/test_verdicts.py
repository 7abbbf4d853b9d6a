from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from extraction.fields import Field
from reviewapp.access.actors import SYSTEM
from reviewapp.audit.models import Event
from reviewapp.errors import Refused
from reviewapp.reviews import verdicts
from reviewapp.reviews.answers import canonical_answer
from reviewapp.reviews.rounds import replace_reviewer
from reviewapp.reviews.verdicts import ReadOnly, Stale
from reviewapp.reviews.worklist import case_after, case_to_resume
from tests import factories
from tests.reviewing import desk_of

pytestmark = pytest.mark.django_db
SIZE = "primary_tumor_size"
FIELDS = ["sex", SIZE]


@pytest.fixture
def desk():
    return desk_of(factories.study(3), fields=FIELDS)


def save(desk, key, agrees, revision=0, **more):
    verdicts.save_verdict(
        actor=desk.reviewer, verdict=desk.verdict(key), agrees=agrees, revision=revision, **more
    )
    return desk.verdict(key)


def answer(desk, key, typed):
    verdicts.give_own_answer(actor=desk.reviewer, verdict=desk.verdict(key), answer=typed)


def draft(desk, key, typed, revision=0):
    verdicts.draft_own_answer(
        actor=desk.reviewer, verdict=desk.verdict(key), answer=typed, revision=revision
    )


def submit(desk, **more):
    verdicts.submit_case(actor=desk.reviewer, assignment=desk.assignment, **more)


def test_a_disagree_keeps_its_reasons_and_another_verdict_drops_them(desk):
    reasons = {"proposed": "3.1 cm", "cause": "model_error", "comment": " See part B. "}
    saved = save(desk, SIZE, False, **reasons)
    assert (saved.proposed, saved.cause, saved.comment) == ("31", "model_error", "See part B.")
    saved = save(desk, SIZE, True, 1, **reasons)
    assert (saved.agrees, saved.proposed, saved.cause, saved.comment) == (True, "", "", "")
    assert save(desk, SIZE, None, 2).agrees is None


@pytest.mark.parametrize(
    ("reasons", "message"),
    [
        ({"proposed": "large"}, "Tumour size. It takes a number in mm from 0 up to 300"),
        ({"proposed": "2.5 cm"}, "the value shown"),
        ({"proposed": "9" * 2001}, "at most 2,000"),
        ({"cause": "boredom"}, "A cause is one of"),
        ({"comment": "x" * 2001}, "at most 2,000"),
        ({"comment": "a\0b"}, "null character"),
    ],
)
def test_bad_reasons_are_refused_and_change_nothing(desk, reasons, message):
    with pytest.raises(Refused, match=message):
        save(desk, SIZE, False, **reasons)
    assert desk.stored() == {}


@pytest.mark.parametrize(("typed", "why"), [("large", "cannot be read"), ("25", "the value shown")])
def test_a_right_value_that_cannot_be_taken_is_a_draft_that_holds_up_submitting(desk, typed, why):
    save(desk, "sex", True)
    saved = save(desk, SIZE, False, proposed=typed, comment="See B", keep_draft=True)
    assert (saved.proposed, saved.draft, saved.comment) == ("", typed, "See B")
    with pytest.raises(Refused, match=f"Tumour size.*{why}"):
        submit(desk)
    saved = save(desk, SIZE, False, 1, proposed="31", comment="See B", keep_draft=True)
    assert (saved.proposed, saved.draft, saved.draft_problem) == ("31", "", "")
    submit(desk)


def test_the_draft_of_an_own_answer_is_no_answer_and_ends_with_the_answer(desk):
    desk.ask_first(SIZE)
    draft(desk, SIZE, "2")
    with pytest.raises(Stale):
        draft(desk, SIZE, "3")
    with pytest.raises(Refused, match="own answer first"):
        save(desk, SIZE, True, 1)
    answer(desk, SIZE, "25")
    with pytest.raises(ReadOnly, match="another tab"):
        draft(desk, SIZE, "26", 1)
    assert (desk.verdict(SIZE).own_answer, desk.verdict(SIZE).draft) == ("25", "")


def test_a_replayed_save_is_one_verdict(desk):
    for _ in range(3):
        saved = save(desk, SIZE, False, proposed="3 cm")
    assert saved.revision == Event.objects.filter(action="verdict.save").count() == 1


@pytest.mark.parametrize("change", [{"agrees": True}, {"agrees": False, "comment": "Other words"}])
def test_a_stale_save_is_refused(desk, change):
    save(desk, "sex", False, comment="First words")
    with pytest.raises(Stale):
        save(desk, "sex", **change)
    assert desk.verdict("sex").comment == "First words"


def test_an_answer_first_value_takes_no_verdict_before_the_answer_which_is_final(desk):
    desk.ask_first("sex")
    with pytest.raises(Refused, match="own answer first"):
        save(desk, "sex", True)
    with pytest.raises(Refused, match="Give your own answer"):
        answer(desk, "sex", " ")
    answer(desk, "sex", "M")
    answer(desk, "sex", "male")
    with pytest.raises(Stale, match="first answer stands"):
        answer(desk, "sex", "female")
    assert save(desk, "sex", True).own_answer == "male"
    with pytest.raises(Refused, match="does not ask"):
        answer(desk, SIZE, "25")


def test_a_case_is_submitted_only_when_whole_and_as_the_reviewer_saw_it(desk):
    save(desk, "sex", True)
    with pytest.raises(Refused, match="1 to go"):
        submit(desk)
    save(desk, SIZE, True)
    save(desk, SIZE, False, 1)
    with pytest.raises(Stale):
        submit(desk, revisions=2)
    submit(desk, revisions=3)
    assert desk.is_submitted()


CHANGES = {
    "save": lambda desk: save(desk, SIZE, False, 1),
    "answer": lambda desk: answer(desk, "sex", "male"),
    "draft": lambda desk: draft(desk, "sex", "male"),
    "submit": submit,
    "put aside": lambda desk: verdicts.put_aside(actor=desk.reviewer, assignment=desk.assignment),
}


def test_invariant_3_a_submitted_case_does_not_change(desk):
    factories.review(desk.round, desk.reviewer)
    for change in CHANGES.values():
        with pytest.raises(ReadOnly, match="You have submitted"):
            change(desk)
    assert desk.stored() == dict.fromkeys(FIELDS, True)


def test_a_closed_round_takes_no_change(desk):
    factories.close(desk.round)
    for change in CHANGES.values():
        with pytest.raises(ReadOnly, match="closed"):
            change(desk)


def test_only_the_present_holder_of_the_seat_changes_a_case(desk):
    successor = factories.member(desk.round.study, "reviewer", "coordinator")
    replace_reviewer(actor=SYSTEM, seat=desk.seat, reviewer=successor)
    for person in (desk.seat.reviewer, successor):
        desk.reviewer = person
        for change in CHANGES.values():
            with pytest.raises(PermissionDenied):
                change(desk)


def test_time_leaves_out_breaks_and_time_spent_elsewhere(desk, monkeypatch):
    start = timezone.now()

    def at(**passed):
        monkeypatch.setattr(timezone, "now", lambda: start + timedelta(**passed))

    at(seconds=0)
    verdicts.open_case(actor=desk.reviewer, assignment=desk.assignment)
    at(seconds=40)
    save(desk, "sex", True)
    at(hours=1)
    save(desk, "sex", False, 1)
    at(hours=1, seconds=300)
    verdicts.open_case(actor=desk.reviewer, assignment=desk.assignment)
    at(hours=1, seconds=310)
    save(desk, SIZE, True)
    at(hours=1, seconds=312)
    submit(desk)
    assert desk.is_submitted()
    assert desk.assignment.seconds == 52


def test_a_case_put_aside_waits_until_the_end_or_until_it_is_taken_up(desk):
    first, second, third = desk.seat.assignments.all()
    verdicts.put_aside(actor=desk.reviewer, assignment=first)
    assert case_to_resume(desk.seat) == case_after(first) == case_after(third) == second
    verdicts.open_case(actor=desk.reviewer, assignment=third)
    assert case_to_resume(desk.seat) == third
    save(desk, "sex", True)
    assert case_to_resume(desk.seat) == case_after(third) == first


@pytest.mark.parametrize(
    ("settings", "typed", "canonical"),
    [
        ({"type": "number", "unit": "mm"}, " ", ""),
        ({"type": "number", "unit": "mm"}, "not inferred", "Not inferred"),
        ({"type": "tnm"}, "pT2pN1", "pT2 pN1"),
        ({"type": "date"}, "2020-01-31", "2020-01-31"),
        ({"type": "multiple_choice", "options": [{"value": "x"}, {"value": "y"}]}, "y; x", "x; y"),
    ],
)
def test_answers_are_made_canonical(settings, typed, canonical):
    field = Field(key="thing", label="Thing", definition="A thing.", **settings)
    assert canonical_answer(field, typed) == canonical
