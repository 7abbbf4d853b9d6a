"""What repeats a case's data without pointing at the case, so that no cascade removes it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from django.db.models import Q, QuerySet

from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.text.words import fold
from reviewapp.cohorts.filters import Condition, conditions_of, schema_of
from reviewapp.cohorts.models import Outcome, Remark
from reviewapp.cohorts.renames import MADE, heading_of
from reviewapp.datasets.models import Edit
from reviewapp.experiments.models import Rewrite
from reviewapp.privacy.results import remove_results_of
from reviewapp.references.models import Answer
from reviewapp.runs.models import Correction, Shelf, Value
from reviewapp.studies.models import Case, Report, Study

ERASED = "(erased)"


def from_remarks(study: Study, identifiers: Collection[str]) -> None:
    """A remark on a similar id suggests theirs, and one with no id can quote any row."""
    if not identifiers:
        return
    bare = "|".join(re.escape(identifier.lstrip("0")) or "0" for identifier in identifiers)
    alike = re.compile(rf"(?<!\S)0*(?:{bare})(?!\S)", re.IGNORECASE)
    remarks = Remark.objects.filter(table__study=study)
    listed = remarks.values_list("pk", "identifier").iterator()
    theirs = remarks.filter(pk__in=[pk for pk, written in listed if alike.search(written)])
    rows = Outcome.objects.filter(case__study=study, case__identifier__in=identifiers)
    tables = Q(table__in=theirs.values("table")) | Q(table__in=rows.values("table"))
    remarks.filter(tables, identifier="").delete()
    theirs.delete()


def from_status_codes(case: Case) -> None:
    """A file's codes are its cells as written, and nothing says whose each was."""
    set_aside = Remark.objects.filter(identifier=case.identifier)
    holding = Q(pk__in=case.outcomes.values("table")) | Q(pk__in=set_aside.values("table"))
    for table in case.study.outcome_tables.filter(holding):
        for rule in [*table.mapping["times"].values(), *table.mapping["events"].values()]:
            for meaning in rule.keys() & {"yes", "no", "unknown"}:
                rule[meaning] = [code for code in rule[meaning] if code.isdecimal()]
        table.meanings = []
        table.save(update_fields=["mapping", "meanings"])


def from_filters(case: Case) -> list[int]:
    """Levels and words that only they had. It gives the filters that lost any.

    Each still lets the same other cases through. One that is left with none goes, and so do its
    results.
    """
    changed = []
    for filter_ in case.study.filters.all():
        before = conditions_of(filter_)
        after = [_without(case, condition, schema_of(filter_)) for condition in before]
        if after == before:
            continue
        changed.append(filter_.pk)
        if all(after):
            filter_.conditions = [kept.model_dump(mode="json") for kept in after if kept]
            filter_.save(update_fields=["conditions"])
        else:
            remove_results_of(filter_)
            filter_.delete()
    return changed


def from_made_variables(case: Case) -> None:
    """A recipe names the levels that it regroups, and one may be a cell that only they had."""
    for variable in case.study.made_variables.filter(recipe__kind="regroup"):
        recipe = variable.recipe
        named = [*recipe["groups"], *recipe["groups"].values(), recipe["reference"]]
        if not (theirs := _only_theirs(case, recipe["of"][0], named)):
            continue
        recipe["groups"] = {
            level: ERASED if fold(group) in theirs else group
            for level, group in recipe["groups"].items()
            if fold(level) not in theirs
        }
        if fold(recipe["reference"]) in theirs:
            recipe["reference"] = ""
        variable.save(update_fields=["recipe"])


def from_strata(case: Case) -> None:
    """Samples and splits name their strata after kinds of report, and one may be theirs alone."""
    theirs = Q(case=case) | Q(pk__in=case.copies_elsewhere.values("pk"))
    others = Report.objects.filter(case__study=case.study).exclude(theirs)
    own = set(Report.objects.filter(theirs).values_list("kind", flat=True))
    if not (kinds := [kind for kind in own if not others.filter(kind=kind).exists()]):
        return
    named = re.compile(rf"(?:^|(?<= \+ ))(?:{'|'.join(map(re.escape, kinds))})(?=$|, | \+ )")
    for round_ in case.study.rounds.all():
        if not (round_.coverage and round_.sampling):  # an import has neither
            continue
        for stratum in round_.coverage["strata"]:
            stratum["label"] = named.sub(ERASED, stratum["label"])
        cutoffs = round_.sampling["cutoffs"].items()
        round_.sampling["cutoffs"] = {named.sub(ERASED, label): most for label, most in cutoffs}
        round_.save(update_fields=["coverage", "sampling"])
    for split in case.study.splits.all():
        labels = Counter(split.strata).elements()
        split.strata = dict(Counter(named.sub(ERASED, label) for label in labels))
        split.save(update_fields=["strata"])


def from_rewrites(case: Case) -> None:
    """The difference that a rewrite is for quotes two answers."""
    rewrites = Rewrite.objects.filter(based_on__cases__case=case)
    for field in set(rewrites.values_list("field", flat=True)):
        own, others = _answers(case, [field])
        if set(own).difference(others):
            rewrites.filter(field=field).update(
                difference=f"On {field} it answers otherwise than the other wordings."
            )


def from_shelf(study: Study) -> None:
    """It holds every case's cells. A job stocks a new one."""
    Shelf.objects.filter(study=study).delete()


def _without(case: Case, condition: Condition, schema: Schema) -> Condition | None:
    """None if nobody else can meet it."""
    if condition.contains:
        versions = case.study.schema_versions.all()
        renamed = (counterparts(schema, version.schema).get(condition.on) for version in versions)
        keys = {condition.on, *(counterpart.field.key for counterpart in renamed if counterpart)}
        own, others = _answers(case, keys)
        is_theirs = any(map(condition.admits, own)) and not any(map(condition.admits, others))
        return None if is_theirs else condition
    theirs = _only_theirs(case, condition.on, condition.levels)
    if not theirs:
        return condition
    levels = tuple(level for level in condition.levels if fold(level) not in theirs)
    is_met = levels or condition.low is not None or condition.high is not None
    return condition.model_copy(update={"levels": levels}) if is_met else None


def _only_theirs(case: Case, key: str, levels: Iterable[str]) -> set[str]:
    """Which of a column's levels, folded, are cells of the outcomes that nobody else has."""
    rows, wanted = case.outcomes.all(), set(map(fold, levels))
    headings = set(filter(None, [heading_of(key)]))
    if key.startswith(MADE):  # it keeps whichever levels of its source were not regrouped
        headings = {heading for row in rows for heading in row.covariates}
    others = Outcome.objects.filter(case__study=case.study).exclude(case=case)
    return {
        level
        for heading in headings
        for level in wanted.intersection(_cells(rows, heading))
        if level not in _cells(others, heading)
    }


def _cells(rows: QuerySet[Outcome], heading: str) -> Iterator[str]:
    """One by one, since a level that others have is soon met, and the write lock is held."""
    covariates = rows.values_list("covariates", flat=True).iterator()
    return (fold(str(cells[heading])) for cells in covariates if heading in cells)


def _answers(case: Case, keys: Collection[str]) -> tuple[Iterator[str], Iterator[str]]:
    """Every answer on record under these keys: the case's own, and those of the study's others."""
    cases = case.study.cases
    return _texts(cases.filter(pk=case.pk), keys), _texts(cases.exclude(pk=case.pk), keys)


def _texts(cases: QuerySet[Case], keys: Collection[str]) -> Iterator[str]:
    values = Value.objects.filter(run_case__case__in=cases, field__in=keys)
    yield from values.values_list("text", flat=True).iterator()
    yield from Correction.objects.filter(value__in=values).values_list("text", flat=True)
    yield from Answer.objects.filter(case__in=cases, field__in=keys).values_list("value", flat=True)
    yield from Edit.objects.filter(case__in=cases, key__in=keys).values_list("answer", flat=True)
