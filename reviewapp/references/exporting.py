"""A reference on its way out of the study. docs/references.md specifies the zip."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record_reading
from reviewapp.files.writing import Table, csv_lines
from reviewapp.references import manifest
from reviewapp.references.answers import refuse_if_withdrawn
from reviewapp.references.digest import seal_of, sha256
from reviewapp.references.identifiers import Doubt, doubts_of
from reviewapp.references.manifest import Line, Manifest, Origin
from reviewapp.references.models import Answer, Reference
from reviewapp.reviews.visibility import require_off_panel

COLUMNS = ["case_id", "field", "value", "status", "reviewed_value", "agree", "disagree", "missing"]
WITHHELD = "[withheld]"


@dataclass(frozen=True)
class Export:
    reference: Reference
    lines: list[Line]

    @property
    def table(self) -> Table:
        def row(line: Line) -> dict[str, str | int | None]:
            named = {"case_id": line.case_id or line.pseudonym, "status": line.status.value}
            return line.model_dump() | named | dict.fromkeys(line.withheld, WITHHELD)

        return Table(COLUMNS, [[each[name] for name in COLUMNS] for each in map(row, self.lines)])

    def zipped(self) -> bytes:
        lines = (line.model_dump_json(exclude_defaults=True) + "\n" for line in self.lines)
        files = {
            manifest.LINES: "".join(lines).encode(),
            manifest.TABLE: "".join(csv_lines(self.table)).encode("utf-8-sig"),
            manifest.SCHEMA: self.reference.schema_version.source.encode(),
        }
        files[manifest.MANIFEST] = self._manifest(files).model_dump_json(indent=2).encode()
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return content.getvalue()

    def _manifest(self, files: dict[str, bytes]) -> Manifest:
        reference = self.reference
        origin = Origin.model_validate(reference.origin)
        return Manifest(
            format=manifest.FORMAT,
            format_version=manifest.FORMAT_VERSION,
            name=reference.name,
            version=reference.version,
            sha256=reference.digest,
            kind=Reference.Kind(reference.kind),
            origin=origin.model_copy(update={"frozen_at": origin.frozen_at or reference.frozen_at}),
            cases=len({line.pseudonym for line in self.lines}),
            answers=len(self.lines),
            withheld=sum(bool(line.withheld) for line in self.lines),
            has_case_ids=any(line.case_id for line in self.lines),
            files={name: sha256(data) for name, data in files.items()},
        )


def doubts_to_decide(*, actor: Actor, reference: Reference) -> list[Doubt]:
    require_off_panel(actor, Permission.READ, reference.study)
    refuse_if_withdrawn(reference)
    doubts = list(doubts_of(reference))
    if doubts:
        cases = [each.answer.case_id for each in doubts]
        record_reading(actor, "case.read", reference.study_id, cases, page="export_reference")
    return doubts


def export_reference(
    *, actor: Actor, reference: Reference, cleared: Collection[str] = (), case_ids: bool = False
) -> Export:
    """Every doubtful text is withheld, unless `cleared` has its doubt's key."""
    doubts = doubts_to_decide(actor=actor, reference=reference)
    withheld: dict[int, set[str]] = defaultdict(set)
    cleared = set(cleared)
    for doubt in doubts:
        if doubt.key not in cleared:
            withheld[doubt.answer.pk].add(doubt.text)
    answers = reference.answers.select_related("case").iterator()
    lines = [_line(each, withheld.get(each.pk, ()), case_ids) for each in answers]
    # Their order in the study follows the case ids, and would give those away.
    lines.sort(key=lambda line: line.case_id or line.pseudonym)
    record_reading(
        actor,
        "reference.export",
        reference.study_id,
        reference.answers.values_list("case", flat=True),
        reference=reference.pk,
        case_ids=case_ids,
        cleared=sum(doubt.key in cleared for doubt in doubts),
    )
    return Export(reference, lines)


def export_key(*, actor: Actor, reference: Reference) -> Table:
    """Which case each pseudonym stands for."""
    require_off_panel(actor, Permission.MANAGE, reference.study)
    cases = reference.answers.values_list("case", flat=True)
    record_reading(actor, "reference.export_key", reference.study_id, cases, reference=reference.pk)
    pairs = reference.answers.order_by("pseudonym").values_list("pseudonym", "case__identifier")
    return Table(["pseudonym", "case_id"], list(pairs.distinct()))


def _line(answer: Answer, withheld: Collection[str], case_ids: bool) -> Line:
    columns = {name: getattr(answer, name) for name in Line.model_fields}
    line = Line(**columns | {"case_id": answer.case.identifier if case_ids else None})
    for column in [each for each in line.salts if getattr(answer, each) in withheld]:
        line.withheld[column] = seal_of(answer, column)
        del line.salts[column]
        setattr(line, column, "")
    return line
