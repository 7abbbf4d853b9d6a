"""Most faults need a sequence of actions. STATEFUL_MINUTES=60 tries new ones for that long.

The two machines have half of the time each.
"""

import os
import random
import time

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.stateful.histories import HistoryMachine
from tests.stateful.machine import StudyMachine
from tests.stateful.model import READ_BY_PATTERNS, SILENT

MINUTES = float(os.environ.get("STATEFUL_MINUTES", 0))


def try_sequences(kind, number, *, sequences, steps):
    machine = seed(number)(type("Study", (kind,), {}))
    options = settings(
        max_examples=sequences,
        stateful_step_count=steps,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],  # each try takes seconds, so shrinking would take hours
    )
    run_state_machine_as_test(machine, settings=options)
    return machine.steps


@pytest.mark.django_db(transaction=True)
def test_a_model_is_asked_only_what_is_new_after_each_kind_of_change():
    """The short sequences below seldom run a model twice."""
    study, says = StudyMachine(), {"size": ">40", "side": "right"}
    try:
        study.begin(says, {"size": "12", "side": SILENT})
        for change in (
            study.back_up,
            lambda: study.change_the_schema("side", "options"),
            lambda: study.import_or_correct_a_report("B", says),
            study.restore,
            lambda: study.erase(0),
        ):
            study.run_a_language_model(READ_BY_PATTERNS, afresh=0)
            change()
        study.run_a_language_model(READ_BY_PATTERNS, afresh=0)
        study.adopt(0, None)
        study.import_or_correct_a_report("B", says)
        study.read_changed_cases_again()
        study.exports_agree_with_the_model()
    finally:
        study.teardown()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("kind", [StudyMachine, HistoryMachine])
def test_invariant_12_a_study_stays_right_through_any_sequence_of_actions(kind):
    first = int(os.environ.get("STATEFUL_SEED", random.randrange(10**6) if MINUTES else 1))
    end, number, steps = time.monotonic() + 30 * MINUTES, first, 0
    while number == first or time.monotonic() < end:
        print(f"STATEFUL_SEED={number}, after {steps} steps", flush=True)
        steps += try_sequences(
            kind, number, sequences=4 if MINUTES else 2, steps=50 if MINUTES else 20
        )
        number += 1
    print(f"{steps} steps held")
    assert steps > 20
