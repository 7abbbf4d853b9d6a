"""Where a dataset's values come from, told without reading them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Count

from extraction.fields import Field
from extraction.schema.lineage import counterparts
from reviewapp.datasets.adopting import Source
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.following import rule_keys
from reviewapp.runs.rule_effects import rules_are_current


class Lineup(NamedTuple):
    """Fields that have the same sources, of which the most trusted comes first."""

    sources: tuple[Source, ...]
    fields: list[Field]
    edits: int


def lineups_of(dataset: Dataset) -> list[Lineup]:
    """The largest first."""
    given = [(share.source, share.keys_in(dataset.schema)) for share in reversed(dataset.shares)]
    grouped: defaultdict[tuple[Source, ...], list[Field]] = defaultdict(list)
    for field in dataset.schema.fields:
        grouped[tuple(source for source, keys in given if field.key in keys)].append(field)
    edits = edits_by_field(dataset)
    lineups = [
        Lineup(sources, fields, sum(edits[field.key] for field in fields))
        for sources, fields in grouped.items()
    ]
    return sorted(lineups, key=lambda lineup: (not lineup.sources, -len(lineup.fields)))


def edits_by_field(dataset: Dataset) -> Counter[str]:
    """Those that have not been undone, by the field's present key."""
    counts = dataset.edits.order_by().values_list("schema_version", "key").annotate(Count("pk"))
    versions = dataset.study.schema_versions.in_bulk({version for version, _, _ in counts})
    edits: Counter[str] = Counter()
    for version, key, count in counts:
        if counterpart := counterparts(versions[version].schema, dataset.schema).get(key):
            edits[counterpart.field.key] += count
    return edits


def behind_the_rules(dataset: Dataset) -> list[Source]:
    """The sources that applying the current rules would bring up to date."""
    ruled = rule_keys(dataset)
    runs = (share.source for share in dataset.runs if share.source.rules)
    references: Iterable[Source] = (
        share.source
        for share in dataset.references
        if not share.rules_follow and share.keys_in(dataset.schema) & ruled
    )
    return list(dict.fromkeys([*(run for run in runs if not rules_are_current(run)), *references]))
