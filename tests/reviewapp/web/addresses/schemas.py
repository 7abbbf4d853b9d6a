from extraction.editing.drafts import describe
from reviewapp.access.actors import SYSTEM
from reviewapp.benchmarking.trials import start_trial
from tests import factories, references

AUDIENCES = [
    ({"coordinator", "insider"}, "field_library"),
    ({"coordinator"}, "new_trial trial"),
]


def prepare(world):
    reference = references.reference(world.study, {("C1", "sex"): "Not inferred"}, name="Tried")
    source = describe(world.study.schema_version.source, title="T", guidance="G").source
    trial = start_trial(actor=SYSTEM, reference=reference, source=source, model=world.run.model)
    for run in trial.runs:
        factories.work(run)
    world.ids["trial_id"] = trial.pk
