from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.adopting import adopt
from tests import references
from tests.datasets import edit
from tests.reviewapp.web.addresses import READERS

AUDIENCES = [
    (READERS | {"idle reviewer"}, "dataset dataset_edits dataset_case dataset_changes"),
    ({"coordinator", "idle reviewer"}, "edit_value undo_edit"),
    ({"coordinator"}, "adopt_run adopt_reference apply_dataset_rules read_changed_cases"),
    ({"coordinator"}, "undo_run_adoption undo_reference_adoption"),
]


def prepare(world):
    registry = references.reference(world.study, {("C1", "sex"): "Male"}, "A second registry")
    edit(world.study, "pack_years", "12")
    world.particular |= {
        "adopt_reference": {"reference_id": registry.pk},
        "undo_run_adoption": {"adoption_id": world.run.adoptions.get().pk},
        "undo_reference_adoption": {"adoption_id": adopt(actor=SYSTEM, source=registry).pk},
    }
