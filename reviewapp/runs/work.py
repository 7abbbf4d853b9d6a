"""Extracting one case. It is safe to deliver twice, and to kill at any moment."""

import json
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace

from django.db import OperationalError, transaction
from django.db.models import QuerySet

from extraction import values as extracted
from extraction.cancelling import Cancelled
from extraction.llm.pipeline import ask_model, trial
from extraction.llm.plan import Plan
from extraction.llm.second_opinion import with_second_opinion
from extraction.patterns.reader import read_case
from extraction.servers import calls
from extraction.servers.errors import ModelUnusable, Unreachable
from extraction.values import State
from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record
from reviewapp.leases import Claim
from reviewapp.runs import queue
from reviewapp.runs.models import Call, Run, RunCase
from reviewapp.runs.results import store_values
from reviewapp.runs.servers import host_of, server_at
from reviewapp.studies.models import Report

Values = dict[str, extracted.Value]
INTERNAL_ERROR = "ChartQuorum itself failed on this case. The worker's log says where."

# Cases that are checked side by side only starve the threads that keep the servers busy.
_checking = threading.Lock()

logger = logging.getLogger(__name__)


def work_on(run_case_id: int, on_free_slot: Callable[[], object] = lambda: None) -> None:
    claim = queue.claim_case(run_case_id)
    if claim is None:
        return
    run_case = RunCase.objects.select_related("run__schema_version").get(pk=run_case_id)
    with suppress(Cancelled), claim.kept_alive():
        try:
            _extract(claim, run_case, on_free_slot)
        except Unreachable as error:
            # The row keeps its slot until the lease lapses, which is the pause before a new try.
            _if_active(run_case).update(problem=str(error))
        except ModelUnusable as error:
            with transaction.atomic():
                queue.give_back(claim)
                _if_active(run_case).update(state=Run.State.PAUSED, problem=str(error))
                record(SYSTEM, "run.stop", run_case.run.study_id, run=run_case.run_id)
        except (Cancelled, OperationalError):
            raise
        except Exception:
            # One strange report must not hold up the rest by being sent again for ever.
            logger.exception("Extraction failed on run case %s", run_case.pk)
            failure = extracted.Value(extracted.FAILED, detail=INTERNAL_ERROR)
            _finish(claim, run_case, dict.fromkeys(run_case.run.field_keys, failure))


@transaction.atomic
def _finish(claim: Claim, run_case: RunCase, values: Values) -> None:
    failed = any(value.state is State.FAILED for value in values.values())
    queue.finish(claim, RunCase.Status.FAILED if failed else RunCase.Status.DONE)
    if not run_case.is_current:
        tries = run_case.run.cases.filter(case=run_case.case_id)
        tries.filter(is_current=True).update(is_current=False)
        tries.filter(pk=run_case.pk).update(is_current=True)
    store_values(run_case.run, {run_case: values})
    _if_active(run_case).exclude(problem="").update(problem="")


def _if_active(run_case: RunCase) -> QuerySet[Run]:
    return Run.objects.filter(pk=run_case.run_id, state=Run.State.ACTIVE)


def _extract(claim: Claim, run_case: RunCase, on_free_slot: Callable[[], object]) -> None:
    schema, stored = run_case.run.schema_version.schema, list(run_case.reports.all())
    reports = [extracted.Report(report.kind, report.text, report.date) for report in stored]
    if run_case.run.source == Run.Source.PATTERNS:
        _finish(
            claim, run_case, _pinned(run_case.run, stored, read_case(schema, reports, claim.lost))
        )
        return
    answers = _ask_model(claim, run_case, reports)
    queue.vacate_slot(claim)
    on_free_slot()
    with _checking:
        values = with_second_opinion(schema, reports, answers, claim.lost)
        _finish(claim, run_case, _pinned(run_case.run, stored, values))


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


def _ask_model(claim: Claim, run_case: RunCase, reports: list[extracted.Report]) -> Values:
    run = run_case.run
    plan, schema = Plan.model_validate(run.plan), run.schema_version.schema
    server = server_at(host_of(run_case.slot), claim.lost)
    if not run.passed_trial:
        trial(plan, schema, server)
        Run.objects.filter(pk=run.pk).update(passed_trial=True)

    def store(call: calls.Call) -> None:
        columns = {field.name: getattr(call, field.name) for field in fields(call)}
        run_case.calls.create(**columns | {"request": json.dumps(call.request)})

    stored = Call.objects.filter(run_case__run=run, run_case__case=run_case.case_id)
    earlier = [
        calls.Call(**columns | {"request": json.loads(columns["request"])})
        for columns in stored.values(*(field.name for field in fields(calls.Call)))
    ]
    return ask_model(plan, schema, reports, server, earlier=earlier, record=store)
