"""Drafting a study's schema, publishing it and extending its Charlson dictionary.

A change to the draft gives the `stamp` of the draft that its author saw, and is refused if the
draft has changed since.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction

from extraction.editing import drafts, fields, library, terms
from extraction.editing.drafts import Draft, Edited
from extraction.schema import built_in_source
from extraction.schema.mistakes import Mistake, Mistakes, SchemaError
from extraction.schema.variants import Variant
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.files.content import decode, read_whole, tidy
from reviewapp.files.limits import MEGABYTE
from reviewapp.files.redcap_schemas import schema_from_dictionary
from reviewapp.files.sources import TABLES, File
from reviewapp.studies.models import SchemaDraft, SchemaVersion, Study
from reviewapp.studies.operations import lock, publish_schema
from reviewapp.studies.permissions import require

MAX_SCHEMA_BYTES = 1 * MEGABYTE
NO_DRAFT = ""

Notes = tuple[str, ...]


class Mistaken(Refused):
    """A refusal that says which settings are wrong."""

    def __init__(self, error: SchemaError) -> None:
        super().__init__(str(error))
        self.mistakes = error.mistakes if isinstance(error, Mistakes) else (Mistake(str(error)),)


@dataclass(frozen=True)
class Filed:
    version: SchemaVersion
    notes: Notes


def draft_of(study: Study) -> SchemaDraft | None:
    return SchemaDraft.objects.filter(study=study).first()


def stamp_of(draft: SchemaDraft | None) -> str:
    # With the primary key, so that a new draft is not taken for one that was discarded.
    return f"{draft.pk}.{draft.revision}" if draft else NO_DRAFT


def read(draft: SchemaDraft) -> Draft:
    with explaining():
        return drafts.read_draft(draft.source)


def start_from_version(
    *, actor: Actor, study: Study, version: SchemaVersion, stamp: str = NO_DRAFT
) -> None:
    _start(actor, study, stamp, version.source)


def start_from_built_in(*, actor: Actor, study: Study, name: str, stamp: str = NO_DRAFT) -> None:
    with explaining():
        _start(actor, study, stamp, built_in_source(name))


def start_from_nothing(*, actor: Actor, study: Study, stamp: str = NO_DRAFT) -> None:
    _start(actor, study, stamp, drafts.blank_source(study.name))


def start_from_file(*, actor: Actor, study: Study, file: File, stamp: str = NO_DRAFT) -> Notes:
    """A file with a mistake is refused whole, and any draft stays as it was."""
    source, notes = read_schema_file(file)
    _start(actor, study, stamp, source)
    return notes


def read_schema_file(file: File) -> tuple[str, Notes]:
    """TOML, or a REDCap data dictionary."""
    if file.size > MAX_SCHEMA_BYTES:
        raise Refused(f"A schema file can be {MAX_SCHEMA_BYTES // MEGABYTE} MB at most.")
    if file.suffix in TABLES:
        return schema_from_dictionary(file)
    content = read_whole(file.stream)
    try:
        return tidy(decode(content)) + "\n", ()
    except Refused:
        # The usual remedy is to name an encoding, which a schema has no way to do.
        raise Refused("This is not a schema file, which is TOML text saved as UTF-8.") from None


def describe(*, actor: Actor, study: Study, stamp: str, title: str, guidance: str) -> None:
    _edit(actor, study, stamp, lambda text: drafts.describe(text, title=title, guidance=guidance))


def save_field(
    *, actor: Actor, study: Study, stamp: str, key: str | None, edit: fields.FieldEdit
) -> Notes:
    """Change a field, or with no key add one. The notes say what had to be dropped."""
    return _edit(actor, study, stamp, lambda text: fields.save_field(text, key, edit))


def add_from_library(*, actor: Actor, study: Study, stamp: str, key: str) -> Notes:
    return _edit(actor, study, stamp, lambda text: library.add_entry(text, key))


def remove_field(*, actor: Actor, study: Study, stamp: str, key: str) -> Notes:
    return _edit(actor, study, stamp, lambda text: fields.remove_field(text, key))


def move_field(
    *, actor: Actor, study: Study, stamp: str, key: str, up: bool, with_group: bool = False
) -> None:
    _edit(
        actor, study, stamp, lambda text: fields.move_field(text, key, up=up, with_group=with_group)
    )


def save_variant(
    *, actor: Actor, study: Study, stamp: str, key: str | None, variant: Variant
) -> None:
    """Change a prompt variant, or with no key add one."""
    _edit(actor, study, stamp, lambda text: drafts.save_variant(text, key, variant))


def remove_variant(*, actor: Actor, study: Study, stamp: str, key: str) -> None:
    _edit(actor, study, stamp, lambda text: drafts.remove_variant(text, key))


@transaction.atomic
def discard_draft(*, actor: Actor, study: Study, stamp: str) -> None:
    _open_draft(actor, study, stamp).delete()
    record(actor, "schema.discard_draft", study.pk)


@transaction.atomic
def publish_draft(*, actor: Actor, study: Study, stamp: str) -> SchemaVersion:
    draft = _open_draft(actor, study, stamp)
    if not read(draft).fields:
        raise Refused("The draft has no fields yet. Add one, then publish it.")
    if draft.source == study.schema_version.source:
        raise Refused("The draft is the same as the published schema. Change it or discard it.")
    version = publish_schema(actor=actor, study=study, source=draft.source)
    draft.delete()
    return version


@transaction.atomic
def file_terms(*, actor: Actor, study: Study, filings: Mapping[str, str]) -> Filed:
    """Publish a version that differs only by these Charlson terms. An open draft gets them too."""
    require(actor, Permission.MANAGE, study)
    lock(study)
    if not filings:
        raise Refused("Choose where to file at least one term.")
    published = study.schema_version.source
    with explaining():
        edited = terms.file_terms(published, filings)
    if edited.source == published:
        raise Refused(f"The dictionary already has that: {', '.join(filings)}.")
    version = publish_schema(actor=actor, study=study, source=edited.source)
    notes = edited.notes
    if draft := draft_of(study):
        try:
            _save(actor, draft, terms.file_terms(draft.source, filings).source)
            notes += ("The open draft has the same change, and is still unpublished.",)
        except SchemaError as error:
            notes += (f"The open draft was left as it is. {error}",)
    return Filed(version, notes)


@transaction.atomic
def _start(actor: Actor, study: Study, stamp: str, source: str) -> None:
    draft = _as_seen(actor, study, stamp) or SchemaDraft(study=study)
    with explaining():
        drafts.read_draft(source)
    _save(actor, draft, source, "schema.start_draft")


@transaction.atomic
def _edit(actor: Actor, study: Study, stamp: str, change: Callable[[str], Edited]) -> Notes:
    draft = _open_draft(actor, study, stamp)
    with explaining():
        edited = change(draft.source)
    _save(actor, draft, edited.source)
    return edited.notes


def _save(actor: Actor, draft: SchemaDraft, source: str, action: str = "schema.edit_draft") -> None:
    draft.source = source
    draft.revision += 1
    draft.save()
    record(actor, action, draft.study_id, revision=draft.revision)


def _as_seen(actor: Actor, study: Study, stamp: str) -> SchemaDraft | None:
    require(actor, Permission.MANAGE, study)
    lock(study)
    draft = draft_of(study)
    if draft and stamp != stamp_of(draft):
        raise Refused(
            "The draft has changed since you opened this page, so nothing was done. "
            "Look at the draft, then do this again if you still want to."
        )
    return draft


def _open_draft(actor: Actor, study: Study, stamp: str) -> SchemaDraft:
    if draft := _as_seen(actor, study, stamp):
        return draft
    raise Refused(
        "The draft has been published or discarded, so nothing was done. "
        "Start a new draft in another tab, then do this again."
    )


@contextmanager
def explaining() -> Iterator[None]:
    try:
        yield
    except SchemaError as error:
        raise Mistaken(error) from None
