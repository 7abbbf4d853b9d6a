"""Opening a round, changing its panel and closing it."""

import copy
import random
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.bulk import insert_for_each
from reviewapp.errors import Refused
from reviewapp.names import new_name
from reviewapp.reviews import answer_first, planting
from reviewapp.reviews.dealing import deal_cases
from reviewapp.reviews.items import carry_items, create_items
from reviewapp.reviews.models import (
    Assignment,
    Item,
    Method,
    Round,
    SampledCase,
    Seat,
    Verdict,
)
from reviewapp.reviews.panels import USUAL_PANEL, marked_among
from reviewapp.reviews.sampling import Sample, Sampling, draw, in_order_of_review
from reviewapp.reviews.tallies import tally
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.models import Run
from reviewapp.studies.long_writes import (
    Overtaken,
    begin_writing,
    create_in_batches,
    in_batches,
    long_write,
    publish,
)
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import require, reviewers_of

ADDING_REVIEWERS = "A coordinator or an administrator adds reviewers on the study's People page."


def check_panel(study: Study, panel: Sequence[User]) -> None:
    if not (reviewers := set(reviewers_of(study))):
        raise Refused(f"The study has no reviewers. {ADDING_REVIEWERS}")
    if others := [str(person) for person in panel if person not in reviewers]:
        raise Refused(f"Not a reviewer in this study: {', '.join(others)}. {ADDING_REVIEWERS}")
    if not panel or len(set(panel)) != len(panel):
        raise Refused("A panel is one or more different reviewers.")


@long_write
def open_round(
    *,
    actor: Actor,
    run: Run,
    name: str,
    panel: Sequence[User],
    sampling: Sampling,
    answer_first_share: float = answer_first.USUAL_SHARE,
    planted_share: float = planting.USUAL_SHARE,
    carry: bool = True,
    is_practice: bool = False,
    previewed: str = "",
) -> Round:
    """With `carry`, what an earlier panel has answered is not asked again, except for practice.

    `previewed` is the digest of the frame that the actor was shown, if they were shown one.
    """
    study = run.study
    require_off_panel(actor, Permission.MANAGE, study)
    shadow = begin_writing(study)
    run.refresh_from_db()
    check_panel(study, panel)
    if not 0 <= answer_first_share <= 1:
        raise Refused("The share of values that are answered first is from 0% to 100%.")
    if not 0 <= planted_share <= planting.MOST:
        raise Refused(f"The share of planted values is from 0% to {planting.MOST:.0%}.")
    if sampling.method is Method.CERTIFYING and (len(panel) < USUAL_PANEL or is_practice):
        raise Refused("A round that certifies needs three reviewers or more, and is no practice.")
    if not (planted_share or is_practice):
        _refuse_marked_untested(study, panel)
    sample = draw(run, sampling)
    if previewed and previewed != sample.frame.digest:
        raise Refused("The cases to draw from have changed. Check the new preview, then open it.")

    round_ = shadow.rounds.create(
        name=new_name(name, among=study.rounds.all()),
        run=run,
        # The sampled cases record a chosen list, without a second copy of their ids.
        sampling=sampling.model_dump(mode="json", exclude={"case_ids"}),
        coverage=sample.coverage.model_dump(),
        answer_first_share=answer_first_share,
        planted_share=planted_share,
        is_practice=is_practice,
    )
    _store_cases(round_, sample, sampling.seed)
    if carry and not is_practice:
        carry_items(round_, sampling, panel=len(panel))
    create_items(round_, sampling)
    if answer_first_share:
        answer_first.choose(round_, seed=sampling.seed)
    asked = [] if round_.certifies else _cases_to_ask(round_)  # which deals its own
    for reviewer in panel:
        chance = _chance_of_next_seat(round_)
        _assign(round_.seats.create(reviewer=reviewer, name=str(reviewer)), asked, chance)
    if round_.certifies:
        deal_cases(round_)
    publish(round_)
    record(actor, "round.open", study.pk, round=round_.pk, cases=len(sample.drawn))
    return round_


def _refuse_marked_untested(study: Study, panel: Sequence[User]) -> None:
    if marked := marked_among(panel, study):
        reviewer, round_ = marked.popitem()
        raise Refused(
            f"{reviewer} missed too many planted values in “{round_}”. With none planted, nothing "
            "would show whether they look now. Plant some, or choose another reviewer."
        )


@long_write
def replace_reviewer(*, actor: Actor, seat: Seat, reviewer: User) -> Seat:
    """Hand the cases that a reviewer has not submitted to someone else, and give their new seat.

    Submitted cases stay with whoever judged them. The others start afresh, so that no case has an
    extra vote, or one that two people made between them.
    """
    round_ = Round.objects.get(pk=seat.round_id)
    require(actor, Permission.MANAGE, round_.study)
    # The new seat is made in a hidden copy of the round, with assignments that do not count yet.
    hidden = copy.copy(round_)
    hidden.pk, hidden.study = None, begin_writing(round_.study)
    owed = _to_hand_over(seat, reviewer)
    hidden.save()
    successor = hidden.seats.create(reviewer=reviewer, name=str(reviewer))
    _assign(successor, owed, _chance_of_next_seat(round_), is_withdrawn=True)

    publish()
    # The same lock as a verdict takes, so that no case is submitted while it is handed over.
    Round.objects.select_for_update(no_key=True).get(pk=round_.pk)
    if _to_hand_over(seat, reviewer) != owed:
        raise Overtaken
    seat.assignments.filter(submitted_at=None).update(is_withdrawn=True)
    seat.replaced_at = timezone.now()
    seat.save(update_fields=["replaced_at"])
    successor.round, successor.replaces = round_, seat
    successor.save()
    successor.assignments.update(is_withdrawn=False)
    hidden.delete()
    if round_.certifies:
        deal_cases(round_)
    record(actor, "seat.replace", round_.study_id, seat=seat.pk, successor=successor.pk)
    return successor


def _to_hand_over(seat: Seat, reviewer: User) -> list[int]:
    """Sampled cases. A round that certifies deals its own."""
    seat.refresh_from_db()
    round_ = Round.objects.get(pk=seat.round_id)
    unsubmitted = seat.assignments.filter(submitted_at=None).order_by("case")
    owed = [] if round_.certifies else list(unsubmitted.values_list("case", flat=True))
    if not round_.takes_verdicts:
        raise Refused(f"“{round_}” is closed, so its panel can no longer change.")
    if seat.replaced_at:
        raise Refused(f"{seat} has already been replaced.")
    if not (owed or round_.certifies):
        raise Refused(f"{seat} has submitted every case, so there is nothing to hand over.")
    if reviewer not in reviewers_of(round_.study):
        raise Refused(f"{reviewer} is not a reviewer in this study. Give them that role first.")
    if round_.seats.filter(reviewer=reviewer).exists():
        raise Refused(f"{reviewer} has already sat on this panel. Choose someone else.")
    if not (round_.planted_share or round_.is_practice):
        _refuse_marked_untested(round_.study, [reviewer])
    return owed


def close_round(*, actor: Actor, round_: Round) -> None:
    """Verdicts that were saved count, submitted or not. The rest stay missing.

    It takes no more from the first moment, so that they can be counted a few at a time. If that is
    cut short, their counts stay sealed, and closing it again finishes.
    """
    require(actor, Permission.MANAGE, round_.study)
    _change_while_open(round_, is_closing=True)
    if round_.planted_share:
        planting.reveal_all(round_)
        planting.name_the_inattentive(round_)
    tally(round_)
    with transaction.atomic():
        _change_while_open(round_, is_closing=False, closed_at=timezone.now())
        record(actor, "round.close", round_.study_id, round=round_.pk)


def _change_while_open(round_: Round, **changes: object) -> None:
    if not Round.objects.filter(pk=round_.pk, closed_at=None).update(**changes):
        raise Refused(f"“{round_}” is already closed.")
    round_.refresh_from_db()


def _store_cases(round_: Round, sample: Sample, seed: int) -> None:
    rows = sample.drawn[["run_case", "stratum", "probability"]].to_numpy()
    cases = [
        SampledCase(round=round_, run_case_id=int(pk), stratum=stratum, probability=chance)
        for pk, stratum, chance in rows
    ]
    if round_.certifies:
        for position, case in enumerate(in_order_of_review(cases, seed), start=1):
            case.position = position
    create_in_batches(SampledCase, cases)


def _cases_to_ask(round_: Round) -> list[int]:
    """Those with a value that was not carried."""
    cases = round_.cases.filter(Exists(Item.objects.filter(case=OuterRef("pk"), outcome="")))
    return list(cases.order_by("pk").values_list("pk", flat=True))


def _chance_of_next_seat(round_: Round) -> random.Random:
    return random.Random(f"{Sampling.of(round_).seed}/{round_.seats.count()}")


def _assign(
    seat: Seat, cases: list[int], chance: random.Random, *, is_withdrawn: bool = False
) -> None:
    if not cases:
        return
    # An order of their own, so that tiredness does not fall on the same cases for all.
    assignments = (
        Assignment(seat_id=seat.pk, case_id=case, position=place, is_withdrawn=is_withdrawn)
        for place, case in enumerate(chance.sample(cases, len(cases)), start=1)
    )
    in_batches(create_in_batches(Assignment, assignments), _ask_for_verdicts)
    planting.plant_among(seat, Verdict.objects.filter(assignment__seat=seat), chance)


def _ask_for_verdicts(assignments: list[int]) -> None:
    # Only a carried item has an outcome yet. Given `carried_from=None`, SQLite reads every item.
    asked = Item.objects.filter(case__assignments__in=assignments, outcome="")
    in_order = asked.order_by("case__assignments__pk", "pk")
    insert_for_each(in_order, Verdict, assignment=F("case__assignments"), item=F("pk"))
