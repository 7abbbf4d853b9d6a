"""What an analysis of a cohort relies on, and which of that has changed.

It goes by the record of what happened, since reading every value is too much for a list of results.
Where the record leaves room for doubt, that counts as a change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from django.db.models import Q

from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.cohort import Variable
from extraction.schema.lineage import counterparts
from extraction.schema.rule_lineage import have_same_rules
from extraction.variables.automatic import variables_of
from reviewapp.analyses.requests.present import Present
from reviewapp.cohorts.events import event_fields
from reviewapp.cohorts.filters import conditions_of, schema_of
from reviewapp.cohorts.pins import SourcesPin
from reviewapp.cohorts.renames import heading_of, variable_counterparts, variables_headed
from reviewapp.datasets.dataset import Dataset, Share, own_keys
from reviewapp.datasets.following import rule_keys
from reviewapp.datasets.values import read_dataset
from reviewapp.references.models import Reference
from reviewapp.runs.models import Run

# With more edited cases than this, the rules are taken to have changed something.
MOST_COMPARED = 500
NEWER_OUTCOMES = "Newer outcomes have been imported."


class Reliance:
    def __init__(
        self, present: Present, pinned: SourcesPin, keys: Sequence[str], endpoints: Sequence[str]
    ) -> None:
        from reviewapp.cohorts.made import keys_behind  # numpy loads slowly

        self._present, self._pinned, self._has_endpoints = present, pinned, bool(endpoints)
        self._then = then = present.then(pinned)
        self._now, self._pinned_now = present.sources(then.dataset.chosen_run)
        # Keys, of columns and of fields, are all as the analysis's own schema has them.
        self._schema = then.schema
        self._keys_of = cache(lambda share: share.keys_in(then.schema))
        self._columns, searched = list(keys), set[str]()
        if then.filter:
            own = schema_of(then.filter)
            fields, variables = (
                counterparts(own, then.schema),
                variable_counterparts(own, then.schema),
            )
            for condition in conditions_of(then.filter):
                if condition.contains and condition.on in fields:
                    searched.add(fields[condition.on].field.key)
                elif not condition.contains:
                    renamed = variables.get(condition.on)
                    self._columns.append(renamed.key if renamed else condition.on)
        self._columns = keys_behind(self._columns, then.made, then.schema)
        listed = variables_of(then.schema)
        self.fields = {listed[key].field for key in self._columns if key in listed} | searched
        events = event_fields(then.schema)
        self.fields |= {events[name].key for name in endpoints if name in events}
        # A rule makes one field's value from others, so whatever gives those matters too.
        ruled = rule_keys(then.dataset) | rule_keys(self._as_then_named(self._now.dataset))
        self._ruled = ruled if ruled & self.fields else set()

    @property
    def runs_used(self) -> list[Run]:
        return self._givers(self._then.dataset.runs)

    @property
    def references_used(self) -> list[Reference]:
        return self._givers(self._then.dataset.references)

    def changes(self) -> Iterator[str]:
        yield from self._of_runs()
        yield from self._of_references()
        yield from self._of_edits()
        yield from self._of_schema()
        yield from self._of_made_variables()
        then, now = self._pinned, self._pinned_now
        if now.outcomes != then.outcomes and (self._has_endpoints or self._headings):
            yield NEWER_OUTCOMES
        if (used := self._then.filter) and conditions_of(used) != conditions_of(used.latest):
            yield f"The filter “{used.latest}” has been changed."
        if now.cases != then.cases:
            yield f"The study had {then.cases:,} cases, and now has {now.cases:,}."
        elif self._has_endpoints:
            yield from self._of_landmark()

    def _of_landmark(self) -> Iterator[str]:
        then, now = self._pinned, self._pinned_now
        if now.landmark is None:
            if then.landmark is not None:
                yield "It used a landmark, which the study's reports no longer call for."
        elif then.landmark is None:
            yield f"It used no landmark, and the reports now call for one at day {now.landmark}."
        elif now.landmark != then.landmark:
            yield f"The landmark has been moved from day {then.landmark} to day {now.landmark}."
        elif now.index_dates != then.index_dates:
            yield "Index dates have changed, or a report has been dated after the landmark."

    @property
    def _headings(self) -> list[str]:
        return [heading for heading in map(heading_of, self._columns) if heading]

    def _as_then_named(self, dataset: Dataset) -> Dataset:
        return replace(dataset, schema_version=self._then.dataset.schema_version)

    def _givers(self, shares: Sequence[Share[Any]]) -> list[Any]:
        return list(dict.fromkeys(source for source, _ in self._layers(shares)))

    def _layers(self, shares: Sequence[Share[Any]]) -> list[tuple[Any, set[str]]]:
        """Each source that gives a field that matters, with those fields, the most trusted last."""
        wanted = self.fields | self._ruled
        given = [(share.source, self._keys_of(share) & wanted) for share in shares]
        return [(source, keys) for source, keys in given if keys]

    def _of_runs(self) -> Iterator[str]:
        then, now = self._then.dataset.runs, self._now.dataset.runs
        # Adopting any run, for any field, can change which rules apply and to which cases.
        if (self._ruled and then != now) or self._layers(then) != self._layers(now):
            yield from _adoptions(then, now, "run")
        used = {run.pk for run in self.runs_used}
        if self._ruled:
            used |= {share.source.pk for share in then}
        for pin in self._pinned.dataset.runs:
            run = self._present.runs[pin.id]
            # The rules also follow edits and references, of which no correction is stored.
            reached = self._present.within_reach_of_rules(pin, self._schema) & self.fields
            if pin.id in used:
                own = own_keys(run, self._schema, self.fields - reached)
                yield from self._present.run_changes(pin, own)
            if reached:
                labels = self._labels(reached)
                yield f"Other rules have been applied to the run “{run}”, which bear on {labels}."

    def _of_references(self) -> Iterator[str]:
        then, now = self._then.dataset.references, self._now.dataset.references
        if self._layers(then) != self._layers(now):
            yield from _adoptions(self._that_matter(then), self._that_matter(now), "reference")
        elif self._ruled and any(
            was.rules_follow != share.rules_follow
            for was, share in zip(self._that_matter(then), self._that_matter(now), strict=True)
        ):
            yield "The rules have been applied to the references' answers."

    def _that_matter(self, shares: Sequence[Share[Reference]]) -> list[Share[Reference]]:
        return [share for share in shares if self._layers([share])]

    def _of_edits(self) -> Iterator[str]:
        """An edit that has been made and undone since is no change."""
        last = self._pinned.dataset.last_edit
        if last == self._pinned_now.dataset.last_edit:
            return
        study = self._present.study
        edits = study.edits.filter(Q(undoes=None, undoing=None) | Q(undoes__lte=last), pk__gt=last)
        edited, read_by_rules = set(), Q(pk=0)
        for version, key in edits.order_by().values_list("schema_version", "key").distinct():
            schema = study.schema_versions.get(pk=version).schema
            if counterpart := counterparts(schema, self._schema).get(key):
                edited.add(counterpart.field.key)
                if counterpart.field.key in self._ruled:
                    read_by_rules |= Q(schema_version=version, key=key)
        if used := edited & self.fields:
            yield f"Values of {self._labels(used)} have been edited."
        elif read := edited & self._ruled:
            cases = edits.filter(read_by_rules).order_by().values_list("case", flat=True).distinct()
            if self._rules_changed(list(cases[: MOST_COMPARED + 1])):
                yield f"Values of {self._labels(read)} have been edited, and a rule reads them."

    def _rules_changed(self, cases: list[int]) -> bool:
        if len(cases) > MOST_COMPARED:
            return True
        then = self._then.dataset
        before, after = (
            {
                (key, case): held.content
                for key, values in read_dataset(dataset, cases=cases, fields=self.fields).items()
                for case, held in values.items()
            }
            for dataset in (then, replace(then, last_edit=self._now.dataset.last_edit))
        )
        return before != after

    def _of_made_variables(self) -> Iterator[str]:
        now = {variable.key: variable for variable in self._now.made}
        for variable in self._then.made:
            if variable.key in self._columns and now.get(variable.key) != variable:
                deed = "changed" if variable.key in now else "deleted"
                yield f"The variable “{variable}” has been {deed}."

    def _of_schema(self) -> Iterator[str]:
        version, old, new = self._then.dataset.schema_version, self._schema, self._now.schema
        if version == self._now.dataset.schema_version:
            return
        fields, renamed = counterparts(old, new), self._present.renamed(version)
        before, after = variables_of(old), variables_of(new)
        changed = [
            old.by_key[key].label
            for key in sorted(self.fields)
            if key not in fields
            or old.by_key[key].option_values != fields[key].field.option_values
            or any(was != name for was, name in fields[key].options.items())
        ]
        changed += [
            old.by_key[key].label
            for key in sorted(self._ruled)
            if key not in fields or len(fields[key].options) < len(old.by_key[key].options)
        ]
        changed += [
            before[key].label
            for key in self._columns
            if key in before
            and (key not in renamed or _shown(before[key]) != _shown(after[renamed[key].key]))
        ]
        changed += [
            heading
            for heading in self._headings
            if _read_as(old, heading) != _read_as(new, heading)
        ]
        if changed:
            yield f"The schema has changed for {', '.join(dict.fromkeys(changed))}."
        # A dataset takes its rules from its runs, if any has them.
        has_own_rules = any(share.source.rules_id for share in self._now.dataset.runs)
        if self._ruled and not has_own_rules and not have_same_rules(old, new):
            yield "The schema's rules have changed."

    def _labels(self, keys: set[str]) -> str:
        return ", ".join(field.label for field in self._schema.fields if field.key in keys)


def _adoptions(then: Sequence[Share[Any]], now: Sequence[Share[Any]], thing: str) -> Iterator[str]:
    before, after = ([share.source for share in shares] for shares in (then, now))
    new = [f"The {thing} “{source}” has been adopted." for source in after if source not in before]
    gone = [
        f"The {thing} “{source}” is no longer in the dataset."
        for source in before
        if source not in after
    ]
    yield from new + gone or [f"The dataset's {thing}s have been adopted for other fields."]


def _shown(variable: Variable) -> object:
    """All of it that shows in a result, which leaves out its keys and aliases."""
    return variable.model_dump(exclude={"field", "aliases"})


def _read_as(schema: Schema, heading: str) -> list[tuple[object, object]]:
    """How the schema reads and groups a column of the outcomes."""
    return [
        (_shown(variable), _reading(schema.by_key[variable.field]))
        for variable in variables_headed(schema, heading).values()
    ]


def _reading(field: Field) -> object:
    return field.model_dump(exclude={"key", "id", "label", "group", "prompt", "definition", "cues"})
