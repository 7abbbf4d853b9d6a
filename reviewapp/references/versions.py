"""Adding a version to a named set. Freezing and both imports end here."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

from django.db.models import QuerySet

from extraction.fields import Field, FieldType
from extraction.schema import Schema
from extraction.values import NOT_INFERRED
from reviewapp.errors import Refused
from reviewapp.names import new_name
from reviewapp.references.digest import TEXT_COLUMNS, digest_of
from reviewapp.references.models import Answer, AnyAnswer, Reference
from reviewapp.studies.long_writes import (
    create_in_batches,
    shadow_of,
)

# What two versions are compared on.
CONTENT = ("whole_value", "status", "whole_reviewed_value", "agree", "disagree", "missing")
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # no vowels and no digits, so neither a word nor a number


def name_set(reference: Reference, name: str) -> QuerySet[Reference]:
    """Name a new version, and give the set's others, newest first. A set has one source."""
    reference.name = new_name(name, among=Reference.objects.none())
    versions = reference.study.references.filter(name=reference.name)
    source = {"kind": reference.kind, "round": reference.round, "is_copy": reference.is_copy}
    if versions.exclude(**source).exists():
        raise Refused(
            f"There is already a reference named “{reference.name}”, which came from somewhere "
            "else. Choose another name."
        )
    return versions


def holds(reference: Reference, answers: Sequence[Answer]) -> bool:
    """Whether it has exactly these answers."""
    columns = ("case_id", "field", *CONTENT)
    return set(map(attrgetter(*columns), answers)) == set(
        map(attrgetter(*columns), reference.answers.iterator())
    )


def add_version(reference: Reference, answers: Sequence[AnyAnswer]) -> Reference:
    """Number, hash and store it. The answers come by case id, and then in the schema's order."""
    earlier = list(reference.study.references.filter(name=reference.name))
    reference.version = max((version.version for version in earlier), default=0) + 1
    _disguise(answers, reference, Answer.objects.filter(reference__in=earlier))
    reference.digest = digest_of(reference.kind, reference.schema_version.source, answers)
    return store(reference, answers)


def store(reference: Reference, answers: Sequence[AnyAnswer]) -> Reference:
    """In a long write it is then hidden, until it is published."""
    keys = {answer.field for answer in answers}
    reference.field_keys = [key for key in reference.schema_version.schema.by_key if key in keys]
    reference.study = shadow_of(reference.study)
    reference.save()
    for answer in answers:
        answer.reference_id = reference.pk
    create_in_batches(Answer, answers)
    return reference


def in_order(schema: Schema, answers: Iterable[Answer], cases: Mapping[str, int]) -> list[Answer]:
    """`cases` gives their primary keys by id."""
    ids = {pk: case_id for case_id, pk in cases.items()}
    place = {key: number for number, key in enumerate(schema.by_key)}
    return sorted(answers, key=lambda answer: (ids[answer.case_id], place[answer.field]))


def _disguise(
    answers: Iterable[AnyAnswer], reference: Reference, earlier: QuerySet[Answer]
) -> None:
    """Give pseudonyms and salts. What is unchanged keeps its own, so equal versions hash alike."""
    pseudonyms = dict(earlier.order_by().values_list("case", "pseudonym").distinct())
    salts = {
        (answer.case_id, answer.field, column, getattr(answer, column)): salt
        for answer in earlier.exclude(salts={}).iterator()
        for column, salt in answer.salts.items()
    }
    fields = reference.schema_version.schema.fields
    free = {field.key for field in fields if _is_free(field)}
    for answer in answers:
        if answer.case_id not in pseudonyms:
            pseudonyms[answer.case_id] = _new_pseudonym()
        answer.pseudonym, answer.salts = pseudonyms[answer.case_id], {}
        for column in TEXT_COLUMNS if answer.field in free or answer.is_unreadable else ():
            text = getattr(answer, column)
            is_open = answer.field in free or text == answer.reviewed_value
            if is_open and text not in ("", NOT_INFERRED):
                salt = salts.get((answer.case_id, answer.field, column, text))
                answer.salts[column] = salt or secrets.token_hex(16)


def _is_free(field: Field) -> bool:
    """Whether the schema leaves it open what it may say, as it does for any unreadable value."""
    return field.is_free_text or field.type in (FieldType.DATE, FieldType.RECORDS)


def _new_pseudonym() -> str:
    """One of 20^15, so that two of 100,000 cases are alike in one set in six billion."""
    drawn, base = secrets.randbelow(len(_LETTERS) ** 15), len(_LETTERS)
    letters = "".join(_LETTERS[drawn // base**place % base] for place in range(15))
    return f"{letters[:5]}-{letters[5:10]}-{letters[10:]}"
