"""Extracting a case, or a batch. It is safe to deliver twice, and to kill at any moment."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from extraction import values as extracted
from extraction.cancelling import Cancellation
from extraction.llm.memory import Memory
from extraction.llm.pipeline import ask_model, count_answers, trial
from extraction.llm.plan import Plan
from extraction.llm.second_opinion import with_second_opinion
from extraction.llm.server import History, Server
from extraction.patterns.reader import read_case
from extraction.resolve.signs import with_signs
from extraction.servers.calls import Call, Cause
from extraction.servers.errors import Busy, Dropped, ModelMissing, ModelUnusable, Unreachable
from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record
from reviewapp.jobs.claims import Claim
from reviewapp.jobs.kinds import JobKind, Line
from reviewapp.jobs.turns import at_database, away_from_database
from reviewapp.runs import capacity
from reviewapp.runs.batches import CaseReports, Reading, batch_size, read_batch
from reviewapp.runs.calls import calls_of, recorder
from reviewapp.runs.follow_up import as_read, follow_ups_of
from reviewapp.runs.models import FollowUp, Memo, Run, RunCase
from reviewapp.runs.queue import cases_in_line, lines_of_runs
from reviewapp.runs.results import store_rows
from reviewapp.runs.reuse import memories, origins
from reviewapp.runs.rows import CaseRows, rows_of
from reviewapp.runs.rules import rules_of
from reviewapp.runs.selection import reports_read
from reviewapp.runs.servers import server_at

Values = dict[str, extracted.Value]
Connect = Callable[[str, Cancellation], Server]

# Cases that are checked side by side only starve the threads that keep the servers busy.
_checking = threading.Lock()
# A lock of its own, since a case that waits for it holds a slot.
_reading_first = threading.Lock()


@dataclass
class CaseJobs(JobKind[RunCase]):
    only: Run | None = None
    connect: Connect = server_at  # the example study has a simulated one

    name = "case"
    rows = RunCase.objects.select_related("run__schema_version", "run__rules__schema_version")
    owed = Q(status=RunCase.Status.WAITING)
    # A case is under way for long, so it is often a bystander when something else kills a worker.
    max_attempts = 10

    def most_at_once(self) -> int:
        return capacity.most_slots()

    def lines(self, in_slots: Sequence[RunCase]) -> Iterable[Line]:
        return lines_of_runs(in_slots, self.only)

    def do(self, job: RunCase, claim: Claim) -> None:
        try:
            if job.run.source == Run.Source.PATTERNS:
                _read_with_patterns(claim, job)
            else:
                _read_with_model(claim, job, self.connect)
        except Unreachable as error:
            claim.postpone()
            _if_active(job).update(problem=str(error))
        except ModelUnusable as error:
            with transaction.atomic():
                claim.release()
                _if_active(job).update(state=Run.State.PAUSED, problem=str(error))
                record(SYSTEM, "run.stop", job.run.study_id, run=job.run_id)

    def fail(self, job: RunCase, claim: Claim, problem: str) -> None:
        failure = extracted.Value(extracted.FAILED, detail=problem)
        rows = rows_of(dict.fromkeys(job.run.field_keys, failure), rules_of(job.run))
        _finish(claim, job, {job.pk: rows})


def _read_with_patterns(claim: Claim, first: RunCase) -> None:
    run, stored = first.run, reports_read([first.pk])
    size = batch_size(len(run.field_keys), sum(len(report.text) for report in stored[first.pk]))
    cases = {first.pk: first.case_id}
    if size > 1 and first.attempts == 1:
        others = claim.take_along(cases_in_line(run.pk), most=size - 1)
        cases.update(RunCase.objects.filter(pk__in=others).order_by("pk").values_list("pk", "case"))
        stored |= reports_read(others)
    follow_ups = follow_ups_of(run, cases, stored)
    batch = [
        CaseReports(as_read(stored[pk], follow_ups.get(pk)), [one.pk for one in stored[pk]])
        for pk in cases
    ]
    reading = Reading(run.schema_version.schema, run.field_keys, rules_of(run))
    with away_from_database():
        read = read_batch(reading, batch, claim.lost)
    _finish(claim, first, dict(zip(cases, read, strict=False)), follow_ups)


def _read_with_model(claim: Claim, run_case: RunCase, connect: Connect) -> None:
    run, pk, case = run_case.run, run_case.pk, run_case.case_id
    schema, stored, rules = run.schema_version.schema, reports_read([pk]), rules_of(run)
    follow_ups = follow_ups_of(run, {pk: case}, stored)
    reports, memory = as_read(stored[pk], follow_ups.get(pk)), memories(run, [case])[case]
    with away_from_database(), _reading_first:
        opinions = read_case(schema, reports, claim.lost)
    answers = _ask_model(claim, run_case, reports, opinions, memory, connect)
    if answers is None:
        claim.release()
        return
    claim.vacate_slot()
    with away_from_database(), _checking:
        answers = with_second_opinion(schema, opinions, answers)
        values = with_signs(schema, reports, {key: answers[key] for key in run.field_keys})
        rows = rows_of(values, rules, [report.pk for report in stored[pk]])
        with at_database():
            _finish(claim, run_case, {pk: rows}, follow_ups, memory)


@transaction.atomic
def _finish(
    claim: Claim,
    first: RunCase,
    cases: Mapping[int, CaseRows],
    follow_ups: Mapping[int, FollowUp] = {},
    memory: Memory | None = None,
) -> None:
    """Store the claimed case, and those of the others that were not erased or taken meanwhile."""
    run, now = first.run, timezone.now()
    claim.release(status=_status(cases[first.pk]), finished_at=now)
    kept = [first.pk]
    for status in RunCase.FINISHED:
        others = [pk for pk, rows in cases.items() if pk != first.pk and _status(rows) == status]
        kept += claim.release_along(others, status=status, finished_at=now)
    later_tries = RunCase.objects.filter(pk__in=kept, is_current=False)
    if retries := dict(later_tries.values_list("pk", "case")):
        run.current_cases.filter(case__in=retries.values()).update(is_current=False)
        RunCase.objects.filter(pk__in=retries).update(is_current=True)
    FollowUp.objects.bulk_create(follow_ups[pk] for pk in kept if pk in follow_ups)
    if memory and memory.new:
        Memo.objects.create(run_case=first, answers=memory.new)
    store_rows(run, {pk: cases[pk] for pk in sorted(kept)}, origins(run, memory) if memory else {})
    _if_active(first).exclude(problem="").update(problem="")


def _status(rows: CaseRows) -> RunCase.Status:
    return RunCase.Status.FAILED if rows.has_failure else RunCase.Status.DONE


def _if_active(run_case: RunCase) -> QuerySet[Run]:
    return Run.objects.filter(pk=run_case.run_id, state=Run.State.ACTIVE)


def _ask_model(
    claim: Claim,
    run_case: RunCase,
    reports: list[extracted.Report],
    opinions: Values,
    memory: Memory,
    connect: Connect,
) -> Values | None:
    """None if the case should wait for another turn."""
    run, host = run_case.run, capacity.host_of(run_case.slot)
    plan, schema = Plan.model_validate(run.plan), run.schema_version.schema
    server = connect(host, claim.lost)
    earlier, store = list(calls_of(run, run_case.case_id)), recorder(run_case)
    made: list[Call] = []

    def keep(call: Call) -> None:
        made.append(call)
        with at_database():
            store(call)

    limit = None
    try:
        limit = capacity.capacity_at(host, run.model, server)
        if not run.passed_trial and count_answers(plan, schema, reports, memory)[1]:
            with away_from_database():
                trial(plan, schema, server)
            Run.objects.filter(pk=run.pk).update(passed_trial=True)
        with away_from_database():
            history = History(earlier, keep)
            answers = ask_model(plan, schema, reports, opinions, server, history, memory)
    except ModelMissing:
        if capacity.note_missing(host, run.model):
            return None
        raise
    except (Busy, Dropped):
        if limit:
            capacity.back_off(limit)
        raise
    if limit and _shows_overload(made):
        capacity.back_off(limit)
        # The crowd may have been the cause, so it gets one more try in a smaller one.
        return None if limit.limit > 1 and not _shows_overload(earlier) else answers
    if limit:
        capacity.note_case(limit, made)
    return answers


def _shows_overload(calls: Sequence[Call]) -> bool:
    return any(call.failure in (Cause.TIMED_OUT, Cause.SERVER_ERROR) for call in calls)
