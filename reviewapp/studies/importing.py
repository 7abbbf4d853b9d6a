"""Importing reports. It can be repeated: what is already there is left alone."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from uuid import uuid4

from django.db.models import QuerySet
from django.utils import timezone

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.bulk import listed
from reviewapp.errors import Refused
from reviewapp.files.dates import DateOrder
from reviewapp.files.report_kinds import UNKNOWN_KIND
from reviewapp.files.rows import Row, SetAside
from reviewapp.studies.cases import FEW_ROWS, at_least, ensure_cases, redate_on_publishing
from reviewapp.studies.decisions import Decision, check_answers, decide
from reviewapp.studies.incoming import index_dates_of, read_id, read_incoming, read_kind
from reviewapp.studies.long_writes import (
    begin_writing,
    create_in_batches,
    long_write,
    publish,
    shadow_of,
)
from reviewapp.studies.matching import Choice, Incoming, Matching, Stored, match
from reviewapp.studies.models import Intake, Report, Study, of_study
from reviewapp.studies.permissions import require


class NewIndexDate(NamedTuple):
    case_id: str
    old: datetime.date | None
    new: datetime.date


@dataclass(frozen=True)
class ReportImport:
    """A row that waits for an answer is in none of the counts."""

    new: int
    unchanged: int
    changed: int
    set_aside: list[SetAside]
    rows: list[Incoming]
    decisions: list[Decision]
    index_dates: list[NewIndexDate]

    @property
    def by_ocr(self) -> int:
        return sum(row.is_ocr for row in self.rows)

    @property
    def questions(self) -> list[Decision]:
        return [decision for decision in self.decisions if not decision.choice]


class Unsure(Refused):
    def __init__(self, found: ReportImport) -> None:
        self.found = found
        first, *others = found.questions
        more = f" So do {len(others):,} more." * bool(others)
        super().__init__(
            f"Nothing was imported, because {first.row.place} (case {first.row.case_id}) needs "
            f"an answer.{more} {first.why}"
        )


@long_write
def import_reports(
    *,
    actor: Actor,
    study: Study,
    rows: Iterable[Row],
    date_order: DateOrder | None = None,
    answers: Mapping[str, str] | None = None,
    if_unsure: str = "",
    dry_run: bool = False,
) -> ReportImport:
    """It goes over the rows several times, so give it a list or a spool.

    `answers` and `if_unsure` are as `decide` takes them. A question that they leave refuses it all.
    """
    require(actor, Permission.MANAGE, study)
    incoming, set_aside = read_incoming(study, rows, date_order)
    check_answers(answers or {}, incoming)
    index_dates = index_dates_of(incoming)

    if not dry_run:
        begin_writing(study)
    stored = _stored(study, incoming)
    found = match(incoming, stored)
    decisions = decide(found.matches, rows, answers or {}, if_unsure)
    result = _tally(incoming, found, decisions, _new_index_dates(study, index_dates), set_aside)
    if dry_run:
        return result
    if result.questions:
        raise Unsure(result)
    _store(study, rows, dict(_versions(found, decisions, stored)), index_dates, result)
    record(actor, "reports.import", study.pk, new=result.new, changed=result.changed)
    return result


def _store(
    study: Study,
    rows: Iterable[Row],
    added: Mapping[int, "_Version"],
    index_dates: Mapping[str, datetime.date],
    result: ReportImport,
) -> None:
    named = (version.row.case_id for version in added.values())
    cases = ensure_cases(study, named, index_date=index_dates)
    intake = shadow_of(study).intakes.create()
    reports = (
        added[position].report(intake, cases, row["text"])
        for position, row in enumerate(rows if added else ())
        if position in added
    )
    create_in_batches(Report, reports)
    redated = ((change.case_id, change.new) for change in result.index_dates)
    redate_on_publishing(study, "index_date", redated)
    replaced, moved = (_retiring(result.decisions, is_moved=each) for each in (False, True))
    publish(intake)
    replaced.update(is_current=False)
    moved.update(is_current=False, withdrawn_at=timezone.now())


def _stored(study: Study, incoming: list[Incoming]) -> list[Stored]:
    """Every version of at least the reports that are of the rows' cases, or have their texts."""
    reports = Report.objects.filter(case__study=study)
    if len(incoming) <= FEW_ROWS:
        cases = at_least(study, {row.case_id for row in incoming})
        # With an OR of the two, PostgreSQL would go through all the reports.
        every = Report.objects.order_by().values("lineage")
        same_text = every.filter(digest__in={row.digest for row in incoming})
        lineages = every.filter(case__in=cases).union(same_text)
        reports = Report.objects.filter(of_study(study.pk), lineage__in=lineages)
    columns = reports.order_by("pk").values_list("pk", "case__identifier", *Stored._fields[2:])
    return [
        Stored(pk, case_id, read_kind(kind), date, read_id(label), *rest)
        for pk, case_id, kind, date, label, *rest in columns.iterator()
    ]


def _tally(
    incoming: list[Incoming],
    found: Matching,
    decisions: list[Decision],
    index_dates: list[NewIndexDate],
    set_aside: list[SetAside],
) -> ReportImport:
    chosen: dict[Choice | None, list[Incoming]] = {choice: [] for choice in (*Choice, None)}
    for decision in decisions:
        chosen[decision.choice].append(decision.row)
    new, replacing = found.new + chosen[Choice.ADD], chosen[Choice.REPLACE]
    # A case's new index date makes a change of one of its rows, if none is one already.
    redated = {change.case_id for change in index_dates} & {row.case_id for row in found.unchanged}
    redated -= {row.case_id for row in replacing}
    left_out = found.overruled + [(row, "you chose to leave it out") for row in chosen[Choice.SKIP]]
    return ReportImport(
        new=len(new),
        unchanged=len(found.unchanged) - len(redated),
        changed=len(replacing) + len(redated),
        set_aside=set_aside + [SetAside(row.place, row.case_id, why) for row, why in left_out],
        rows=incoming,
        decisions=decisions,
        index_dates=index_dates,
    )


class _Version(NamedTuple):
    row: Incoming
    replaced: Stored | None
    number: int

    def report(self, intake: Intake, cases: Mapping[str, int], text: str) -> Report:
        """What the row leaves blank stays as it was."""
        row, old = self.row, self.replaced or self.row
        return Report(
            case_id=cases[row.case_id],
            kind=row.kind or old.kind or UNKNOWN_KIND,
            date=row.date or old.date,
            label=row.label if row.has_id else old.label or row.label,
            text=text,
            digest=row.digest,
            is_ocr=row.is_ocr,
            lineage=self.replaced.lineage if self.replaced else uuid4(),
            version=self.number,
            intake_id=intake.pk,
        )


def _versions(
    found: Matching, decisions: list[Decision], stored: list[Stored]
) -> Iterator[tuple[int, _Version]]:
    """Those to add, by the position of their rows."""
    latest = {old.lineage: old.version for old in sorted(stored, key=lambda old: old.version)}
    for row in found.new:
        yield row.position, _Version(row, None, 1)
    for decision in decisions:
        if decision.choice is not Choice.SKIP:
            row, old = decision.row, decision.replaced
            yield row.position, _Version(row, old, latest[old.lineage] + 1 if old else 1)


def _retiring(decisions: list[Decision], *, is_moved: bool) -> QuerySet[Report]:
    """A report that is replaced from another case is withdrawn from its own, as in any move."""
    keys = [
        old.pk
        for decision in decisions
        if (old := decision.replaced) and (old.case_id != decision.row.case_id) == is_moved
    ]
    return Report._base_manager.filter(pk__in=listed(keys) if keys else [])


def _new_index_dates(study: Study, dates: Mapping[str, datetime.date]) -> list[NewIndexDate]:
    stored = (
        at_least(study, list(dates)).order_by("identifier").values_list("identifier", "index_date")
    )
    return [
        NewIndexDate(case_id, old, dates[case_id])
        for case_id, old in (stored if dates else ())
        if dates.get(case_id, old) != old
    ]
