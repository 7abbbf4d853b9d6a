"""What the rules did to a run, in a number of queries that does not depend on its size."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, Prefetch, QuerySet, Subquery

from extraction.editing.changes import Change, rule_changes
from extraction.rules.apply import RULES_VERSION
from extraction.rules.charlson import scoring
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.schema.rule_lineage import have_same_rules
from extraction.text.words import words
from reviewapp.runs.models import Correction, RuleVersion, Run, Value
from reviewapp.runs.rows import as_rules_see_them
from reviewapp.runs.values import current_flags, results_of, values_under


@dataclass(frozen=True)
class UnknownTerm:
    text: str
    case_ids: set[int]  # primary keys
    # The first case that has it, as a primary key of RunCase.
    example: int

    @property
    def cases(self) -> int:
        return len(self.case_ids)


class Grouped(NamedTuple):
    """Primary keys, in the order of their rows."""

    every: Sequence[int]
    groups: dict[tuple[str, str], Sequence[int]]  # by cause and field key


def current_corrections(run: Run) -> QuerySet[Correction]:
    return Correction.objects.filter(rules=run.rules_id, value__run_case__is_current=True)


def grouped_by(rows: QuerySet[Any], cause: str) -> Grouped:
    """Corrections by their `rule`, or flags by their `source`, in one pass."""
    every, groups = array("q"), defaultdict[tuple[str, str], "array[int]"](partial(array, "q"))
    for pk, by, key in rows.values_list("pk", cause, "value__field").iterator():
        every.append(pk)
        groups[by, key].append(pk)
    in_order = sorted(groups, key=lambda group: (group[0], -len(groups[group]), group[1]))
    return Grouped(every, {group: groups[group] for group in in_order})


def rules_are_current(run: Run) -> bool:
    """A new schema version that leaves the rules alone, or only renames, does not outdate it."""
    return (
        run.rules is not None
        and run.rules.engine == RULES_VERSION
        and have_same_rules(run.rules.schema_version.schema, run.study.schema_version.schema)
    )


def earlier_rules(run: Run) -> RuleVersion | None:
    return run.rule_versions.filter(shadow=None).exclude(pk=run.rules_id or 0).order_by("pk").last()


def differences(earlier: RuleVersion, later: RuleVersion) -> list[Change]:
    found = rule_changes(earlier.schema_version.schema, later.schema_version.schema)
    if earlier.as_published != later.as_published:
        names = [
            "As published" if rule_pass.as_published else "Default"
            for rule_pass in (earlier, later)
        ]
        found.append(Change("All rules", "Rule set", *names))
    if earlier.engine != later.engine:
        found.append(Change("All rules", "Program version", str(earlier.engine), str(later.engine)))
    return found


def changed_values(earlier: RuleVersion, later: RuleVersion) -> QuerySet[Value]:
    """Values that the two leave differently, each with its corrections `before` and `after`."""
    return (
        Value.objects.filter(
            Exists(Correction.objects.filter(value=OuterRef("pk"), rules__in=[earlier, later])),
            run_case__run=later.run_id,
            run_case__is_current=True,
            # The earlier rules never saw a case that was read after they were replaced.
            run_case__finished_at__lte=later.created_at,
        )
        .alias(was=_text_under(earlier))
        .exclude(was=_text_under(later))
        .prefetch_related(
            Prefetch("corrections", earlier.corrections.all(), "before"),
            Prefetch("corrections", later.corrections.all(), "after"),
        )
    )


def unknown_terms(run: Run, schema: Schema) -> list[UnknownTerm]:
    """The terms that `schema` lacks in the cases flagged for Charlson, commonest first."""
    if schema.rules.charlson is None:
        return []
    flagged = current_flags(run).filter(source=scoring.RULE).values("value__run_case")
    needed = {need.key for need in schema.rules.charlson.needs()}
    forward = counterparts(run.schema_version.schema, schema)
    keys = [key for key, counterpart in forward.items() if counterpart.field.key in needed]
    found: dict[tuple[str, ...], UnknownTerm] = {}
    for run_case, results in results_of(run, run.cases.filter(pk__in=flagged).order_by("pk"), keys):
        own = {one.field.key: one.raw for one in results}
        case = as_rules_see_them(own, run.schema_version.schema, schema)
        for term in scoring.unknown_terms(schema, case, imported=run.source == Run.Source.IMPORT):
            known = found.setdefault(words(term), UnknownTerm(term, set(), run_case.pk))
            known.case_ids.add(run_case.case_id)
    return sorted(found.values(), key=lambda term: (-term.cases, term.text.casefold()))


def _text_under(rules: RuleVersion) -> Subquery:
    return Subquery(values_under(rules.pk).filter(pk=OuterRef("pk")).values_list(F("final_text")))
