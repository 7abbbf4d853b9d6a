"""References, made through the operations."""

from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.adopting import adopt
from reviewapp.files.rows import Row
from reviewapp.references.adjudication import disputes_of, exclude
from reviewapp.references.extracts import import_extract
from reviewapp.references.operations import freeze_reference
from reviewapp.references.releases import decide_texts, free_texts


def extract_rows(values):
    return [
        Row(f"row {number}", {"case_id": case_id, "field": field, "value": value})
        for number, ((case_id, field), value) in enumerate(values.items(), start=2)
    ]


def reference(study, values, name="Registry", replace=True, **options):
    """An extract of `{(case_id, field): value}`, or the whole of a named one's next version."""
    result = import_extract(
        actor=SYSTEM, study=study, name=name, rows=extract_rows(values), replace=replace, **options
    )
    assert not result.set_aside, result.set_aside
    return result.reference


def adopted(study, values, name="Registry"):
    """An extract that is in the study's dataset."""
    return adopt(actor=SYSTEM, source=reference(study, values, name)).reference


def frozen(round_, name=""):
    """A closed round's reference, with whatever is still in dispute excluded."""
    for dispute in disputes_of(actor=SYSTEM, round_=round_):
        if dispute.is_unsettled:
            exclude(actor=SYSTEM, item=dispute.item, reason="Unclear.", revision=0)
    return freeze_reference(actor=SYSTEM, round_=round_, name=name)


def release(reference, *wordings):
    texts = free_texts(actor=SYSTEM, reference=reference)
    keys = [text.key for text in texts if text.text in wordings]
    decide_texts(actor=SYSTEM, reference=reference, release=keys)
