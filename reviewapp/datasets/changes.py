"""What has changed under a dataset since its values were given, and reading those cases again."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Max

from extraction.fields import Field
from extraction.rules.case import CONFLICT
from extraction.schema.lineage import Counterpart, counterparts, definition_of
from extraction.values import Flag
from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.datasets.adopting import adoptions_of
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import current_reports
from reviewapp.datasets.held import Held, Values
from reviewapp.datasets.models import Edit
from reviewapp.datasets.values import edits_in_force, read_dataset
from reviewapp.errors import Refused
from reviewapp.references.models import Reference
from reviewapp.reviews.visibility import require_off_panel
from reviewapp.runs.changed import changed_among, changed_cases
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.operations import read_changed_cases
from reviewapp.studies.models import SchemaVersion, Study

Cases = Collection[int] | None


class Mark(StrEnum):
    """Why a value needs another look."""

    REPORTS = "The case's reports have changed since this was given."
    DEFINITION = "This was given under an earlier definition of the field."


class Marked(NamedTuple):
    case: int
    field: Field
    held: Held
    marks: tuple[Mark, ...]

    @property
    def why(self) -> list[str]:
        return [*self.marks, *(flag.message for flag in _conflicts(self.held))]


class Marker:
    """Tells each value's marks, in a few queries however many it is asked about."""

    def __init__(self, dataset: Dataset, cases: Cases = None) -> None:
        self._dataset, self._cases = dataset, cases
        self._redefined: dict[int, set[str]] = {}
        self._changed: dict[Run | Reference, Collection[int]] = {}
        edits = dataset.edits if cases is None else dataset.edits.filter(case__in=cases)
        self._reports = current_reports(dataset.study, set(edits.values_list("case", flat=True)))

    def __call__(self, case: int, key: str, held: Held) -> tuple[Mark, ...]:
        if (giver := held.giver) is None:
            return ()
        if giver.schema_version_id not in self._redefined:
            redefined = redefined_since(giver.schema_version, self._dataset)
            self._redefined[giver.schema_version_id] = {field.key for field in redefined}
        applies = {
            Mark.REPORTS: self._has_other_reports(case, giver),
            Mark.DEFINITION: key in self._redefined[giver.schema_version_id],
        }
        return tuple(mark for mark in Mark if applies[mark])

    def _has_other_reports(self, case: int, giver: Edit | Reference | Run) -> bool:
        if isinstance(giver, Edit):
            return set(self._reports.get(case, ())) != set(giver.reports)
        if giver not in self._changed:
            self._changed[giver] = self._changed_under(giver)
        return case in self._changed[giver]

    def _changed_under(self, giver: Run | Reference) -> Collection[int]:
        if isinstance(giver, Run):
            run, read = giver, giver.current_cases.filter(status__in=RunCase.FINISHED)
        elif giver.round:
            run, read = giver.round.run, giver.round.run_cases
        else:  # a registry was not made from the reports
            return ()
        return changed_among(
            run, read if self._cases is None else read.filter(case__in=self._cases)
        )


def redefined_since(version: SchemaVersion, dataset: Dataset) -> list[Field]:
    """The dataset's fields that had another definition in that version."""
    then = version.schema
    return [
        counterpart.field
        for key, counterpart in counterparts(then, dataset.schema).items()
        if definition_of(then.by_key[key]) != definition_of(counterpart.field)
        or then.merging.when(then.by_key[key]) != dataset.schema.merging.when(counterpart.field)
    ]


def unchanged_fields(version: SchemaVersion, dataset: Dataset) -> dict[str, Counterpart]:
    redefined = redefined_since(version, dataset)
    renamed = counterparts(version.schema, dataset.schema)
    return {key: now for key, now in renamed.items() if now.field not in redefined}


def redefined_fields(dataset: Dataset) -> Iterator[tuple[Run | Reference, list[Field]]]:
    """The runs and registries that give fields under earlier definitions, with those fields."""
    taken: set[str] = set()
    for share in reversed(dataset.runs):
        given = share.keys_in(dataset.schema) - taken
        taken |= given
        fields = redefined_since(share.source.schema_version, dataset)
        if stale := [field for field in fields if field.key in given]:
            yield share.source, stale
    for adopted in dataset.references:
        given = set() if adopted.source.round_id else adopted.keys_in(dataset.schema)
        fields = redefined_since(adopted.source.schema_version, dataset)
        if stale := [field for field in fields if field.key in given]:
            yield adopted.source, stale


def settled_and_marked(dataset: Dataset) -> list[Marked]:
    """Edited and reviewed values that need another look, until an edit changes or confirms them."""
    cases = {edit.case_id for _, edit, _ in edits_in_force(dataset)}
    rounds = [share.source.round for share in dataset.references if share.source.round]
    for round_ in rounds:
        cases.update(round_.cases.values_list("run_case__case", flat=True))
    values: Values = read_dataset(dataset, cases=cases) if cases else defaultdict(dict)
    marks_of = Marker(dataset, cases)
    last_edits = dict(dataset.study.edits.order_by().values_list("case").annotate(Max("made_at")))
    adopted = [adoption.undone_at or adoption.made_at for adoption in adoptions_of(dataset.study)]

    def was_seen(case: int, held: Held) -> bool:
        """Its author was shown the conflict, since nothing has been changed after it."""
        edit = held.giver
        return isinstance(edit, Edit) and edit.made_at >= max([last_edits[case], *adopted])

    found = [
        Marked(case, field, held, marks)
        for field in dataset.schema.fields
        for case, held in values[field.key].items()
        if isinstance(held.giver, Edit)
        or (isinstance(held.giver, Reference) and held.giver.round_id)
        if (marks := marks_of(case, field.key, held))
        or (_conflicts(held) and not was_seen(case, held))
    ]
    return sorted(found, key=lambda marked: marked.case)


def _conflicts(held: Held) -> list[Flag]:
    return [flag for flag in held.ruling.flags if flag.source == CONFLICT] if held.ruling else []


def cases_to_read_again(dataset: Dataset) -> dict[Run, set[int]]:
    """By adopted run. Not where later runs give all that it did for the case."""
    owed: dict[Run, set[int]] = {}
    for place, share in enumerate(dataset.runs):
        run = share.source
        changed = changed_cases(run)
        still_given = dict.fromkeys(changed, share.keys_in(dataset.schema))
        for later in dataset.runs[place + 1 :] if changed else ():
            replaced = later.keys_in(dataset.schema)
            read = later.source.current_cases.filter(status__in=RunCase.FINISHED)
            for case in still_given.keys() & set(read.values_list("case", flat=True)):
                still_given[case] = still_given[case] - replaced
        if cases := {case for case, given in still_given.items() if given}:
            owed.setdefault(run, set()).update(cases)
    return owed


def read_again(*, actor: Actor, study: Study) -> int:
    """Just the cases whose reports have changed. Their values stand until the new ones are in."""
    require_off_panel(actor, Permission.MANAGE, study)
    owed = cases_to_read_again(Dataset.current(study))
    able = {run: cases for run, cases in owed.items() if run.state != Run.State.CANCELLED}
    if owed and not able:
        raise Refused(
            f"“{next(iter(owed))}” was cancelled, so it cannot read them again. Start a new run, "
            "and adopt it."
        )
    for run, cases in able.items():
        read_changed_cases(actor=actor, run=run, cases=cases)
    return len(set[int]().union(*able.values()))
