import re

import pytest

from extraction.llm.rewriting import Guard
from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.experiments.repair.operations import adopt, decide, retry_repair, start_repair
from reviewapp.runs.planning import ModelOptions
from tests import factories, lab
from tests.stand_in import answer, cut_off

pytestmark = pytest.mark.django_db


def begin(ollama, rewrite=None, cases=4, experiment=None):
    if not experiment:
        lab.plant(ollama, rewrite)
    experiment = experiment or lab.experiment(lab.study(cases), ollama)
    names = {"model": ollama.model, "rewriter": ollama.model, "variant": "brief"}
    return step(start_repair(actor=SYSTEM, experiment=experiment, smallest_cluster=1, **names))


def step(repair):
    factories.work()
    repair.refresh_from_db()
    return repair


def to_the_end(repair, approve=True):
    while repair.state != "ended":
        if repair.state == "awaiting":
            decide(actor=SYSTEM, rewrite=repair.rewrites.last(), approve=approve)
        assert step(repair).state != "failed"
    return repair


def test_an_approved_rewrite_shrinks_the_planted_cluster_and_can_join_the_schema(stand_in):
    repair = begin(stand_in)
    assert (repair.state, repair.departures, repair.values) == ("awaiting", 8, 16)
    assert "nine whole days" in stand_in.requests[-1]["messages"][1]["content"]
    assert step(repair).state == "awaiting"
    assert not any(lab.CURE in request["messages"][0]["content"] for request in stand_in.requests)

    to_the_end(repair)
    (rewrite,) = repair.rewrites.all()
    assert (rewrite.outcome, rewrite.departures, repair.stop) == ("kept", 0, "small_clusters")
    with pytest.raises(Refused, match="no longer waiting"):
        decide(actor=SYSTEM, rewrite=rewrite, approve=True)
    study = adopt(actor=SYSTEM, repair=repair).study
    run = factories.run(
        study, model=stand_in.model, options=ModelOptions(variant=rewrite.run.variant)
    )
    assert lab.CURE in run.plan["system"]


@pytest.mark.parametrize(
    ("rewrite", "guard"),
    [
        (
            lambda prompt: prompt["fields"].append(prompt["fields"][0] | {"key": "mood"}),
            Guard.CARDINALITY,
        ),
        (lambda prompt: prompt["fields"][-1]["values"].append("maybe"), Guard.VALUES),
        (lambda prompt: prompt["fields"][-1].update(key="alone"), Guard.RENAMED),
        (lambda prompt: prompt["fields"].pop(), Guard.REMOVED),
        (lambda prompt: prompt.update(guidance=f"As in: {lab.NOTE}"), Guard.QUOTES),
        (lambda prompt: prompt.clear(), Guard.UNUSABLE),
        (lambda prompt: None, Guard.UNCHANGED),
    ],
)
def test_each_guard_fires_and_two_such_tries_end_the_repair(stand_in, rewrite, guard):
    repair = to_the_end(begin(stand_in, rewrite, cases=2))
    assert [(each.guards, each.wording, each.run) for each in repair.rewrites.all()] == [
        ([guard], None, None)
    ] * 2
    assert repair.stop == "no_gain_twice"


@pytest.mark.parametrize(
    ("fields", "stop", "iterations"), [(("lives_alone",), "iterations", 5), ((), "small_gain", 1)]
)
def test_slow_gains_end_at_five_iterations_and_a_tiny_one_at_once(
    stand_in, fields, stop, iterations
):
    def behave(exchange):
        system, user = (each["content"] for each in exchange.body["messages"])
        if "guidance" in exchange.body["format"]["properties"]:
            return rewriting(exchange)
        number = int((re.findall(r"number (\d)", user) or [0])[0])
        errs = system.startswith("Extract the fields") and number >= system.count(lab.CURE)
        stand_in.answers = {"lives_alone": ["no", [1]] if errs else ["not_documented"]}
        return answer(exchange)

    lab.plant(stand_in)
    rewriting, stand_in.behaviour = stand_in.behaviour, behave
    experiment = lab.experiment(lab.study(8), stand_in, fields=fields)
    repair = to_the_end(begin(stand_in, experiment=experiment))
    assert (repair.stop, repair.rewrites.count()) == (stop, iterations)
    assert repair.rewrites.last().departures == 8 - iterations


def test_a_rewrite_that_breaks_the_replies_is_no_gain_and_a_declined_one_is_never_sent(stand_in):
    repair = begin(stand_in, cases=2)
    stand_in.script = [None, cut_off, cut_off]
    decide(actor=SYSTEM, rewrite=repair.rewrites.get(), approve=True)
    to_the_end(step(repair), approve=False)
    assert [(each.outcome, bool(each.run)) for each in repair.rewrites.all()] == [
        ("dropped", True),
        ("declined", False),
    ]
    with pytest.raises(Refused, match="No rewrite has done better"):
        adopt(actor=SYSTEM, repair=repair)


def test_an_outage_can_be_retried(stand_in):
    repair = begin(stand_in, cases=2)
    decide(actor=SYSTEM, rewrite=repair.rewrites.get(), approve=False)
    stand_in.stop()
    assert "not answering" in step(repair).problem
    stand_in.start()
    retry_repair(actor=SYSTEM, repair=repair)
    assert step(repair).state == "awaiting"
