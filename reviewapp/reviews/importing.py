"""Verdicts that were collected elsewhere, on forms or in REDCap. They make a closed round."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils import timezone

from extraction.schema import Schema
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.files.rows import Changes, Row, RowProblem, SetAside, nothing_usable, read_each
from reviewapp.names import NAME_LENGTH, new_name
from reviewapp.reviews.items import create_items
from reviewapp.reviews.models import Assignment, Item, Round, SampledCase, Verdict
from reviewapp.reviews.tallies import tally
from reviewapp.runs.adoption import adopt_if_due
from reviewapp.runs.importing import imported_run, note_value, require_same, store_written
from reviewapp.runs.models import Run
from reviewapp.studies.long_writes import (
    begin_writing,
    create_in_batches,
    in_batches,
    long_write,
    publish,
)
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import require

_WORDS = {
    **dict.fromkeys(["agree", "agreed", "yes", "y", "true"], True),
    **dict.fromkeys(["disagree", "disagreed", "no", "n", "false"], False),
    **dict.fromkeys(["", "na", "n/a", "nan", "null", "-"], None),
}


@dataclass(frozen=True)
class VerdictImport:
    round: Round
    given: int
    blank: int
    set_aside: list[SetAside]
    changes: Changes


class _Collected:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.written: dict[str, dict[str, str]] = {}
        self.names: dict[str, str] = {}
        # By reviewer, case id and field key.
        self.verdicts: dict[str, dict[str, dict[str, bool | None]]] = {}

    def add(self, row: Row) -> None:
        word, name = row["verdict"].casefold(), " ".join(row["reviewer"].split())
        if word not in _WORDS:
            raise RowProblem(f"“{row['verdict'][:40]}” is not Agree, Disagree or blank")
        if not 0 < len(name) <= NAME_LENGTH:
            raise RowProblem(f"it needs a reviewer's name of up to {NAME_LENGTH} characters")
        field = note_value(self.written, self.schema, row)
        # "Dr A" and "dr a" must not get a vote each.
        name = self.names.setdefault(name.casefold(), name)
        verdicts = self.verdicts.setdefault(name, {}).setdefault(row["case_id"], {})
        if verdicts.setdefault(field.key, _WORDS[word]) != _WORDS[word]:
            raise RowProblem(f"an earlier row has another verdict of {name} on this value")


@long_write
def import_verdicts(*, actor: Actor, study: Study, name: str, rows: Iterable[Row]) -> VerdictImport:
    require(actor, Permission.MANAGE, study)
    shadow = begin_writing(study)
    collected = _Collected(study.schema_version.schema)
    _, set_aside = read_each(rows, collected.add)
    if not collected.verdicts:
        raise nothing_usable(set_aside)

    given = {
        (reviewer, case_id, key): (collected.written[case_id][key], agrees)
        for reviewer, cases in collected.verdicts.items()
        for case_id, verdicts in cases.items()
        for key, agrees in verdicts.items()
        if agrees is not None
    }
    imported = study.rounds.filter(run__source=Run.Source.IMPORT, seats__reviewer=None)
    if earlier := imported.filter(name=" ".join(name.split())).first():
        stored = Verdict.objects.filter(item__case__round=earlier)
        require_same(earlier, _comparable(stored.exclude(agrees=None)), given)
        blank = stored.count() - len(given)
        return VerdictImport(earlier, len(given), blank, set_aside, Changes(0, len(given), 0))

    name = new_name(name, among=study.rounds.all())
    # No rules are applied: the verdicts are on the values as the reviewers saw them.
    run = imported_run(study, f"Values of {name}"[:NAME_LENGTH], collected.written)
    run.save()
    store_written(study, run, collected.written)
    round_ = shadow.rounds.create(name=name, run=run)
    verdicts = _store(round_, collected)
    tally(round_)
    round_.closed_at = timezone.now()
    publish(run, round_)
    adopt_if_due(run)

    blank = sum(verdict.agrees is None for verdict in verdicts)
    record(actor, "verdicts.import", study.pk, round=round_.pk, verdicts=len(verdicts))
    return VerdictImport(round_, len(given), blank, set_aside, Changes(len(given), 0, 0))


def _comparable(verdicts: QuerySet[Verdict]) -> dict[tuple[object, ...], tuple[object, ...]]:
    rows = verdicts.values_list(
        "assignment__seat__name",
        "item__value__run_case__case__identifier",
        "item__value__field",
        "item__value__written",
        "agrees",
    )
    return {row[:3]: row[3:] for row in rows}


def _store(round_: Round, collected: _Collected) -> list[Verdict]:
    cases = {
        run_case.case.identifier: SampledCase(round=round_, run_case=run_case)
        for run_case in round_.run.cases.select_related("case").order_by("pk")
    }
    in_batches(cases.values(), SampledCase.objects.bulk_create)
    create_items(round_)
    items = defaultdict(list)
    stored = Item.objects.filter(case__round=round_).order_by("pk")
    for item, case, key in stored.values_list("pk", "case", "value__field"):
        items[case].append((item, key))
    verdicts, now = [], timezone.now()
    for reviewer, given in collected.verdicts.items():
        seat = round_.seats.create(name=reviewer)
        assignments = [
            Assignment(seat=seat, case=cases[case_id], position=place, submitted_at=now)
            for place, case_id in enumerate(given, start=1)
        ]
        in_batches(assignments, Assignment.objects.bulk_create)
        verdicts += [
            Verdict(assignment=assignment, item_id=item, agrees=by_field.get(key))
            for assignment, by_field in zip(assignments, given.values(), strict=True)
            for item, key in items[assignment.case_id]
        ]
    create_in_batches(Verdict, verdicts)
    return verdicts
