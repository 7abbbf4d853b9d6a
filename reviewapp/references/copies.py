"""A reference that was exported, here or by another installation, on its way in."""

import zipfile
from dataclasses import dataclass

from pydantic import ValidationError

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.errors import Refused
from reviewapp.files.content import ZIP_ERRORS, open_zip
from reviewapp.files.rows import Changes
from reviewapp.files.sources import File
from reviewapp.names import free_name
from reviewapp.references import manifest
from reviewapp.references.digest import digest_of, sha256
from reviewapp.references.extracts import ReferenceImport
from reviewapp.references.manifest import Format, Line, Manifest
from reviewapp.references.models import Answer, Reference, distrust_of
from reviewapp.references.versions import in_order, name_set, store
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.studies.cases import ensure_cases
from reviewapp.studies.long_writes import (
    begin_writing,
    long_write,
    publish,
)
from reviewapp.studies.models import Study
from reviewapp.studies.operations import check_schema

NOT_AN_EXPORT = "That zip is not a reference as ChartQuorum exports it, or it is damaged."
CHANGED = "That export has been changed since it was made. Ask for the original."


@dataclass(frozen=True)
class Copy:
    manifest: Manifest
    schema_source: str
    lines: list[Line]

    @property
    def caution(self) -> str:
        return distrust_of(self.manifest.name) if self.manifest.origin.cannot_be_trusted else ""


def read_copy(file: File) -> Copy:
    """Only if it is whole, and its answers give the hash that it claims."""
    try:
        copy = _unpack(open_zip(file.stream))
    except (*ZIP_ERRORS, KeyError, ValidationError, UnicodeError):
        raise Refused(NOT_AN_EXPORT) from None
    lines, fields = copy.lines, check_schema(copy.schema_source).by_key
    names = {(line.pseudonym, line.case_id or line.pseudonym) for line in lines}
    is_sound = (
        0 < len(lines) == len({(line.pseudonym, line.field) for line in lines})
        and len(names) == len(dict(names)) == len({name for _, name in names})
        and all(line.field in fields for line in lines)
        # The hash covers a withheld text's seal, and so nothing that is put in its place.
        and not any(getattr(line, column) for line in lines for column in line.withheld)
    )
    digest = digest_of(copy.manifest.kind, copy.schema_source, map(_answer, lines))
    if not is_sound or digest != copy.manifest.sha256:
        raise Refused(CHANGED)
    return copy


@long_write
def import_copy(*, actor: Actor, study: Study, copy: Copy, name: str = "") -> ReferenceImport:
    """It keeps its version and hash, and its name unless another is given."""
    require_off_panel(actor, Permission.MANAGE, study)
    shadow = begin_writing(study)
    said = copy.manifest
    same = study.references.filter(digest=said.sha256)
    if name:
        same = same.filter(name=" ".join(name.split()))
    if whole := next((here for here in same if not _adds_text(copy, here)), None):
        return ReferenceImport(whole, False, [], Changes(0, len(copy.lines), 0))
    if same:  # and a version never changes
        name = free_name(f"{name or said.name}, with more text", among=study.references.all())
    # A schema that the study has not published gets no number, so new runs do not use it.
    schemas = study.schema_versions.filter(source=copy.schema_source)
    version = schemas.first() or shadow.schema_versions.create(source=copy.schema_source)
    reference = Reference(
        study=study,
        version=said.version,
        digest=said.sha256,
        kind=said.kind,
        schema_version=version,
        is_copy=True,
        origin=said.origin.model_dump(mode="json"),
    )
    if taken := name_set(reference, name or said.name).filter(version=said.version).first():
        raise Refused(f"“{taken}” is here already, with other answers. Choose another name.")

    own = Answer.objects.filter(reference__study=study).order_by()
    key = dict(own.values_list("pseudonym", "case__identifier").distinct())
    ids = [line.case_id or key.get(line.pseudonym, line.pseudonym) for line in copy.lines]
    cases, answers = ensure_cases(study, ids), list(map(_answer, copy.lines))
    for answer, case_id in zip(answers, ids, strict=True):
        answer.case_id = cases[case_id]
    publish(version, store(reference, in_order(version.schema, answers, cases)))
    record(actor, "reference.import", study.pk, reference=reference.pk, digest=reference.digest)
    return ReferenceImport(reference, True, [], Changes(len(answers), 0, 0))


def _adds_text(copy: Copy, here: Reference) -> bool:
    """Whether it has a text that was withheld when the same version came before."""
    given = {(line.pseudonym, line.field): line.salts for line in copy.lines}
    lacking = here.answers.exclude(withheld={}).values_list("pseudonym", "field", "withheld")
    return any(given[pseudonym, field].keys() & withheld for pseudonym, field, withheld in lacking)


def _unpack(archive: zipfile.ZipFile) -> Copy:
    # Someone may have unpacked it, and zipped the folder.
    paths = {name.rpartition("/")[2]: name for name in archive.namelist()}
    written = archive.read(paths[manifest.MANIFEST])
    form = Format.model_validate_json(written)
    if form.format != manifest.FORMAT:
        raise Refused(NOT_AN_EXPORT)
    if form.format_version > manifest.FORMAT_VERSION:
        raise Refused("A newer release of ChartQuorum made that export. Update this one first.")
    said = Manifest.model_validate_json(written)
    files = {name: archive.read(paths[name]) for name in (manifest.LINES, manifest.SCHEMA)}
    if any(sha256(data) != said.files[name] for name, data in files.items()):
        raise Refused(CHANGED)
    lines = list(map(Line.model_validate_json, files[manifest.LINES].splitlines()))
    return Copy(said, files[manifest.SCHEMA].decode(), lines)


def _answer(line: Line) -> Answer:
    return Answer(**line.model_dump(mode="json", exclude={"case_id"}))
