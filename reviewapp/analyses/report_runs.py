"""The runs in the study report's methods. What several have in common is said once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db.models import Count, Sum
from django.template.defaultfilters import floatformat, pluralize
from django.utils.formats import date_format
from django.utils.timezone import localtime

from extraction.llm.plan import Plan
from reviewapp.runs.models import Call, Run
from reviewapp.runs.progress import progress_of
from reviewapp.runs.selection import Selection

Facts = dict[str, str]  # by heading


class Alike(NamedTuple):
    """Runs of the same fields under the same schema, such as an experiment's."""

    facts: dict[Run, Facts]
    repeats: int  # further runs of the same models and wordings, which are only counted

    @property
    def total(self) -> int:
        return len(self.facts) + self.repeats

    @property
    def shared(self) -> Facts:
        first, *others = self.facts.values()
        return {
            heading: fact
            for heading, fact in first.items()
            if all(other[heading] == fact for other in others)
        }

    @property
    def headings(self) -> list[str]:
        """Of what differs."""
        shared = self.shared
        return [heading for heading in next(iter(self.facts.values())) if heading not in shared]

    @property
    def rows(self) -> list[tuple[Run, list[str]]]:
        headings = self.headings
        return [(run, [own[heading] for heading in headings]) for run, own in self.facts.items()]


def grouped(runs: Iterable[Run], repeats: Iterable[Run] = ()) -> list[Alike]:
    groups: dict[object, dict[Run, Facts]] = defaultdict(dict)
    for run in runs:
        groups[_kind(run)][run] = dict(_facts(run))
    counts = Counter(map(_kind, repeats))
    return [Alike(facts, counts[kind]) for kind, facts in groups.items()]


def _kind(run: Run) -> object:
    return run.schema_version_id, tuple(run.field_keys), bool(run.plan)


def _facts(run: Run) -> Iterator[tuple[str, str]]:
    plan = Plan.model_validate(run.plan) if run.plan else None
    fields, progress = len(run.field_keys), progress_of(run)
    rules = f"rules of {run.rules}" if run.has_rules else "no rules"
    yield "Model", f"{run.model_label}, digest {plan.digest}" if plan else run.model_label
    yield "Schema", f"{run.schema_version}; {fields} field{pluralize(fields)}; {rules}"
    yield "Cases", f"{progress.finished:,}, of which {progress.failed:,} had a failed value"
    yield "Reports", str(Selection.model_validate(run.selection))
    yield "Started", date_format(localtime(run.created_at), "j F Y")
    if plan:
        votes = f", majority of {plan.votes}" if plan.votes > 1 else ""
        yield "Asking", f"{plan.mode.label}; {run.variant} wording{votes}"
        yield "Sampling", f"temperature {plan.temperature}, seed {plan.seed}"
        yield "Options", ", ".join(_options(plan))
        yield "Compute", _compute(run)


def _options(plan: Plan) -> Iterator[str]:
    yield from (f"{name} {floatformat(value, -2)}" for name, value in plan.sampling.items())
    yield f"context {plan.context:,} tokens, reply up to {plan.reply_tokens:,}"
    if plan.think:
        yield "with reasoning"


def _compute(run: Run) -> str:
    cost = Call.objects.filter(run_case__run=run).aggregate(
        calls=Count("pk"),
        seconds=Sum("seconds", default=0),
        read=Sum("prompt_tokens", default=0),
        written=Sum("output_tokens", default=0),
    )
    words = "{calls:,} calls in {seconds:,.0f} s; {read:,} tokens read and {written:,} written"
    return words.format(**cost)
