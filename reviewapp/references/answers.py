"""What benchmarks and cohorts read of a reference."""

from collections import Counter

from django.db.models import Exists, OuterRef, QuerySet

from extraction.values import NOT_INFERRED
from reviewapp.errors import Refused
from reviewapp.references.models import Answer, Reference
from reviewapp.studies.models import Study


def right_answers(reference: Reference) -> QuerySet[Answer]:
    """Those whose value is canonical text or "Not inferred".

    That leaves out what was excluded, what a copy came without, and an unreadable value that the
    panel accepted, which no canonical value could match.
    """
    known = reference.answers.exclude(value="")
    return known.exclude(status=Answer.Status.ACCEPTED, is_unreadable=True)


def mostly_withheld(reference: Reference) -> set[str]:
    """The keys of fields on which a copy would test little but when to answer "Not inferred"."""
    withheld = Counter(reference.withheld_answers.values_list("field", flat=True))
    texts = right_answers(reference).filter(field__in=withheld).exclude(value=NOT_INFERRED)
    return set(withheld - Counter(texts.values_list("field", flat=True)))


def refuse_if_withdrawn(reference: Reference) -> None:
    if reference.withdrawn_at:
        raise Refused(f"“{reference}” was withdrawn when a case was erased. Use a later version.")


def latest_references(study: Study) -> QuerySet[Reference]:
    """The newest version of each set, by name."""
    newer = study.references.filter(name=OuterRef("name"), version__gt=OuterRef("version"))
    return study.references.exclude(Exists(newer))
