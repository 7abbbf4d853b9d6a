"""Opening a round, changing its panel and closing it."""

import random
from collections.abc import Iterable, Sequence
from itertools import chain

from django.db import transaction
from django.utils import timezone

from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.names import new_name
from reviewapp.reviews import answer_first
from reviewapp.reviews.models import Assignment, Item, Method, Round, SampledCase, Seat, Verdict
from reviewapp.reviews.sampling import Sampling, draw
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.values import Result, results_of
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require, reviewers_of

USUAL_PANEL = 3


@transaction.atomic
def open_round(
    *,
    actor: Actor,
    run: Run,
    name: str,
    panel: Sequence[User],
    sampling: Sampling,
    answer_first_share: float = answer_first.USUAL_SHARE,
    is_practice: bool = False,
    previewed: str = "",
) -> Round:
    """`previewed` is the digest of the frame that the actor was shown, if they were shown one."""
    study = run.study
    require_off_panel(actor, Permission.MANAGE, study)
    lock(study)
    run.refresh_from_db()
    if not panel or len(set(panel) & set(reviewers_of(study))) != len(panel):
        raise Refused("A panel is one or more different people who are reviewers in this study.")
    if not 0 <= answer_first_share <= 1:
        raise Refused("The share of values that are answered first is from 0% to 100%.")
    sample = draw(run, sampling)
    if previewed and previewed != sample.frame.digest:
        raise Refused("The cases to draw from have changed. Check the new preview, then open it.")

    round_ = study.rounds.create(
        name=new_name(name, among=study.rounds.all()),
        run=run,
        # The sampled cases record a chosen list, without a second copy of their ids.
        sampling=sampling.model_dump(mode="json", exclude={"case_ids"}),
        coverage=sample.coverage.model_dump(),
        answer_first_share=answer_first_share,
        is_practice=is_practice,
    )
    cases = SampledCase.objects.bulk_create(
        SampledCase(round=round_, run_case_id=pk, stratum=stratum, probability=chance)
        for pk, stratum, chance in sample.drawn[["run_case", "stratum", "probability"]].to_numpy()
    )
    items = create_items(round_, cases, sampling)
    for reviewer in panel:
        _seat(round_, reviewer, items)
    record(actor, "round.open", study.pk, round=round_.pk, cases=len(cases))
    return round_


@transaction.atomic
def replace_reviewer(*, actor: Actor, seat: Seat, reviewer: User) -> Seat:
    """Hand the cases that a reviewer has not submitted to someone else, and give their new seat.

    Submitted cases stay with whoever judged them. The others start afresh, so that no case has an
    extra vote, or one that two people made between them.
    """
    require(actor, Permission.MANAGE, seat.round.study)
    # The same lock as a verdict takes, so that no case is submitted while it is handed over.
    round_ = Round.objects.select_for_update(no_key=True).get(pk=seat.round_id)
    seat.refresh_from_db()
    owed = seat.assignments.filter(submitted_at=None)
    if not round_.is_open:
        raise Refused(f"“{round_}” is closed, so its panel can no longer change.")
    if seat.replaced_at:
        raise Refused(f"{seat} has already been replaced.")
    if not owed.exists():
        raise Refused(f"{seat} has submitted every case, so there is nothing to hand over.")
    if reviewer not in reviewers_of(round_.study):
        raise Refused(f"{reviewer} is not a reviewer in this study. Give them that role first.")
    if round_.seats.filter(reviewer=reviewer).exists():
        raise Refused(f"{reviewer} has already sat on this panel. Choose someone else.")

    cases = round_.cases.filter(pk__in=owed.values("case")).order_by("pk")
    items = {case: list(case.items.all()) for case in cases.prefetch_related("items")}
    owed.update(is_withdrawn=True)
    seat.replaced_at = timezone.now()
    seat.save(update_fields=["replaced_at"])
    successor = _seat(round_, reviewer, items, replaces=seat)
    record(actor, "seat.replace", round_.study_id, seat=seat.pk, successor=successor.pk)
    return successor


@transaction.atomic
def close_round(*, actor: Actor, round_: Round) -> None:
    """Verdicts that were saved count, submitted or not. The rest stay missing."""
    require(actor, Permission.MANAGE, round_.study)
    if not Round.objects.filter(pk=round_.pk, closed_at=None).update(closed_at=timezone.now()):
        raise Refused(f"“{round_}” is already closed.")
    round_.refresh_from_db()
    record(actor, "round.close", round_.study_id, round=round_.pk)


def create_items(
    round_: Round, cases: Sequence[SampledCase], sampling: Sampling | None = None
) -> dict[SampledCase, list[Item]]:
    """Without a sampling, as in an imported round, every value of the cases is an item."""
    by_run_case = {case.run_case_id: case for case in cases}
    run = round_.run
    run_cases = RunCase.objects.filter(pk__in=round_.cases.values("run_case"))
    shown = {
        by_run_case[run_case.pk]: _asked_about(results, sampling) if sampling else results
        for run_case, results in results_of(run, run_cases.order_by("case__identifier"))
    }
    eligible, first = set[int](), set[int]()
    if sampling and round_.answer_first_share:
        eligible, first = answer_first.choose(
            chain(*shown.values()), share=round_.answer_first_share, seed=sampling.seed
        )
    items = {
        case: [
            Item(
                case=case,
                value_id=result.pk,
                correction_id=result.correction.pk if result.correction else None,
                answer_first=result.pk in first,
                answer_first_eligible=result.pk in eligible,
            )
            for result in results
        ]
        for case, results in shown.items()
    }
    Item.objects.bulk_create(item for case_items in items.values() for item in case_items)
    return items


def _asked_about(results: Iterable[Result], sampling: Sampling) -> list[Result]:
    return [
        result
        for result in results
        if (not sampling.fields or result.field.key in sampling.fields)
        and (
            sampling.method is not Method.FLAGGED
            or any(sampling.flag_source in ("", flag.source) for flag in result.flags)
        )
    ]


def _seat(
    round_: Round,
    reviewer: User,
    items: dict[SampledCase, list[Item]],
    *,
    replaces: Seat | None = None,
) -> Seat:
    # An order of their own, so that tiredness does not fall on the same cases for all.
    seed = Sampling.model_validate(round_.sampling).seed
    order = random.Random(f"{seed}/{round_.seats.count()}").sample(list(items), len(items))
    seat = round_.seats.create(reviewer=reviewer, name=str(reviewer), replaces=replaces)
    assignments = Assignment.objects.bulk_create(
        Assignment(seat=seat, case=case, position=position)
        for position, case in enumerate(order, start=1)
    )
    Verdict.objects.bulk_create(
        Verdict(assignment=assignment, item=item)
        for assignment in assignments
        for item in items[assignment.case]
    )
    return seat
