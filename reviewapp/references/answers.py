"""What benchmarks and cohorts read of a reference."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache

from django.db.models import Exists, OuterRef, QuerySet

from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.values import NOT_INFERRED, Content, load_answer
from reviewapp.bulk import among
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


def read_answers(
    reference: Reference,
    schema: Schema,
    *,
    fields: Collection[str] | None = None,
    cases: Collection[int] | None = None,
) -> defaultdict[str, dict[int, Content]]:
    """By field and case, under the names that `schema` gives the fields and their options."""
    own = reference.schema_version.schema
    wanted = {
        key: counterpart
        for key, counterpart in counterparts(own, schema).items()
        if fields is None or counterpart.field.key in fields
    }

    @cache
    def content_of(key: str, value: str, status: str, bound: str) -> Content:
        answer = Answer(value=value, status=status, reviewed_bound=bound).whole_value
        return wanted[key].carry(load_answer(own.by_key[key], answer))

    answers = right_answers(reference).filter(among("case", cases), field__in=wanted).order_by()
    found: defaultdict[str, dict[int, Content]] = defaultdict(dict)
    for case, key, *stored in answers.values_list(
        "case", "field", "value", "status", "reviewed_bound"
    ):
        found[wanted[key].field.key][case] = content_of(key, *stored)
    return found


def refuse_if_withdrawn(reference: Reference) -> None:
    if reference.withdrawn_at:
        raise Refused(f"“{reference}” was withdrawn when a case was erased. Use a later version.")


def latest_references(study: Study) -> QuerySet[Reference]:
    """The newest version of each set, by name."""
    newer = study.references.filter(name=OuterRef("name"), version__gt=OuterRef("version"))
    return study.references.exclude(Exists(newer))
