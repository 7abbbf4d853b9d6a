"""Reading and editing a study's dataset, through the operations."""

from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import edit_value
from reviewapp.datasets.lines import lines_of


def line(study, key, case_id="C1"):
    lines = lines_of(Dataset.current(study), study.cases.get(identifier=case_id))
    return next(line for line in lines if line.field.key == key)


def value(study, key, case_id="C1"):
    """Its answer and its source, or None."""
    held = line(study, key, case_id).held
    return held and (held.content.answer, held.origin)


def edit(study, key, answer, case_id="C1", **options):
    case = study.cases.get(identifier=case_id)
    given = {"actor": SYSTEM, "reason": "Checked against the report.", "stamp": None} | options
    return edit_value(case=case, key=key, answer=answer, **given)
