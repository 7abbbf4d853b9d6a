"""The clinical rules follow a case's current values, whatever their sources.

A run has stored what its rules made of its own values. That stands while the case's values are
that run's. For any other case the rules are applied again here, each time that it is read.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from extraction.rules.apply import apply_rules
from extraction.schema import Schema
from extraction.schema.lineage import Counterpart, counterparts
from extraction.values import NO_ANSWER, Basis, State, Value
from reviewapp.bulk import batches
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.held import Held, Origin, Ruling, Values
from reviewapp.runs.models import Run
from reviewapp.runs.values import Extracted, results_of

RunValues = Mapping[str, Mapping[int, Extracted]]
CASES_AT_ONCE = 2000


def rule_keys(dataset: Dataset) -> set[str]:
    """The fields that a rule reads or writes, as the dataset's schema calls them."""
    return set(_Rules(dataset).forward)


def joined_keys(dataset: Dataset, keys: set[str]) -> set[str]:
    """These fields, and all that a rule or a chain of rules joins to them."""
    groups, joined = _Rules(dataset).groups, set(keys)
    while more := {key for group in groups if group & joined for key in group} - joined:
        joined |= more
    return joined


def follow_rules(
    dataset: Dataset, values: Values, mixed: set[int], runs: Iterable[RunValues]
) -> None:
    """Changes `values` in place. They hold every field of `rule_keys` for the mixed cases."""
    if not mixed:
        return
    rules = _Rules(dataset)
    for given in runs:
        mixed = {case for case in mixed if not _agrees(given, values, rules.forward, case)}
    for cases in batches(sorted(mixed), CASES_AT_ONCE):
        raw = _raw_values(dataset, values, rules.forward, cases)
        for case in cases:
            held = {key: values[key][case] for key in rules.forward if case in values[key]}
            for key, ruled in rules.apply(held, raw[case]):
                values[key][case] = ruled


class _Rules:
    """Those of the run that was adopted last, so that publishing others changes nothing yet."""

    def __init__(self, dataset: Dataset) -> None:
        versions = [share.source.rules for share in dataset.runs if share.source.rules]
        self.schema: Schema = versions[-1].schema_version.schema if versions else dataset.schema
        self.as_published = bool(versions) and versions[-1].as_published
        needed = {need.key for _, rule in self.schema.rules if rule for need in rule.needs()}
        self.back = counterparts(self.schema, dataset.schema)
        self._dataset = dataset
        self.forward: dict[str, Counterpart] = {
            key: counterpart
            for key, counterpart in counterparts(dataset.schema, self.schema).items()
            if counterpart.field.key in needed
        }

    @property
    def groups(self) -> list[set[str]]:
        """The fields of each rule, as the dataset's schema calls them."""
        keys = {counterpart.field.key: key for key, counterpart in self.forward.items()}
        needs = (rule.needs() for _, rule in self.schema.rules if rule)
        return [{keys[need.key] for need in own if need.key in keys} for own in needs]

    def apply(self, held: dict[str, Held], raw: dict[str, Value]) -> Iterator[tuple[str, Held]]:
        own = {self.forward[key].field.key: key for key in held}
        case = {name: self._as_value(key, held[key], raw.get(key)) for name, key in own.items()}
        settled = {name for name, key in own.items() if held[key].origin.is_settled}
        is_imported = self._settle_charlson(case, {name: held[key] for name, key in own.items()})
        outcome = apply_rules(
            self.schema, case, imported=is_imported, as_published=self.as_published, settled=settled
        )
        for name, value in case.items():
            counterpart, correction = self.back[name], outcome.corrections.get(name)
            ruling = Ruling(correction.reason if correction else "", outcome.flags.get(name, ()))
            before = held.get(counterpart.field.key) or Held(NO_ANSWER, Origin.RAW, None)
            if name in settled or before.parts:
                yield counterpart.field.key, before._replace(ruling=ruling)
                continue
            content = counterpart.carry((correction.value if correction else value).content)
            is_raw = before.extracted is not None and content == before.extracted.raw
            origin = Origin.RAW if is_raw else Origin.CORRECTED
            yield (
                counterpart.field.key,
                before._replace(content=content, origin=origin, ruling=ruling),
            )

    def _has(self, name: str) -> bool:
        """A rule fills in a field of the dataset, and adds none that nobody asked for."""
        return name in self.back and self.back[name].field in self._dataset.fields

    def _as_value(self, key: str, held: Held, raw: Value | None) -> Value:
        if raw is None or held.origin.is_settled or held.parts:
            raw = Value(held.content, basis=Basis.STATED, written=held.content.answer)
        return replace(raw, content=self.forward[key].carry(raw.content))

    def _settle_charlson(self, case: dict[str, Value], held: dict[str, Held]) -> bool:
        """A score that was given for other conditions is forgotten, with its reasoning.

        It gives whether the score still answers to the reasoning of the tool that it came from.
        """
        rule = self.schema.rules.charlson
        if rule is None:
            return False
        score, conditions = held.get(rule.score), held.get(rule.conditions or "")
        if score and score.origin.is_settled:
            return False
        if conditions and (score is None or conditions.giver != score.giver):
            is_listed = conditions.content.state is State.FOUND
            if (is_listed or (score and conditions.origin.is_settled)) and (
                score or self._has(rule.score)
            ):
                case[rule.score] = Value(NO_ANSWER)
                return False
        return bool(score and score.run and score.run.source == Run.Source.IMPORT)


def _agrees(given: RunValues, values: Values, keys: Iterable[str], case: int) -> bool:
    for key in keys:
        held, its = values[key].get(case), given[key].get(case)
        if (held and held.content) != (its and its.content):
            return False
    return True


def _raw_values(
    dataset: Dataset, values: Values, keys: Iterable[str], cases: Sequence[int]
) -> defaultdict[int, dict[str, Value]]:
    """What the runs gave before their rules, in their own words, which the rules read."""
    raw: defaultdict[int, dict[str, Value]] = defaultdict(dict)
    for run in {share.source for share in dataset.runs}:
        renamed = {
            own: counterpart
            for own, counterpart in counterparts(run.schema_version.schema, dataset.schema).items()
            if counterpart.field.key in keys
        }
        run_cases = run.current_cases.filter(case__in=cases)
        for run_case, results in results_of(run, run_cases, fields=renamed):
            for result in results:
                counterpart = renamed[result.field.key]
                held = values[counterpart.field.key].get(run_case.case_id)
                if held and held.run == run:
                    content = counterpart.carry(result.raw.content)
                    value = replace(result.raw, content=content)
                    if held.extracted and held.extracted.raw != content:  # as at the landmark
                        then = held.extracted.raw
                        value = Value(then, basis=Basis.STATED, written=then.answer)
                    raw[run_case.case_id][counterpart.field.key] = value
    return raw
