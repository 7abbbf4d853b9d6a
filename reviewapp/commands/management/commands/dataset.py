from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record_reading
from reviewapp.commands.arguments import at_least_one, named, version_numbered
from reviewapp.commands.base import ProductCommand
from reviewapp.datasets.adopting import apply_current_rules, rule_sets_of
from reviewapp.datasets.comparing import changes_between, changes_in_shape, table_of
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import undo_edit
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.datasets.history import edits_of, with_fates
from reviewapp.datasets.models import Version
from reviewapp.datasets.rule_costs import certificates_lost_to_rules
from reviewapp.datasets.snapshots import Current, Frozen, Snapshot
from reviewapp.errors import Refused
from reviewapp.exports.contents import dataset_table
from reviewapp.files.writing import Cell, Table
from reviewapp.studies.models import Case, Study

VERSION_COLUMNS = ["version", "sha256", "cases", "fields", "frozen_at", "withdrawn_at", "certified"]
EDIT_COLUMNS = [
    *("case_id", "field", "value", "reason", "author", "made_at", "status"),
    "known_by_landmark",
]


class Command(ProductCommand):
    help = "Freeze a study's dataset, compare its versions, list or undo edits, or apply the rules."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("freeze", help="into the next version, unless nothing has changed")
        actions.add_parser("versions", help="the frozen versions, newest first")
        certificates = actions.add_parser("certificates", help="of each field of a version, or now")
        certificates.add_argument(
            "number", type=at_least_one, nargs="?", metavar="VERSION", help="default: now"
        )
        differences = actions.add_parser("differences", help="between two versions, or one and now")
        differences.add_argument("older", type=at_least_one, metavar="VERSION")
        differences.add_argument(
            "newer", type=at_least_one, nargs="?", metavar="VERSION", help="default: now"
        )
        edits = actions.add_parser("edits", help="every edit, oldest first")
        edits.add_argument("--case", metavar="CASE_ID")
        undo = actions.add_parser("undo_edit", help="take back the last edit of one value")
        undo.add_argument("case", metavar="CASE_ID")
        undo.add_argument("field")
        rules = actions.add_parser("apply_rules", help="those of the study's present schema")
        rules.add_argument("--dry-run", action="store_true", help="only say what it would cost")

    def handle(self, *, action: str, **given: Any) -> None:
        study = named(Study.objects.all(), given["study"])
        match action:
            case "freeze":
                self._freeze(study)
            case "versions":
                self._versions(study.dataset_versions.all())
            case "certificates":
                frozen = given["number"] and Frozen(version_numbered(study, given["number"]))
                certificates = (frozen or Current(Dataset.current(study))).certificates()
                self.say("\n".join(certificates.notes()))
                self.print_table(certificates.table())
            case "differences":
                older = Frozen(version_numbered(study, given["older"]))
                newer = given["newer"] and Frozen(version_numbered(study, given["newer"]))
                self._differences(older, newer or Current(Dataset.current(study)))
            case "edits":
                self._edits(study, given["case"])
            case "undo_edit":
                self._undo(_case(study, given["case"]), given["field"])
            case "apply_rules":
                self._apply_rules(study, dry_run=given["dry_run"])

    def _apply_rules(self, study: Study, *, dry_run: bool) -> None:
        dataset = Dataset.current(study)
        costs = certificates_lost_to_rules(dataset, rule_sets_of(dataset))
        if dry_run:
            self.say(
                "\n".join([*(costs or ["No certificate would be lost."]), "Nothing was changed."])
            )
            return
        for sentence in costs:
            self.say(sentence)
        apply_current_rules(actor=SYSTEM, study=study)
        self.say(f"The dataset now follows the rules of {study.schema_version}.")

    def _freeze(self, study: Study) -> None:
        version, is_new = freeze_dataset(actor=SYSTEM, study=study)
        if not is_new:
            self.say(f"Nothing has changed since version {version.number}.")
        frozen = Frozen(version)
        self.say("\n".join(frozen.notes() + frozen.certificates().notes()))
        self._versions(study.dataset_versions.filter(pk=version.pk))

    def _versions(self, versions: QuerySet[Version]) -> None:
        rows: Iterator[list[Cell]] = (
            [
                *(version.number, version.digest, version.case_count, len(version.field_keys)),
                version.frozen_at.isoformat(timespec="seconds"),
                version.withdrawn_at.isoformat(timespec="seconds") if version.withdrawn_at else "",
                len(Frozen(version).certificates().certified),
            ]
            for version in versions.order_by("-number")
        )
        self.print_table(Table(VERSION_COLUMNS, rows))

    def _differences(self, older: Snapshot, newer: Snapshot) -> None:
        record_reading(SYSTEM, "dataset.compare", older.dataset.study.pk, older.ids | newer.ids)
        for sentence in changes_in_shape(older, newer):
            self.say(sentence)
        self.print_table(table_of(changes_between(older, newer)))

    def _edits(self, study: Study, case_id: str | None) -> None:
        edits = edits_of(study)
        edits = edits if case_id is None else edits.filter(case=_case(study, case_id))
        record_reading(SYSTEM, "edits.export", study.pk, edits.values_list("case", flat=True))
        rows = (
            [
                *(edit.case.identifier, key, content.answer, edit.reason),
                str(edit.author or SYSTEM.get_username()),
                *(edit.made_at.isoformat(timespec="seconds"), fate.value),
                {True: "yes", False: "no", None: ""}[edit.known_by_landmark],
            ]
            for edit, key, content, fate in with_fates(Dataset.current(study), edits.iterator(2000))
        )
        self.print_table(Table(EDIT_COLUMNS, rows))

    def _undo(self, case: Case, key: str) -> None:
        undo_edit(actor=SYSTEM, case=case, key=key, stamp=None)
        self.say("The edit is undone. These are the case's values now, without their risks.")
        record_reading(SYSTEM, "dataset.export", case.study_id, [case.pk])
        records = Current(Dataset.current(case.study)).records({case.pk: case.identifier})
        self.print_table(dataset_table(records))  # a risk would take reading every case


def _case(study: Study, identifier: str) -> Case:
    if case := study.cases.filter(identifier=identifier).first():
        return case
    raise Refused("The study has no case with that id.")
