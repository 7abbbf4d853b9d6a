"""Rounds of any size in the grown study. It runs in the site's process."""

from django.db.models import F
from django.utils import timezone

from benchmarks.scale.growing import BASELINE, the_study
from extraction.values import NOT_INFERRED
from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.jobs.working import work_through
from reviewapp.references.models import Adjudication
from reviewapp.references.operations import freeze_reference
from reviewapp.references.standings import count_standings
from reviewapp.reviews.models import Assignment, Plant, Round, Verdict
from reviewapp.reviews.rounds import close_round, open_round
from reviewapp.reviews.sampling import Sampling
from reviewapp.tasks import JOB_KINDS

CLOSED, OPEN = "Large closed round", "Large open round"
PANEL = ("simulated-A", "simulated-B", "reviewer")
# One value in so many is rejected by the whole panel, and one verdict in so many is a lone doubt.
REJECTED, DOUBTED = 29, 97


def add_rounds(size: int) -> None:
    """One that is settled, analysed and frozen, and one that is half done. Then a version."""
    closed = _opened(CLOSED, size, seed=1)
    judge(closed, size)
    close_round(actor=SYSTEM, round_=closed)
    settle_all(closed)
    freeze_reference(actor=SYSTEM, round_=closed)
    analyze_round(actor=SYSTEM, round_=closed)
    judge(_opened(OPEN, size, seed=2), size // 2)
    freeze_dataset(actor=SYSTEM, study=closed.study)
    do_what_is_owed()


def do_what_is_owed() -> None:
    for kind in JOB_KINDS.values():
        work_through(kind)


def judge(round_: Round, cases: int) -> None:
    """Each reviewer's first cases, as if they had been submitted."""
    now = timezone.now()
    done = Assignment.objects.filter(seat__round=round_, position__lte=cases)
    done.update(submitted_at=now, active_at=now, seconds=240)
    Plant.objects.filter(assignment__in=done).update(is_revealed=True, is_caught=True)
    verdicts = Verdict.objects.filter(assignment__in=done)
    verdicts.update(agrees=True, revision=1, saved_at=now)
    verdicts.filter(item__answer_first=True).update(own_answer=NOT_INFERRED)
    against = {"agrees": False, "cause": Verdict.Cause.MODEL_ERROR}
    verdicts.alias(turn=F("item") % REJECTED).filter(turn=0).update(**against)
    verdicts.alias(turn=F("pk") % DOUBTED).filter(turn=0).update(**against)


def settle_all(round_: Round) -> None:
    unsettled = count_standings(actor=SYSTEM, round_=round_).unsettled
    Adjudication.objects.bulk_create(
        Adjudication(item_id=item, revision=1, answer=NOT_INFERRED, reason="Synthetic")
        for item in unsettled
    )


def _opened(name: str, size: int, *, seed: int) -> Round:
    return open_round(
        actor=SYSTEM,
        run=the_study().runs.get(name=BASELINE),
        name=name,
        panel=[User.objects.get(username=username) for username in PANEL],
        sampling=Sampling(size=size, seed=seed),
        carry=False,
    )
