"""A Cox model corrected for extraction error, from the study's random samples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from analytics.survival.cox import CannotFit
from analytics.survival.imputation import impute
from analytics.survival.raking import (
    Raked,
    cases_needed,
    check_events,
    combined,
    events_needed,
    rake,
)
from reviewapp.analyses.cohort_inputs import Inputs
from reviewapp.analyses.findings import NamedTable
from reviewapp.analyses.hazard_ratios import with_contrasts
from reviewapp.analyses.model_cases import COMPLETE_CASES, IMPUTED, ModelCases
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import CoxRequest
from reviewapp.cohorts.pins import DatasetPin
from reviewapp.datasets.dataset import Dataset, Share, own_keys
from reviewapp.datasets.following import rule_keys
from reviewapp.errors import Refused
from reviewapp.references.models import Reference
from reviewapp.references.samples import is_random_sample, sample_of
from reviewapp.reviews.models import Method

RAKED, TITLE = "raked", "Corrected for extraction error"
FURTHER_SAMPLES = (25, 50, 100, 200, 400, 800, 1600)


def corrections(analysis: Analysis, inputs: Inputs, strata: Sequence[str]) -> list["Correction"]:
    """One for each set of the model's fields that some sample checked, the fullest first."""
    dataset, request = inputs.cohort.sources.dataset, analysis.request_as(CoxRequest)
    declared = analysis.study.references.filter(pk__in=request.samples)
    shares = [
        *(share for share in dataset.references if share.source.round_id),
        *(Share(reference, tuple(reference.field_keys)) for reference in declared),
    ]
    checked = [
        (share, frozenset(share.keys_in(dataset.schema) & extracted_fields(inputs)))
        for share in shares
        if is_random_sample(share.source)
    ]
    sets = sorted(
        {keys for _, keys in checked if keys}, key=lambda keys: (-len(keys), sorted(keys))
    )
    return [
        Correction(analysis, inputs, strata, keys, [share for share, own in checked if keys <= own])
        for keys in sets
    ]


def how_to_correct(inputs: Inputs, *, events: int, terms: int) -> str:
    """For a model that no random sample corrects."""
    dataset, keys = inputs.cohort.sources.dataset, extracted_fields(inputs)
    labels = ", ".join(field.label for field in dataset.schema.fields if field.key in keys)
    said = "These ratios take the extracted values to be right."
    if dataset.study.rounds.filter(sampling__method=Method.CERTIFYING.value).exists():
        said += (
            " A round that certifies cannot correct them, since it is no sample of a fixed size."
        )
    if events < (needed := events_needed(terms)):
        return (
            f"{said} Too few patients have had the event to correct them for extraction error: "
            f"{events:,}, where a model of this size needs {needed:,}."
        )
    size = cases_needed(terms, cases=inputs.cohort.sources.count_cases(), events=events)
    return (
        f"{said} To correct them for extraction error, review a random sample of {size:,} cases "
        "or more (Review → Rounds → Draw a sample) and freeze its reference, or import one. Then "
        f"compute this again. The sample needs only these fields: {labels}."
    )


def extracted_fields(inputs: Inputs) -> set[str]:
    """Of those that the variables and the filter read, the ones that a run gives."""
    return inputs.fields & _given_by_runs(inputs.cohort.sources.dataset)


class Correction:
    """For errors in some fields, by samples that each checked them all."""

    def __init__(
        self,
        analysis: Analysis,
        inputs: Inputs,
        strata: Sequence[str],
        fields: frozenset[str],
        shares: Sequence[Share[Reference]],
    ) -> None:
        self._analysis, self._request = analysis, analysis.request_as(CoxRequest)
        self._inputs, self._strata, self._fields, self._shares = inputs, strata, fields, shares
        self._dataset = inputs.cohort.sources.dataset
        samples = [sample_of(share.source) for share in shares]
        self._population = set[int]().union(*(sample.population for sample in samples))
        self._weights = combined(
            [(pd.Series(sample.weights, dtype=float), sample.population) for sample in samples]
        )
        self.n = self.events = 0  # of the reviewed cases in the model, once they are known

    @cached_property
    def raked(self) -> Raked:
        """It can raise `CannotFit`."""
        method = IMPUTED if self._request.imputes else COMPLETE_CASES
        read, true = self._cases(self._as_read()), self._cases(self._as_reviewed())
        cohort, reviewed = read.of(method), true.of(method)
        cohort = cohort[cohort.index.isin(self._population)]
        reviewed = reviewed[reviewed.index.isin(self._weights.index)]
        self.n, self.events = len(reviewed), int(reviewed["event"].sum())
        truth = true.predictors.loc[reviewed.index]
        check_events(self.events, truth.drop(columns=list(self._strata)))
        # From the sample alone, since the other cases would lend it their errors.
        truths = impute(reviewed, truth, seed=self._analysis.seed, strata=self._strata)
        outcome = pd.concat([cohort, reviewed[~reviewed.index.isin(cohort.index)]])
        weights = self._weights[self._weights.index.isin(outcome.index)]
        extracted = read.predictors.loc[cohort.index]
        return rake(outcome, extracted, truths, weights, strata=self._strata)

    def notes(self) -> Iterator[str]:
        yield (
            f"“{TITLE}” comes from the right answers of a random sample ({self._names}), weighted "
            "to match the whole cohort. It does not rely on the extraction being right."
        )
        if unchecked := extracted_fields(self._inputs) - self._fields:
            labels = [
                field.label for field in self._dataset.schema.fields if field.key in unchecked
            ]
            yield f"That sample did not check {', '.join(labels)}, so errors there remain."
        times = self._inputs.cohort.times(self._request.endpoints[0])
        if outside := int((~times.index.isin(self._population)).sum()):
            yield (
                "Cases that the sample could not have drawn, such as those added since, are left "
                f"out of the corrected ratios: {outside:,}."
            )

    def methods(self) -> Iterator[str]:
        gaps = ", after imputing their gaps from each other" if self._request.imputes else ""
        yield (
            "Hazard ratios were corrected for extraction error by generalised raking (Breslow and "
            f"colleagues, 2009). The model was fitted to the right answers of {self.n:,} randomly "
            f"drawn cases with {self.events:,} events ({self._names}){gaps}. Their weights "
            "were calibrated to the cohort's influence functions under the extracted values, and "
            "the variance allows for both phases of sampling."
        )

    def forecast(self) -> Iterator[NamedTable]:
        """Nothing where every case has been reviewed."""
        cohort, reviewed = len(self._population), len(self._weights)
        if reviewed >= cohort:
            return
        sizes = [size for size in FURTHER_SAMPLES if reviewed / 4 <= size < cohort - reviewed][:3]
        table = with_contrasts(self.raked.ratios)[["contrast"]].copy()
        layout = [("Variable", "{contrast}")]
        for size in [*sizes, cohort]:
            table[f"with_{size}"] = self.raked.narrowing(size, cohort)
            heading = f"A new sample of {size:,}" if size < cohort else f"All {cohort:,} cases"
            layout.append((heading, f"{{with_{size}:.0%}}"))
        yield NamedTable("more-review", "How much more review would narrow them", table, layout)

    @property
    def _names(self) -> str:
        return " and ".join(f"“{share.source}”" for share in self._shares)

    def _as_read(self) -> Dataset:
        """Before any reference or edit, so that being drawn changes nothing about a case.

        A registry still gives the fields that no run does.
        """
        schema = self._dataset.schema
        others = schema.by_key.keys() - _given_by_runs(self._dataset)
        references = tuple(
            replace(share, field_keys=tuple(kept))
            for share in self._dataset.references
            if not is_random_sample(share.source)
            and (kept := own_keys(share.source, schema, others & share.keys_in(schema)))
        )
        return replace(self._dataset, references=references, last_edit=0)

    def _as_reviewed(self) -> Dataset:
        """No run stands in for a checked field, so an answer that a sample lacks is a gap."""
        dataset, schema = self._dataset, self._dataset.schema
        wanted, ruled = self._inputs.fields - self._fields, rule_keys(dataset)
        wanted |= ruled - self._fields if wanted & ruled else set()
        runs = tuple(
            replace(share, field_keys=tuple(kept))
            for share in dataset.runs
            if (kept := own_keys(share.source, schema, wanted & share.keys_in(schema)))
        )
        dataset = replace(dataset, runs=runs, is_of_chosen_run=False)
        for share in self._shares:
            dataset = dataset.with_reference(share.source, share.field_keys)
        return dataset

    def _cases(self, dataset: Dataset) -> ModelCases:
        pinned = DatasetPin.model_validate(dataset.pinned)
        sources = self._request.sources.model_copy(update={"dataset": pinned})
        try:
            inputs = Inputs(dataset.study, self._request.model_copy(update={"sources": sources}))
            cases = ModelCases(inputs, self._request.endpoints[0], seed=self._analysis.seed)
        except Refused:
            raise CannotFit(
                "A variable has no values from a run, or none from the random sample."
            ) from None
        # A label depends on which other columns the dataset has.
        cases.predictors.columns = pd.Index([column.label for column in self._inputs.columns])
        return cases


def _given_by_runs(dataset: Dataset) -> set[str]:
    return {key for share in dataset.runs for key in share.keys_in(dataset.schema)}
