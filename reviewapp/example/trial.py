"""A draft with a careless change, which trying it on a reference shows up."""

from collections.abc import Sequence
from dataclasses import replace

from extraction.editing.fields import FieldEdit
from reviewapp.access.actors import SYSTEM
from reviewapp.benchmarking.trials import start_trial
from reviewapp.references.models import Reference
from reviewapp.runs.models import PATTERNS, Run
from reviewapp.studies import schemas

FIELD, TOO_LOW_A_MAXIMUM = "primary_tumor_size", 40


def add_trial(reference: Reference) -> Sequence[Run]:
    """Gives its runs, which are still to be done. A very small example may have no size."""
    if FIELD not in reference.field_keys:
        return ()
    study = reference.study
    version = study.schema_version
    schemas.start_from_version(actor=SYSTEM, study=study, version=version)
    edit = replace(FieldEdit.of(version.schema.by_key[FIELD]), maximum=TOO_LOW_A_MAXIMUM)
    stamp = schemas.stamp_of(schemas.draft_of(study))
    schemas.save_field(actor=SYSTEM, study=study, stamp=stamp, key=FIELD, edit=edit)
    draft = schemas.draft_of(study)
    assert draft
    return start_trial(actor=SYSTEM, reference=reference, source=draft.source, model=PATTERNS).runs
