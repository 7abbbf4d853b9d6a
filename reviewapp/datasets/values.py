"""Reading a dataset: its runs, its references over them, its edits over those, and then rules."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache

from extraction.fields import Field
from extraction.resolve.dated import resolve_dated
from extraction.schema.lineage import counterparts
from extraction.values import Content, Stage
from reviewapp.bulk import among
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.following import RunValues, follow_rules, rule_keys
from reviewapp.datasets.held import Held, Origin, Values
from reviewapp.datasets.models import Edit
from reviewapp.references.answers import read_answers
from reviewapp.references.models import Reference
from reviewapp.runs.candidates import dated_candidates
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.values import Extracted, read_values

Cases = Collection[int] | None


def read_dataset(
    dataset: Dataset, *, cases: Cases = None, fields: Collection[str] | None = None
) -> Values:
    """Of all cases and fields, unless some are named."""
    wanted = set(dataset.schema.by_key if fields is None else fields)
    ruled = rule_keys(dataset)
    ruled = ruled if wanted & ruled else set()
    values: Values = defaultdict(dict)
    runs = list(_lay_runs(dataset, values, wanted | ruled, cases))
    # The cases whose rules may have been applied to other values than they have now.
    mixed = {case for key in ruled for case in values[key]} if _is_patchwork(dataset) else set()
    for key, case in _take_back(dataset, values, cases) if dataset.reports_left_out else ():
        if key in ruled:
            mixed.add(case)
    for share in dataset.references:
        keys = share.keys_in(dataset.schema) & (wanted | ruled)
        answers = read_answers(share.source, dataset.schema, fields=keys, cases=cases)
        for key, by_case in answers.items():
            _lay_reference(share.source, dataset.schema.by_key[key], by_case, values[key])
            if key in ruled and share.rules_follow:
                mixed.update(by_case)
    for key, edit, content in edits_in_force(dataset, cases):
        if key in wanted | ruled:
            under = values[key].get(edit.case_id)
            values[key][edit.case_id] = _over(under, content, Origin.EDITED, edit)
            if key in ruled:
                mixed.add(edit.case_id)
    follow_rules(dataset, values, mixed, runs)
    return defaultdict(dict, {key: values[key] for key in wanted if values[key]})


def edits_in_force(dataset: Dataset, cases: Cases = None) -> Iterator[tuple[str, Edit, Content]]:
    """Oldest first, each with the key and the content that the dataset's schema gives it."""
    edits = dataset.edits if cases is None else dataset.edits.filter(case__in=cases)
    renamed = cache(lambda version: counterparts(version.schema, dataset.schema))
    for edit in edits.prefetch_related("schema_version"):
        if counterpart := renamed(edit.schema_version).get(edit.key):
            yield counterpart.field.key, edit, counterpart.carry(edit.content)


def _is_patchwork(dataset: Dataset) -> bool:
    return len(dataset.runs) > 1 or any(
        len(share.field_keys) < len(share.source.field_keys) for share in dataset.runs
    )


def _lay_runs(
    dataset: Dataset, values: Values, keys: set[str], cases: Cases
) -> Iterator[RunValues]:
    """The latest first. It gives what each run's rules saw of these fields, adopted or not."""
    for share in reversed(dataset.runs):
        run, adopted = share.source, share.keys_in(dataset.schema) & keys
        if not adopted or _is_covered(run, [values[key] for key in adopted], cases):
            continue
        given = read_values(run, dataset.schema, fields=keys, cases=cases)
        for key in adopted:
            values[key] = _as_held(run, given[key]) | values[key]
        # Another tool's score answers to its own reasons, which its other values do not show.
        if run.source != Run.Source.IMPORT:
            yield given


def _take_back(dataset: Dataset, values: Values, cases: Cases) -> Iterator[tuple[str, int]]:
    """Settles each dated value again without the late reports, and gives those that it changed."""
    wanted = dataset.study.cases.filter(among("pk", cases))
    origins = {case.pk: case.origin for case in wanted.defer("identifier")}
    for run in {share.source for share in dataset.runs if share.source.dated_keys}:
        own = run.schema_version.schema
        back = counterparts(dataset.schema, own)
        for (key, case), answers in dated_candidates(run, dataset.schema, cases).items():
            held, rule = values[key].get(case), own.merging.when(back[key].field)
            if held is None or held.run != run:
                continue
            early = [one for one in answers if one.source.report not in dataset.reports_left_out]
            if rule is None:  # a record is made of all its notes, early or late
                del values[key][case]
            elif len(early) < len(answers):
                content = resolve_dated(rule, early, origins[case]).content
                values[key][case] = Held(content, Origin.RAW, run, run, Extracted(content, content))
                yield key, case


def _is_covered(run: Run, fields: list[dict[int, Held]], cases: Cases) -> bool:
    """Later runs give all that it could, which saves reading it."""
    if not all(fields):
        return False
    read = run.current_cases.filter(status__in=RunCase.FINISHED)
    its_cases = set(read.filter(among("case", cases)).values_list("case", flat=True))
    return all(its_cases <= by_case.keys() for by_case in fields)


def _as_held(run: Run, by_case: dict[int, Extracted]) -> dict[int, Held]:
    # Cases that have the same value share one object, so it is made once for them all.
    distinct = {id(value): value for value in by_case.values()}
    held = {
        identity: Held(
            value.content, Origin.CORRECTED if value.is_corrected else Origin.RAW, run, run, value
        )
        for identity, value in distinct.items()
    }
    return {case: held[id(value)] for case, value in by_case.items()}


def _lay_reference(
    reference: Reference, field: Field, answers: dict[int, Content], values: dict[int, Held]
) -> None:
    origin = Origin.REGISTRY if reference.is_partial else Origin.REVIEWED
    for case, answer in answers.items():
        under = values.get(case)
        values[case] = _over(under, answer, origin, reference)
        if reference.is_partial and under:
            values[case] = _completed(values[case], under, field)


def _over(under: Held | None, content: Content, origin: Origin, giver: Edit | Reference) -> Held:
    if under is None:
        return Held(content, origin, giver)
    return Held(content, origin, giver, under.run, under.extracted)


def _completed(held: Held, under: Held, field: Field) -> Held:
    """A registry that gives only N neither takes away the extracted T nor vouches for it."""
    given = held.content
    if not (isinstance(given, Stage) and isinstance(under.content, Stage)):
        return held
    whole = given.completed_from(under.content, field)
    parts = {
        part.letter: held.origin if given.part(part.letter) else under.origin_of(part.letter)
        for part in whole.parts
    }
    origins = sorted(set(parts.values()), key=list(Origin).index)
    mixed = tuple(parts.items()) if len(origins) > 1 else ()
    return held._replace(content=whole, origin=origins[-1], parts=mixed)
