"""Where a planted value would be given away by the rest of its screen."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from django.db.models import Q, QuerySet

from extraction.schema.lineage import counterparts
from extraction.values import Basis
from reviewapp.reviews.models import Verdict
from reviewapp.runs.models import Run

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")


class Giveaways:
    """What the details and the derived values on some screens tell of the values beside them."""

    def __init__(self, run: Run, shown: QuerySet[Verdict]) -> None:
        self._words = cache(lambda text: frozenset(_WORD.findall(text.casefold())))
        # Both by assignment.
        self._quoted: defaultdict[int, set[str]] = defaultdict(set)
        self._sources: defaultdict[int, set[str]] = defaultdict(set)
        details = shown.filter(item__correction=None).exclude(item__value__detail="")
        for assignment, detail in details.values_list("assignment", "item__value__detail"):
            self._quoted[assignment] |= self._words(detail)
        # A model may have worked a value out by itself, and left its rule nothing to correct.
        derived = shown.filter(~Q(item__correction=None) | Q(item__value__basis=Basis.INFERRED))
        if rows := derived.values_list("assignment", "item__value__field"):
            joined = _joined_by_rules(run)
            for assignment, key in rows:
                self._sources[assignment] |= joined[key]

    def tell(self, assignment: int, key: str, text: str, detail: str) -> bool:
        """Whether anything shows that a field's real value is `text`."""
        return (
            key in self._sources[assignment]
            or _restates(detail, text)
            or self._words(text) <= self._quoted[assignment]
        )


def _restates(detail: str, text: str) -> bool:
    """A value's own detail of this kind would give it away, and so would its absence."""
    return text.casefold() in detail.casefold() or any(map(str.isdigit, detail))


def _joined_by_rules(run: Run) -> defaultdict[str, set[str]]:
    joined: defaultdict[str, set[str]] = defaultdict(set)
    for keys in _fields_of_rules(run):
        for key in keys:
            joined[key] |= keys - {key}
    return joined


def _fields_of_rules(run: Run) -> Iterator[set[str]]:
    """Of every rule that the run has had, since a round keeps the corrections it began with."""
    applied = run.rule_versions.select_related("schema_version")
    for version in {run.schema_version, *(rules.schema_version for rules in applied)}:
        own = counterparts(version.schema, run.schema_version.schema)
        for _, rule in version.schema.rules:
            if rule:
                yield {own[need.key].field.key for need in rule.needs() if need.key in own}
