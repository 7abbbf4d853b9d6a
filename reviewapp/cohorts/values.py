"""The best value that there is for each case and field, and where it came from."""

from collections import defaultdict
from collections.abc import Collection
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from extraction.values import Content, Stage
from reviewapp.cohorts.sources import Sources
from reviewapp.references.answers import read_answers
from reviewapp.runs.values import Extracted, read_values


class Origin(StrEnum):
    REVIEWED = "reviewed"
    REGISTRY = "registry"
    CORRECTED = "corrected"
    RAW = "raw"


class Held(NamedTuple):
    content: Content
    origin: Origin
    extracted: Extracted | None  # what the run gave, whatever stands in its place

    @property
    def is_from_reference(self) -> bool:
        return self.origin in (Origin.REVIEWED, Origin.REGISTRY)


def load_values(
    sources: Sources, cases: Collection[int] | None = None, fields: Collection[str] | None = None
) -> defaultdict[str, dict[int, Held]]:
    """By field key and case. Of all cases and fields, unless some are named."""

    @cache
    def from_run(value: Extracted) -> Held:
        return Held(value.content, Origin.CORRECTED if value.is_corrected else Origin.RAW, value)

    schema = sources.schema
    best: defaultdict[str, dict[int, Held]] = defaultdict(dict)
    if sources.run:
        for key, values in read_values(sources.run, schema, fields=fields, cases=cases).items():
            best[key] = dict(zip(values, map(from_run, values.values()), strict=True))
    for reference in sources.references:
        origin = Origin.REGISTRY if reference.is_partial else Origin.REVIEWED
        for key, answers in read_answers(reference, schema, fields=fields, cases=cases).items():
            for case, answer in answers.items():
                earlier = best[key].get(case)
                under = earlier.content if earlier and reference.is_partial else None
                # A registry that gives only N does not take away the T that was extracted.
                if isinstance(answer, Stage) and isinstance(under, Stage):
                    answer = answer.completed_from(under, schema.by_key[key])
                best[key][case] = Held(answer, origin, earlier and earlier.extracted)
    return best
