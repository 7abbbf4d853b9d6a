"""One round from opening to freezing. It runs in the site's process, and in release 0.1.0 too."""

import gc
import inspect
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from django.db.models import Count, F, Q, QuerySet

from benchmarks.scale.growing import BASELINE, the_study
from reviewapp.access.actors import SYSTEM
from reviewapp.access.roles import Role
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.analyses.work import finish
from reviewapp.references.adjudication import exclude
from reviewapp.references.models import Adjudication
from reviewapp.references.operations import freeze_reference
from reviewapp.reviews.models import Item, Verdict
from reviewapp.reviews.rounds import close_round, open_round
from reviewapp.reviews.sampling import Sampling
from reviewapp.studies.operations import add_member

REJECTED, DOUBTED = 29, 97


def take(cases: int) -> dict[str, float]:
    for slow_to_load in ("reviewapp.analyses.rounds.tables", "analytics.sampling"):
        import_module(slow_to_load)
    study, took = the_study(), {}
    assert study.schema_version.schema  # a server has read it already, too

    def timed(step: str, operation: Callable[..., Any], **given: Any) -> Any:
        gc.collect()  # so that no step clears up after the last
        began = time.process_time()
        done = operation(**given)
        took[step] = time.process_time() - began
        return done

    panel = [
        add_member(actor=SYSTEM, study=study, username=name, name=name, roles=[Role.REVIEWER])
        for name in ("first", "second", "third")
    ]
    given = {"run": study.runs.get(name=BASELINE), "sampling": Sampling(size=cases, seed=1)}
    if "carry" in inspect.signature(open_round).parameters:
        given["carry"] = False  # so that both releases ask the same
    round_ = timed("open", open_round, actor=SYSTEM, name="Timed", panel=panel, **given)
    verdicts = Verdict.objects.filter(item__case__round=round_)
    verdicts.update(agrees=True)
    verdicts.filter(item__answer_first=True).update(own_answer="Not inferred")
    verdicts.alias(turn=F("item") % REJECTED).filter(turn=0).update(agrees=False)
    verdicts.alias(turn=F("pk") % DOUBTED).filter(turn=0).update(agrees=False)
    if hasattr(Item, "plants"):
        verdicts.filter(item__plants__assignment=F("assignment")).update(agrees=False)
    timed("close", close_round, actor=SYSTEM, round_=round_)
    timed("analyse", lambda: finish(analyze_round(actor=SYSTEM, round_=round_)))
    first, *rest = _without_a_majority(verdicts)
    item = Item.objects.get(pk=first)
    timed("decide one dispute", exclude, actor=SYSTEM, item=item, reason="Unclear", revision=0)
    Adjudication.objects.bulk_create(Adjudication(item_id=pk, revision=1) for pk in rest)
    timed("freeze", freeze_reference, actor=SYSTEM, round_=round_)
    return took


def _without_a_majority(verdicts: QuerySet[Verdict]) -> list[int]:
    votes = verdicts.values("item").annotate(agree=Count("pk", filter=Q(agrees=True)))
    return list(votes.filter(agree__lt=2).order_by("item").values_list("item", flat=True))
