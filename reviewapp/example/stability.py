"""A finished experiment on simulated models, since the example has no model server."""

import random
from collections.abc import Mapping
from dataclasses import dataclass

from extraction.schema.variants import STANDARD
from extraction.values import NOT_INFERRED
from reviewapp.access.actors import SYSTEM
from reviewapp.experiments.design import Design, Place
from reviewapp.experiments.models import Experiment
from reviewapp.experiments.splits import make_splits
from reviewapp.runs.importing import imported_run, store_written
from reviewapp.runs.rules import adopt_rules
from reviewapp.studies.models import Study

CASES = 50
LARGE, SMALL = "Simulated large", "Simulated small"
STEADY = ("sex", "anatomic_site", "p16_status", "lymph_node_status")
# Each is made to waver for one cause, so that the verdicts have something to find.
BY_WORDING, BY_MODEL, BY_TEMPERATURE = "perineural_invasion", "alcohol_consumption", "ecog_status"
ODD_WORDING, OFTEN, SELDOM = "brief", 0.4, 0.02


@dataclass(frozen=True)
class SimulatedModels:
    truth: Mapping[str, Mapping[str, str]]  # by case id and field key

    def answer(self, place: Place, case: str, key: str) -> str:
        def happens(chance: float, *causes: object) -> bool:
            return random.Random(f"{case}:{key}:{causes}").random() < chance

        is_odd = key == BY_WORDING and place.variant == ODD_WORDING and happens(OFTEN)
        if is_odd and self.truth[case][key] == NOT_INFERRED:
            return "absent"
        is_weak = key == BY_MODEL and place.model == SMALL and happens(OFTEN)
        noise = place.temperature * (OFTEN if key == BY_TEMPERATURE else SELDOM)
        if is_weak or happens(noise, place):
            mistake = random.Random(f"{case}:{key}:{is_weak or place}")
            return self.truth[mistake.choice(list(self.truth))][key]
        return self.truth[case][key]


def add_experiment(study: Study, truth: Mapping[str, Mapping[str, str]], seed: int) -> Experiment:
    size = max(1, min(CASES, len(truth) // 2))
    sizes = {"Tuning": size, "Holdout": size} if len(truth) > 1 else {"Tuning": size}
    tuning, *_ = make_splits(
        actor=SYSTEM, study=study, sizes=sizes, holdouts=["Holdout"], seed=seed
    )
    version, models = study.schema_version, SimulatedModels(truth)
    design = Design(
        models=(LARGE, SMALL),
        variants=(STANDARD, *version.schema.variants),
        temperatures=(0, 0.8),
        repeats=2,
        fields=(*STEADY, BY_WORDING, BY_MODEL, BY_TEMPERATURE),
    )
    experiment = study.experiments.create(
        name="Simulated models",
        schema_version=version,
        split=tuning,
        design=design.model_dump(mode="json"),
    )
    cases = list(tuning.cases.values_list("identifier", flat=True))
    for place in design.places():
        written = {
            case: {key: models.answer(place, case, key) for key in design.fields} for case in cases
        }
        run = imported_run(study, f"{place.model} {place.label}", written)
        run.model, run.variant, run.has_fixed_cases = place.model, place.variant, True
        run.save()
        adopt_rules(run, version)
        store_written(study, run, written)
        experiment.cells.create(run=run, temperature=place.temperature, repeat=place.repeat)
    return experiment
