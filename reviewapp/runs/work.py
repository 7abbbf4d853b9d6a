"""Extracting one case. It is safe to deliver twice, and to kill at any moment."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from extraction import values as extracted
from extraction.llm.memory import Memory
from extraction.llm.pipeline import ask_model, count_answers, trial
from extraction.llm.plan import Plan
from extraction.llm.second_opinion import with_second_opinion
from extraction.llm.server import History
from extraction.patterns.reader import read_case
from extraction.resolve.signs import with_signs
from extraction.servers.calls import Call, Cause
from extraction.servers.errors import Busy, Dropped, ModelMissing, ModelUnusable, Unreachable
from extraction.values import State
from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record
from reviewapp.jobs.claims import Claim
from reviewapp.jobs.kinds import JobKind, Line
from reviewapp.jobs.turns import at_database, away_from_database
from reviewapp.runs import capacity
from reviewapp.runs.calls import calls_of, recorder
from reviewapp.runs.follow_up import as_read, copies_in, timing_of
from reviewapp.runs.models import FollowUp, Memo, Run, RunCase
from reviewapp.runs.queue import lines_of_runs
from reviewapp.runs.results import store_values
from reviewapp.runs.reuse import memories, origins
from reviewapp.runs.servers import server_at
from reviewapp.studies.models import Report

Values = dict[str, extracted.Value]

# Cases that are checked side by side only starve the threads that keep the servers busy.
_checking = threading.Lock()


@dataclass
class CaseJobs(JobKind[RunCase]):
    only: Run | None = None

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
            _extract(claim, job)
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
        _finish(claim, job, dict.fromkeys(job.run.field_keys, failure))


@transaction.atomic
def _finish(
    claim: Claim,
    run_case: RunCase,
    values: Values,
    follow_up: FollowUp | None = None,
    memory: Memory | None = None,
) -> None:
    # A dated value can stand though one of its notes failed, which is still owed a retry.
    notes = [one.value for value in values.values() for one in value.candidates]
    failed = any(value.state is State.FAILED for value in [*values.values(), *notes])
    status = RunCase.Status.FAILED if failed else RunCase.Status.DONE
    claim.release(status=status, finished_at=timezone.now())
    if not run_case.is_current:
        tries = run_case.run.cases.filter(case=run_case.case_id)
        tries.filter(is_current=True).update(is_current=False)
        tries.filter(pk=run_case.pk).update(is_current=True)
    if follow_up:
        follow_up.run_case = run_case
        follow_up.save(force_insert=True)
    if memory and memory.new:
        Memo.objects.create(run_case=run_case, answers=memory.new)
    store_values(run_case.run, {run_case: values}, origins(run_case.run, memory) if memory else {})
    _if_active(run_case).exclude(problem="").update(problem="")


def _if_active(run_case: RunCase) -> QuerySet[Run]:
    return Run.objects.filter(pk=run_case.run_id, state=Run.State.ACTIVE)


def _extract(claim: Claim, run_case: RunCase) -> None:
    schema, stored = run_case.run.schema_version.schema, list(run_case.reports.all())
    if follow_up := timing_of(run_case.run, run_case.case_id):
        follow_up.copies = copies_in(run_case.run, stored)
    reports = as_read(stored, follow_up)
    if run_case.run.source == Run.Source.PATTERNS:
        values = with_signs(schema, reports, read_case(schema, reports, claim.lost))
        _finish(claim, run_case, _pinned(run_case.run, stored, values), follow_up)
        return
    memory = memories(run_case.run, [run_case.case_id])[run_case.case_id]
    answers = _ask_model(claim, run_case, reports, memory)
    if answers is None:
        claim.release()
        return
    claim.vacate_slot()
    with away_from_database(), _checking:
        answers = with_second_opinion(schema, reports, answers, claim.lost)
        values = with_signs(schema, reports, answers)
        with at_database():
            _finish(claim, run_case, _pinned(run_case.run, stored, values), follow_up, memory)


def _pinned(run: Run, stored: list[Report], values: Values) -> Values:
    """The run's fields, with their evidence and candidates naming reports by primary key."""

    def pinned(value: extracted.Value) -> extracted.Value:
        return replace(
            value,
            evidence=tuple(replace(span, report=stored[span.report].pk) for span in value.evidence),
            candidates=tuple(map(pinned_candidate, value.candidates)),
        )

    def pinned_candidate(candidate: extracted.Candidate) -> extracted.Candidate:
        source = replace(candidate.source, report=stored[candidate.source.report].pk)
        return replace(candidate, value=pinned(candidate.value), source=source)

    return {key: pinned(values[key]) for key in run.field_keys}


def _ask_model(
    claim: Claim, run_case: RunCase, reports: list[extracted.Report], memory: Memory
) -> Values | None:
    """None if the case should wait for another turn."""
    run, host = run_case.run, capacity.host_of(run_case.slot)
    plan, schema = Plan.model_validate(run.plan), run.schema_version.schema
    server = server_at(host, claim.lost)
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
            answers = ask_model(plan, schema, reports, server, History(earlier, keep), memory)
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
