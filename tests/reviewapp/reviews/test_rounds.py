import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError

from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.reviews.models import Assignment, Verdict
from reviewapp.reviews.practice import feedback_for_seat
from reviewapp.reviews.progress import Shortfall, panel_progress
from reviewapp.reviews.rounds import close_round, open_round, replace_reviewer
from reviewapp.reviews.sampling import Sampling
from reviewapp.reviews.tables import verdict_table
from reviewapp.reviews.verdicts import save_verdict
from reviewapp.reviews.visibility import is_blinded, seats_of
from tests import factories
from tests.commands import command
from tests.reviewapp.reviews.panels import (
    AGREE,
    BLANK,
    DISAGREE,
    agree_with_all,
    small_round,
    submit,
    vote,
)

pytestmark = pytest.mark.django_db


def replace(seat, reviewer=None, actor=SYSTEM):
    reviewer = reviewer or factories.member(seat.round.study, "reviewer")
    return replace_reviewer(actor=actor, seat=seat, reviewer=reviewer)


def test_a_panel_is_different_people_who_are_reviewers():
    run = factories.run(factories.study(cases=1))
    reviewer, analyst = (factories.member(run.study, role) for role in ("reviewer", "analyst"))
    with pytest.raises(Refused, match="different reviewers"):
        factories.open_round(run, [reviewer, reviewer])
    with pytest.raises(Refused, match=f"Not a reviewer in this study: {analyst}\\."):
        factories.open_round(run, [reviewer, analyst])
    assert factories.panel(factories.open_round(run, [reviewer])) == [reviewer]


@pytest.mark.parametrize(
    ("options", "said"),
    [([], "no reviewers"), (["--dry-run"], "no reviewers"), (["--panel", "ann"], "username ann")],
)
def test_the_command_says_where_reviewers_are_added(options, said):
    run = factories.run(factories.study(cases=1), fields=["sex"])
    with pytest.raises(CommandError, match=f"{said}.*People page"):
        command("round", run.study, "open", "--round", "one", "--run", run, *options)


def test_only_a_coordinator_opens_changes_and_closes_a_round():
    round_ = small_round()
    analyst, panel = factories.member(round_.study, "analyst"), factories.panel(round_)
    sampling = Sampling(size=1, seed=1)
    with pytest.raises(PermissionDenied):
        open_round(actor=analyst, run=round_.run, name="R", panel=panel, sampling=sampling)
    with pytest.raises(PermissionDenied):
        replace(round_.panel[0], actor=analyst)
    with pytest.raises(PermissionDenied):
        close_round(actor=analyst, round_=round_)


def test_invariant_3_replacing_loses_no_verdict_and_gives_no_extra_vote():
    round_ = agree_with_all(small_round())
    leaver = round_.panel[0]
    vote(round_, "C2", "sex", DISAGREE)
    submit(leaver, "C1")
    on_record = list(Verdict.objects.filter(assignment__seat=leaver).order_by("pk").values())

    successor = replace(leaver)
    assert [each.case.run_case.case.identifier for each in successor.assignments.all()] == ["C2"]
    assert not Verdict.objects.filter(assignment__seat=successor).exclude(agrees=None).exists()
    factories.review(round_, successor.reviewer)
    table = verdict_table(actor=SYSTEM, round_=factories.close(round_))

    assert set(table.groupby(["case_id", "field"], observed=True).size()) == {3}
    assert table["agrees"].all()
    assert table.groupby("case_id", observed=True)["reviewer"].agg(set).to_dict() == {
        "C1": {"seat 1", "seat 2", "seat 3"},
        "C2": {"seat 2", "seat 3", "seat 4"},
    }
    kept = Verdict.objects.filter(assignment__seat=leaver).order_by("pk")
    assert list(kept.values()) == on_record


def test_invariant_4_someone_replaced_loses_their_queue_and_stays_blinded():
    round_ = small_round()
    seat = round_.panel[0]
    replace(seat)
    verdict = Verdict.objects.filter(assignment__seat=seat).first()
    with pytest.raises(PermissionDenied):
        save_verdict(actor=seat.reviewer, verdict=verdict, agrees=True, revision=0)
    assert not seats_of(seat.reviewer)
    assert is_blinded(seat.reviewer, round_.study)
    assert not is_blinded(seat.reviewer, factories.close(round_).study)


def test_replacements_that_would_bend_the_vote_are_refused():
    round_ = small_round()
    first, second, finished = round_.panel
    successor = replace(first)
    factories.review(round_, finished.reviewer)
    for seat, reviewer, words in [
        (first, None, "already been replaced"),
        (second, finished.reviewer, "already sat"),
        (successor, first.reviewer, "already sat"),
        (second, factories.member(round_.study, "analyst"), "not a reviewer"),
        (finished, None, "nothing to hand over"),
    ]:
        with pytest.raises(Refused, match=words):
            replace(seat, reviewer)
    replace(successor)
    assert panel_progress(actor=SYSTEM, round_=round_).total == 3 * 2
    factories.close(round_)
    with pytest.raises(Refused, match="is closed"):
        replace(second)


def test_invariant_5_closing_early_leaves_missing_what_it_said_it_would():
    round_ = small_round()
    vote(round_, "C1", "sex", AGREE, AGREE, BLANK)
    vote(round_, "C2", "sex", DISAGREE)
    assert panel_progress(actor=SYSTEM, round_=round_).shortfall == Shortfall(12, 9, 4, 3)
    table = verdict_table(actor=SYSTEM, round_=factories.close(round_))
    assert table["agrees"].isna().sum() == 9
    with pytest.raises(Refused, match="already closed"):
        factories.close(round_)


def test_invariant_4_nobody_reads_the_verdicts_of_an_open_round():
    with pytest.raises(Refused, match="sealed"):
        verdict_table(actor=SYSTEM, round_=small_round())


def test_invariant_4_a_coordinator_on_the_panel_sees_only_their_own_time():
    run = factories.run(factories.study(cases=1))
    both = factories.member(run.study, "coordinator", "reviewer")
    round_ = factories.open_round(run, [both, factories.member(run.study, "reviewer")])
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer)
    Assignment.objects.update(seconds=90)

    seen = panel_progress(actor=both, round_=round_)
    assert [seat.seconds_per_case for seat in seen.seats] == [90, None]
    assert (seen.submitted, seen.shortfall) == (2, None)
    with pytest.raises(PermissionDenied):
        open_round(actor=both, run=run, name="R", panel=[both], sampling=Sampling(size=1, seed=1))
    close_round(actor=both, round_=round_)
    assert panel_progress(actor=both, round_=round_).seats[1].seconds_per_case == 90


def test_invariant_4_practice_verdicts_wait_until_no_panel_of_theirs_is_open():
    practice = agree_with_all(small_round(is_practice=True))
    vote(practice, "C1", "sex", AGREE, "male")

    def feedback(round_, number, actor=None):
        seat = round_.panel[number]
        return feedback_for_seat(actor=actor or seat.reviewer, seat=seat)

    with pytest.raises(PermissionDenied):
        feedback(practice, 0)
    factories.close(practice)
    (difference,) = feedback(practice, 0).differences
    assert [verdict.proposed for verdict in difference.verdicts] == ["", "male", ""]
    with pytest.raises(PermissionDenied):
        feedback(practice, 0, actor=factories.member(practice.study, "reviewer"))

    real = factories.open_round(practice.run, factories.panel(practice)[:1])
    with pytest.raises(PermissionDenied, match="panel of an open round"):
        feedback(practice, 0)
    assert feedback(practice, 1).agreed == 3
    factories.close(real)
    assert feedback(practice, 0).agreed == 3
    with pytest.raises(PermissionDenied):
        feedback(real, 0)
