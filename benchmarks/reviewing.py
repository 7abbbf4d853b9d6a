"""What review costs in verdicts, and how often its decisions are wrong.

    python -m benchmarks.reviewing published   # certifying, on cases resampled from the paper's
    python -m benchmarks.reviewing errors      # false certification and cases needed, exactly
    python -m benchmarks.reviewing speeds      # the same error rate, with a slow third reviewer
    python -m benchmarks.reviewing attention   # naming a reviewer who agrees with everything
    python -m benchmarks.reviewing carrying    # a second round, through the real operations
    python -m benchmarks.reviewing clicks      # the cost of a click in a large round

The reviewers are simulated. In `published` they give the verdicts of the paper's three.
"""

import argparse
import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analytics.attention import is_inattentive
from analytics.certification import Decision, Rule, ac1_bounds, decide, usual_cap
from analytics.coefficients import gwet_ac1
from analytics.rotation import THIRD_ANYWAY, Ballot, Course, deal
from benchmarks.registry import DATA
from benchmarks.sites import GROW, new_site
from tests.stand_in import StandIn

COHORT, THRESHOLD, SEATS = 882, 0.9, 3
READING = 10  # opening a case takes as long as this many verdicts
# The time that each seat takes. At the last, each has finished before the next begins.
PACES = {"equal": (1, 1, 1), "1 : 2 : 4": (1, 2, 4), "one after another": (1, 1e3, 1e6)}
Votes = NDArray[np.bool_]  # by case, field and seat: whether they would agree


class Played(NamedTuple):
    courses: list[Course]
    verdicts: int
    opened: list[int]  # by seat, with each return to a case


def play(votes: Votes, rule: Rule, paces: Sequence[float], rng: np.random.Generator) -> Played:
    """One round, dealt by the product's own `deal`."""
    would, cases = votes.tolist(), range(len(votes))
    courses = [
        Course(rule, [Ballot(place, rng.random() < THIRD_ANYWAY) for place in cases])
        for _ in range(votes.shape[1])
    ]
    going = {str(field): course for field, course in enumerate(courses)}
    busy: dict[int, tuple[float, dict[str, Ballot]]] = {}
    now, verdicts, opened = 0.0, 0, [0] * SEATS
    while True:
        for seat, hand in deal(going, [seat for seat in range(SEATS) if seat not in busy]).items():
            busy[seat] = now + paces[seat] * (READING + len(hand)) * rng.uniform(0.5, 1.5), hand
            verdicts, opened[seat] = verdicts + len(hand), opened[seat] + 1
        if not busy:
            return Played(courses, verdicts, opened)
        seat = min(busy, key=lambda seat: busy[seat][0])
        now, hand = busy.pop(seat)
        for key, ballot in hand.items():
            ballot.votes[seat] = would[ballot.place][int(key)][seat]
            if courses[int(key)].is_over:
                going.pop(key, None)


def published(repeats: int, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    table = pd.read_csv(DATA.parent / "published-review" / "verdicts.csv")
    agrees = table.assign(agrees=table["verdict"] != "Disagree")  # a blank is no objection
    wide = agrees.pivot_table("agrees", "case_id", ["field", "reviewer"]).fillna(1)
    votes = wide.to_numpy(bool).reshape(len(wide), -1, SEATS)
    pairs = np.concatenate([np.delete(votes, seat, axis=2) for seat in range(SEATS)]).sum(axis=2)
    true_ac1 = [_ac1(field) for field in pairs.T]
    rule = Rule(COHORT, THRESHOLD, usual_cap(cohort=COHORT, threshold=THRESHOLD))
    for pace, paces in PACES.items():
        rows = []
        for _ in range(repeats if pace == "equal" else repeats // 5):
            drawn = votes[rng.integers(len(votes), size=rule.cap)][..., rng.permutation(SEATS)]
            played = play(drawn, rule, paces, rng)
            decisions = Counter(course.stop.decision for course in played.courses)
            errors, covered = zip(*map(_ac1_error, played.courses, true_ac1), strict=True)
            rows.append(
                {decision.value: decisions[decision] for decision in Decision}
                | {"verdicts": played.verdicts}
                | {f"opened by {seat + 1}": count for seat, count in enumerate(played.opened)}
                | {"AC1 bias": np.nanmean(errors), "AC1 covered": np.mean(covered)}
            )
        found = pd.DataFrame(rows)
        spread = {f"SE of {name}": found[name].sem() for name in ("certified", "verdicts")}
        yield {"pace": pace, "rounds": len(rows), **found.mean().to_dict(), **spread}


def _ac1(agreeing: NDArray[np.int64]) -> float:
    return gwet_ac1(np.column_stack([agreeing, 2 - agreeing])).value


def _ac1_error(course: Course, truth: float) -> tuple[float, bool]:
    ballots = course.ballots[: course.stop.reviewed]
    agreeing = np.array([list(ballot.votes.values())[:2].count(True) for ballot in ballots])
    low, high = ac1_bounds(
        cohort=COHORT,
        reviewed=len(agreeing),
        splits=int((agreeing == 1).sum()),
        doubted=int((agreeing < 2).sum()),
    )
    return _ac1(agreeing) - truth, low <= truth <= high


def exactly(cohort: int, wrong: int, threshold: float, cases: int) -> tuple[float, float]:
    """Over all orders, looking after each case: the chance of certifying, and the mean length.

    Whatever has not been certified after `cases` is counted as still going on.
    """
    going_on, certified, length, allowed = np.array([1.0]), 0.0, 0.0, 0
    for seen in range(cases):
        length += going_on.sum()
        error = np.clip((wrong - np.arange(seen + 1)) / (cohort - seen), 0, 1)
        going_on = np.append(going_on * (1 - error), 0) + np.append(0, going_on * error)
        while (
            allowed <= seen + 1
            and decide(cohort=cohort, reviewed=seen + 1, errors=allowed, threshold=threshold)
            == Decision.CERTIFIED
        ):
            allowed += 1
        certified += going_on[:allowed].sum()
        going_on[:allowed] = 0
    return certified, length


def errors(repeats: int, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    for threshold in (0.8, 0.9, 0.95):
        for cohorts in (range(1, 151), (300, 700, COHORT, 2000), (10_000, 100_000)):
            worst = max(
                exactly(
                    cohort,
                    math.ceil(cohort * (1 - Fraction(str(threshold)))),
                    threshold,
                    min(cohort, 2000),
                )[0]
                for cohort in cohorts
            )
            sizes = f"{cohorts[0]:,} to {cohorts[-1]:,}"
            yield {"threshold": threshold, "cohorts": sizes, "false certification": worst}
    _, length = exactly(COHORT, 9, THRESHOLD, COHORT)
    yield {"threshold": THRESHOLD, "cohorts": "882, with 9 wrong", "cases needed": length}


def speeds(repeats: int, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    """A field that is just too inaccurate, and whose wrong values mostly wait for the third."""
    rule = Rule(COHORT, THRESHOLD, usual_cap(cohort=COHORT, threshold=THRESHOLD))
    cohort, fields = np.arange(COHORT) < math.ceil(COHORT * (1 - THRESHOLD)), 30
    for pace, paces in PACES.items():
        decisions = Counter[Decision]()
        for _ in range(max(repeats // 10, 1)):
            wrong = np.column_stack([rng.permutation(cohort)[: rule.cap] for _ in range(fields)])
            dissents = rng.random(wrong.shape) < np.where(wrong, 27 / 31, 0.08)
            dissenter = rng.integers(SEATS, size=wrong.shape)[..., None] == np.arange(SEATS)
            votes = ~wrong[..., None] ^ (dissents[..., None] & dissenter)
            decisions.update(one.stop.decision for one in play(votes, rule, paces, rng).courses)
        share = decisions[Decision.CERTIFIED] / decisions.total()
        yield {"pace": pace, "fields": decisions.total(), "false certification": share}


def attention(repeats: int, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    """In 50 cases: 45 values are planted among 30 fields, and 5 among three fields or fewer."""
    # The first presses Disagree by accident now and then.
    for reviewer, catches in [("agrees", 0.005), ("careful", 0.9), ("fairly careful", 0.75)]:
        for planted in (45, 5):
            caught = Counter(rng.binomial(planted, catches, 1000 * repeats).tolist())
            named = sum(n for k, n in caught.items() if is_inattentive(planted=planted, caught=k))
            row = {"reviewer": reviewer, "catches": catches, "planted": planted}
            yield row | {"named": named / caught.total()}


CARRYING = """
    import json
    from dataclasses import replace
    from django.db import transaction
    from extraction.editing.fields import FieldEdit, save_field
    from reviewapp.access.actors import SYSTEM
    from reviewapp.example import study as example
    from reviewapp.example.reviewers import SimulatedReviewer, review_in_turn, settle_all
    from reviewapp.reviews import rounds
    from reviewapp.reviews.models import Verdict
    from reviewapp.reviews.planting import catches_of
    from reviewapp.reviews.sampling import Sampling
    from reviewapp.studies.operations import publish_schema
    with transaction.atomic():
        made = study(cases=0)
        cases, reports, _ = example._synthetic(100)
        upload(made, reports.stream.read())
        truth = {case.case_id: case.truth for case in cases}
        people = [member(made, "reviewer") for _ in range(3)]
        panel = [SimulatedReviewer(user, truth, 0.1, 0.01) for user in people[:2]]
        panel.append(SimulatedReviewer(people[2], truth, overlooks=1, doubts=0))
        def reviewed(name, sampling):
            round_ = rounds.open_round(
                actor=SYSTEM, run=run(made), name=name, panel=people, sampling=sampling
            )
            review_in_turn(panel, round_)
            settle_all(SYSTEM, close(round_), truth)
            verdicts = Verdict.objects.filter(item__case__round=round_)
            row = {"round": name, "verdicts": verdicts.count()}
            for number, one in enumerate(catches_of(round_), start=1):
                named = ", named" * one.seat.is_inattentive
                row[f"seat {number} caught"] = f"{one.caught} of {one.planted}{named}"
            return round_, row
        first, before = reviewed("first", Sampling(size=50, seed=1))
        for key in ("smoking_history", "perineural_invasion"):
            version = type(made).objects.get().schema_version
            edit = FieldEdit.of(version.schema.by_key[key])
            edit = replace(edit, definition=f"{edit.definition} Go by the latest report.")
            source = save_field(version.source, key, edit).source
            publish_schema(actor=SYSTEM, study=made, source=source)
        made = type(made).objects.get()
        _, after = reviewed("second", Sampling.repeating(first, seed=2))
    print(json.dumps([before, after | {"share": after["verdicts"] / before["verdicts"]}]))
"""
CLICKS = """
    import json, time
    import pandas, scipy.special
    from django.db import connection
    from django.db.models import F
    from django.test import Client
    from reviewapp.references.models import Adjudication
    from reviewapp.reviews.models import Item, Verdict
    from reviewapp.runs.models import Run
    connection.cursor().execute(
        "INSERT INTO runs_runcase_reports (runcase_id, report_id) SELECT c.id, r.id FROM "
        "runs_runcase c JOIN studies_report r ON r.case_id = c.case_id WHERE c.id > 100"
    )
    base, took = Run.objects.get(), {}
    def timed(name, act):
        start = time.process_time()
        done = act()
        took[name] = time.process_time() - start
        assert getattr(done, "status_code", 200) in (200, 302)
        return done
    people = [member(base.study, "reviewer") for _ in range(3)]
    (client := Client(HTTP_HOST="localhost")).force_login(member(base.study, "coordinator"))
    usual = {"answer_first_share": 0.1, "planted_share": 0.03, "carry": True}
    round_ = timed("open", lambda: open_round(base, people, **usual))
    Verdict.objects.update(agrees=True)
    Verdict.objects.alias(rest=F("item") % 50).filter(rest=0).update(agrees=False)
    Verdict.objects.filter(item__plants__assignment=F("assignment")).update(agrees=False)
    timed("close", lambda: close(round_))
    client.get("/studies/1/")
    timed("overview", lambda: client.get("/studies/1/"))
    first, *rest = Item.objects.exclude(outcome="accepted").values_list("pk", flat=True)
    from django.urls import reverse
    address = reverse("adjudicate", args=[1, 1, first])
    timed("decide", lambda: client.post(address, {"answer": "Not inferred", "revision": 0}))
    Adjudication.objects.bulk_create(Adjudication(item_id=pk, revision=1) for pk in rest)
    from reviewapp.references.operations import freeze_reference
    timed("freeze", lambda: freeze_reference(actor=SYSTEM, round_=round_))
    timed("open again", lambda: open_round(base, people, **usual))
    print(json.dumps(took))
"""


def carrying(repeats: int, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    """Synthetic patients, read by `patterns`. The third reviewer agrees with everything."""
    with StandIn() as ollama, new_site("", OLLAMA_HOST=ollama.host) as site:
        yield from json.loads(site.run(CARRYING))


def clicks(repeats: int, rng: np.random.Generator) -> Iterator[dict[str, object]]:
    """Processor seconds, in a round of all the cases. 2% of its values are rejected."""
    for cases in (200, 2000):
        with StandIn() as ollama, new_site("", OLLAMA_HOST=ollama.host) as site:
            site.run('run(study(cases=100, name="s"), name="base")')
            site.run(GROW.format(more=cases - 100))
            yield {"cases": cases} | json.loads(site.run(CLICKS))


PARTS: dict[str, Callable[[int, np.random.Generator], Iterator[dict[str, Any]]]] = {
    part.__name__: part for part in (published, errors, speeds, attention, carrying, clicks)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    rows = PARTS[given.part](given.repeats, np.random.default_rng(given.seed))
    print(pd.DataFrame(rows).round(4).to_string(index=False, na_rep=""))
