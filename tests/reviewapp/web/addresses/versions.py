from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.freezing import freeze_dataset
from tests.datasets import edit
from tests.reviewapp.web.addresses import READERS

AUDIENCES = [
    (READERS, "versions version version_changes export_version export_dataset"),
    ({"coordinator"}, "freeze_dataset import_edits api_undo_edit"),
    (READERS, "api_dataset api_dataset_case api_dataset_sources api_edits"),
    (READERS, "api_versions api_version_values api_rounds api_verdicts"),
]


def prepare(world):
    freeze_dataset(actor=SYSTEM, study=world.study)
    world.particular["api_undo_edit"] = {"edit_id": edit(world.study, "ecog_status", "3").pk}
