"""A reference on its way out of the study. docs/references.md specifies the zip."""

import io
import zipfile
from collections.abc import Collection
from dataclasses import dataclass

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record_reading
from reviewapp.files.writing import Table, csv_lines
from reviewapp.references import manifest
from reviewapp.references.digest import seal_of, sha256
from reviewapp.references.manifest import Line, Manifest, Origin
from reviewapp.references.models import Answer, Reference, distrust_of
from reviewapp.references.releases import free_texts
from reviewapp.reviews.visibility import require_off_panel

COLUMNS = ["case_id", "field", "value", "status", "reviewed_value", "agree", "disagree", "missing"]
WITHHELD = "[withheld]"
_WHAT_IS_PLANTED = (
    "Wrong values were shown among the real ones, to see whether the reviewers would notice. "
    "None of them is in these answers. Have the answers checked before you rely on them."
)


@dataclass(frozen=True)
class Export:
    reference: Reference
    lines: list[Line]

    @property
    def withheld(self) -> int:
        return sum(bool(line.withheld) for line in self.lines)

    @property
    def table(self) -> Table:
        def row(line: Line) -> dict[str, str | int | None]:
            named = {"case_id": line.case_id or line.pseudonym, "status": line.status.value}
            return line.model_dump() | named | dict.fromkeys(line.withheld, WITHHELD)

        return Table(COLUMNS, [[cells[name] for name in COLUMNS] for cells in map(row, self.lines)])

    def zipped(self) -> bytes:
        lines = (line.model_dump_json(exclude_defaults=True) + "\n" for line in self.lines)
        files = {
            manifest.LINES: "".join(lines).encode(),
            manifest.TABLE: "".join(csv_lines(self.table)).encode("utf-8-sig"),
            manifest.SCHEMA: self.reference.schema_version.source.encode(),
        }
        if self.reference.cannot_be_trusted:
            warning = f"{distrust_of(self.reference.name)}\n\n{_WHAT_IS_PLANTED}\n"
            files = {manifest.WARNING: warning.encode("utf-8-sig")} | files
        files[manifest.MANIFEST] = self._manifest(files).model_dump_json(indent=2).encode()
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return content.getvalue()

    def _manifest(self, files: dict[str, bytes]) -> Manifest:
        reference = self.reference
        origin = Origin.model_validate(reference.origin)
        origin.frozen_at = origin.frozen_at or reference.frozen_at
        origin.cannot_be_trusted = reference.cannot_be_trusted
        return Manifest(
            format=manifest.FORMAT,
            format_version=manifest.FORMAT_VERSION,
            name=reference.name,
            version=reference.version,
            sha256=reference.digest,
            kind=Reference.Kind(reference.kind),
            origin=origin,
            cases=len({line.pseudonym for line in self.lines}),
            answers=len(self.lines),
            withheld=self.withheld,
            has_case_ids=any(line.case_id for line in self.lines),
            files={name: sha256(data) for name, data in files.items()},
        )


def export_reference(
    *, actor: Actor, reference: Reference, case_ids: bool = False, unreleased: bool = False
) -> Export:
    """Free text that nobody has released is withheld, unless a coordinator asks for that too."""
    require_off_panel(actor, Permission.MANAGE if unreleased else Permission.READ, reference.study)
    texts = free_texts(actor=actor, reference=reference)
    going = [text for text in texts if text.is_released or unreleased]
    seals = {use.seal for text in going for use in text.uses}
    answers = reference.answers.select_related("case").iterator()
    lines = [_line(answer, seals, case_ids) for answer in answers]
    # Their order in the study follows the case ids, and would give those away.
    lines.sort(key=lambda line: line.case_id or line.pseudonym)
    record_reading(
        actor,
        "reference.export",
        reference.study_id,
        reference.answers.values_list("case", flat=True),
        reference=reference.pk,
        case_ids=case_ids,
        cleared=len(going),
        unreleased=unreleased,
    )
    return Export(reference, lines)


def export_key(*, actor: Actor, reference: Reference) -> Table:
    """Which case each pseudonym stands for."""
    require_off_panel(actor, Permission.MANAGE, reference.study)
    cases = reference.answers.values_list("case", flat=True)
    record_reading(actor, "reference.export_key", reference.study_id, cases, reference=reference.pk)
    pairs = reference.answers.order_by("pseudonym").values_list("pseudonym", "case__identifier")
    return Table(["pseudonym", "case_id"], list(pairs.distinct()))


def _line(answer: Answer, released: Collection[str], case_ids: bool) -> Line:
    columns = {name: getattr(answer, name) for name in Line.model_fields}
    line = Line(**columns | {"case_id": answer.case.identifier if case_ids else None})
    for column in list(line.salts):
        if (seal := seal_of(answer, column)) not in released:
            line.withheld[column] = seal
            del line.salts[column]
            setattr(line, column, "")
    return line
