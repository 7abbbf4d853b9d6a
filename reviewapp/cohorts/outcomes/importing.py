"""Putting a file's outcomes in force."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.cohorts.models import Outcome, OutcomeTable, Remark
from reviewapp.cohorts.origins import new_start_dates
from reviewapp.cohorts.outcomes.mapping import Mapping
from reviewapp.cohorts.outcomes.reading import FileOutcomes, read_outcomes
from reviewapp.cohorts.outcomes.times import Time
from reviewapp.errors import Refused
from reviewapp.files.rows import Changes, Row
from reviewapp.reviews.visibility import require_unblinded
from reviewapp.studies.cases import WithoutErased, ensure_cases, redate_on_publishing
from reviewapp.studies.long_writes import (
    begin_writing,
    create_in_batches,
    long_write,
    publish,
    shadow_of,
)
from reviewapp.studies.models import Report, Study
from reviewapp.studies.permissions import require

ByCase = dict[str, tuple[dict[str, Any], dict[str, Any]]]  # endpoints and covariates, by case id


@dataclass(frozen=True)
class OutcomeImport:
    outcomes: FileOutcomes
    changes: Changes
    removed: int


@long_write
def import_outcomes(
    *,
    actor: Actor,
    study: Study,
    rows: Iterable[Row],
    mapping: Mapping,
    replace: bool = False,
    dry_run: bool = False,
) -> OutcomeImport:
    """The file's endpoints and columns override their namesakes. `replace` drops the rest."""
    require(actor, Permission.MANAGE, study)
    require_unblinded(actor, study)
    outcomes = read_outcomes(WithoutErased(study, rows), mapping)
    if not any(tally.kept for tally in outcomes.tallies.values()):
        first = outcomes.remarks[0]
        raise Refused(f"No row can be used. For one, {first.place} is set aside: {first.text}.")
    if not dry_run:
        begin_writing(study)
    _name_cases_without_reports(study, outcomes)
    earlier = study.outcome_tables.first()
    if earlier and not replace:
        _spell_as_before(outcomes, earlier.headings)
    before = _rows_of(earlier) if earlier else {}
    after = _merged({} if replace else before, outcomes)
    changes = Changes.between(before, {each: after[each] for each in outcomes.endpoints})
    done = OutcomeImport(outcomes, changes, removed=len(before.keys() - after.keys()))
    if dry_run:
        return done
    starts = new_start_dates(study, outcomes.starts, replace=replace)
    redate_on_publishing(study, "start_date", starts)
    if earlier and after == before and outcomes.cause_of_death in ("", earlier.cause_of_death):
        publish()
    else:
        table = _store(study, None if replace else earlier, mapping, outcomes, after)
        publish(table)
        record(actor, "outcomes.import", study.pk, table=table.pk, **changes._asdict())
    return done


def _name_cases_without_reports(study: Study, outcomes: FileOutcomes) -> None:
    reports = Report.objects.filter(case__study=study).order_by()
    reported = set(reports.values_list("case__identifier", flat=True))
    if not reported:  # a study of outcomes alone
        return
    alike = {each.casefold().lstrip("0"): each for each in reported}
    for case_id, place in outcomes.places.items():
        if case_id not in reported:
            near = alike.get(case_id.casefold().lstrip("0"))
            text = "no report has this id" + (f"; is it {near}?" if near else "")
            outcomes.remark(place, case_id, Remark.Kind.NO_REPORT, text)


def _spell_as_before(outcomes: FileOutcomes, earlier: list[str]) -> None:
    """Or a corrected Age would stand beside the age that it corrects."""
    spare = {each.casefold(): each for each in earlier if each not in outcomes.headings}
    spelt = {
        each: each if each in earlier else spare.pop(each.casefold(), each)
        for each in outcomes.headings
    }
    outcomes.headings = list(spelt.values())
    outcomes.cause_of_death = spelt.get(outcomes.cause_of_death, "")
    for case_id, cells in outcomes.covariates.items():
        outcomes.covariates[case_id] = {spelt[heading]: cell for heading, cell in cells.items()}


def _rows_of(table: OutcomeTable) -> ByCase:
    rows = table.rows.values_list("case__identifier", "endpoints", "covariates")
    return {case_id: (_in_full(endpoints), covariates) for case_id, endpoints, covariates in rows}


def _in_full(endpoints: dict[str, Any]) -> dict[str, Any]:
    """Or a time that was stored with fewer parts would differ from the same one in a new file."""
    return {
        name: list(Time(*stored)) if isinstance(stored, list) else stored
        for name, stored in endpoints.items()
    }


def _merged(before: ByCase, outcomes: FileOutcomes) -> ByCase:
    rows = dict(before)
    for case_id, endpoints in outcomes.endpoints.items():
        old_endpoints, old_covariates = before.get(case_id, ({}, {}))
        others = {key: each for key, each in old_covariates.items() if key not in outcomes.headings}
        rows[case_id] = (old_endpoints | endpoints, others | outcomes.covariates[case_id])
    return rows


def _store(
    study: Study,
    earlier: OutcomeTable | None,
    mapping: Mapping,
    outcomes: FileOutcomes,
    rows: ByCase,
) -> OutcomeTable:
    endpoints, headings = (earlier.endpoints, earlier.headings) if earlier else ([], [])
    table = shadow_of(study).outcome_tables.create(
        mapping=mapping.model_dump(mode="json"),
        tallies=[asdict(each) for each in outcomes.tallies.values()],
        meanings=outcomes.meanings,
        endpoints=list(dict.fromkeys([*endpoints, *outcomes.tallies])),
        headings=list(dict.fromkeys([*headings, *outcomes.headings])),
        cause_of_death=outcomes.cause_of_death or (earlier.cause_of_death if earlier else ""),
    )
    cases = ensure_cases(study, rows, start_date=outcomes.starts)
    create_in_batches(
        Outcome,
        (
            Outcome(table_id=table.pk, case_id=cases[case_id], endpoints=times, covariates=cells)
            for case_id, (times, cells) in rows.items()
        ),
    )
    for remark in outcomes.remarks:
        remark.table = table
    create_in_batches(Remark, outcomes.remarks)
    return table
