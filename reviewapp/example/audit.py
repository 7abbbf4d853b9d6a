"""A synthetic audit of a random half of the cases, with which Cox models are corrected."""

import random
from collections.abc import Mapping

from reviewapp.access.actors import SYSTEM
from reviewapp.files.rows import Row
from reviewapp.references.extracts import import_extract
from reviewapp.studies.models import Study

FIELDS = ("hpv_status", "smoking_history", "charlson_score")


def add_audit(study: Study, truth: Mapping[str, Mapping[str, str]], *, seed: int) -> None:
    drawn = random.Random(seed).sample(list(truth), (len(truth) + 1) // 2)
    rows = [
        Row(case, {"case_id": case, "field": key, "value": truth[case][key]})
        for case in drawn
        for key in FIELDS
    ]
    import_extract(actor=SYSTEM, study=study, name="Synthetic audit", rows=rows, random_sample=True)
