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
