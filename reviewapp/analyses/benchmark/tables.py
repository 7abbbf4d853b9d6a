from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

import pandas as pd
from django.db.models import Sum

from analytics.benchmark import similarity
from analytics.benchmark.ranking import compare_runs, score_runs, share_by_run
from analytics.consensus import ALL_FIELDS
from extraction.fields import Field
from reviewapp.analyses.benchmark import matching
from reviewapp.analyses.benchmark.items import common_items
from reviewapp.analyses.benchmark.operations import is_favoured
from reviewapp.analyses.benchmark.records import record_tables
from reviewapp.analyses.findings import Findings, NamedTable, Progress
from reviewapp.analyses.labels import labelled
from reviewapp.analyses.layout import estimate
from reviewapp.analyses.models import Analysis
from reviewapp.analyses.requests import BenchmarkRequest
from reviewapp.benchmarking.embeddings import Scoring, vectors_of
from reviewapp.errors import Refused
from reviewapp.references.answers import mostly_withheld, right_answers
from reviewapp.references.holdouts import cases_in
from reviewapp.references.models import Reference
from reviewapp.references.samples import case_weights
from reviewapp.reviews.models import Method
from reviewapp.runs.models import Call, Run
from reviewapp.runs.values import reused_values

AS_PUBLISHED = (
    "As published: any two values match if their cosine reaches {threshold:g}, so opposite answers "
    "often do. Use this only to compare with the paper."
)
RANKING = [
    ("Run", "{run}|{about}"),
    ("Rank", "{rank:d}"),
    ("Accuracy", estimate("accuracy", ".1%")),
    ("Right", "{correct:,} of {n:,}"),
    ("Failed", "{failed:,}"),
    ("F1", "{f1:.1%}"),
    ("Strict F1", "{strict_f1:.1%}"),
    ("Before the rules", "{accuracy_before_rules:.1%}"),
    ("Seconds a case", "{seconds_per_case:,.1f}"),
    ("Tokens a case", "{prompt_tokens_per_case:,.0f} read|{output_tokens_per_case:,.0f} written"),
]
PAIRS = [
    ("Run", "{run}"),
    ("Against", "{other}"),
    ("Difference in accuracy", estimate("difference", "+.1%")),
    ("Only it was right", "{only_run:,}"),
    ("Only the other", "{only_other:,}"),
    ("p", "{p_value:p}"),
    ("Holm's p", "{p_holm:p}"),
]
SCENARIOS = [
    ("Run", "{run}"),
    ("Scenario", "{scenario}. {meaning}"),
    ("Cell", "{cell}"),
    ("Values", "{count:,}"),
]
CALIBRATION = [
    ("Threshold", "{threshold:.2f}"),
    ("F1 by the panel", "{panel_f1:.1%}"),
    ("F1 of the same model by cosine", "{seeding_f1:.1%}"),
    ("Gap", "{gap:.1%}"),
    ("Different values matched", "{falsely_matched:,} of {different_pairs:,}"),
    ("Equal values parted", "{falsely_parted:,} of {same_pairs:,}"),
]


def compute(analysis: Analysis, progress: Progress) -> Findings:
    study, request = analysis.study, analysis.request_as(BenchmarkRequest)
    reference, scoring = study.references.get(pk=request.reference), request.scoring
    runs = list(study.runs.filter(pk__in=[pin.id for pin in request.runs]).order_by("pk"))
    if analysis.as_published:  # the paper names no prefix
        scoring = scoring.model_copy(update={"prefix": ""})
    cosines_of = partial(_cosines, analysis, scoring, progress)
    unscored = [field for field in reference.fields if field.is_free_text and not scoring.model]
    fields = [field for field in reference.fields if field not in unscored]
    if not fields:
        raise Refused(f"“{reference}” holds only free text. Choose an embedding model to score it.")
    gutted = mostly_withheld(reference)
    if not (fields := [field for field in fields if field.key not in gutted]):
        raise Refused(f"“{reference}” came without most of its texts. Ask its sender for them.")

    drawn, held_out = request.drawn_cases, cases_in(request.holdouts)
    if analysis.as_published:
        answers = [answer for answer in reference.answers.all() if answer.as_reviewed]
        items = common_items(reference, answers, runs, fields, drawn, held_out)
        cosines = matching.cosine_table(items.pairs, cosines_of, partial=reference.is_partial)
        scores = similarity.judge(cosines, scoring.threshold)
        scores["why"] = scores["scenario"]
        more = list(_threshold_tables(reference, runs, scores))
        notes = [AS_PUBLISHED.format(threshold=scoring.threshold)]
    else:
        items = common_items(
            reference, list(right_answers(reference)), runs, fields, drawn, held_out
        )
        scores = matching.typed_scores(
            items.pairs, cosines_of, threshold=scoring.threshold, partial=reference.is_partial
        )
        if weights := case_weights(reference):
            scores["weight"] = scores["case"].map(weights)
        more = list(record_tables(items.pairs, partial=reference.is_partial))
        notes = list(_weighting(reference, scores))
    if unscored:
        labels = ", ".join(field.label for field in unscored)
        notes.append(f"Not scored, since free text needs an embedding model: {labels}.")
    tables = [*_rankings(reference, runs, items.fields, unscored, scores), *more]
    notes += [*items.notes, *_withholding(reference, gutted), *_caveats(reference, runs)]
    cases = scores["case"].unique().tolist()
    methods = list(
        _methods(reference, scoring, len(cases), len(runs), as_published=analysis.as_published)
    )
    return Findings(tables, cases, notes, methods, [run.pk for run in runs])


def _methods(
    reference: Reference, scoring: Scoring, cases: int, runs: int, *, as_published: bool
) -> Iterator[str]:
    yield (
        f"The runs were scored on the same {cases:,} cases against “{reference}” "
        f"({reference.get_kind_display().lower()}, SHA-256 {reference.digest})."
    )
    prefixed = f", each text after “{scoring.prefix.strip()}”" if scoring.prefix else ""
    cosine = (
        f"at a cosine of {scoring.threshold:g} or more under {scoring.model} "
        f"(digest {scoring.digest}{prefixed})"
    )
    if as_published:
        yield f"A value of any type matched the one that was reviewed {cosine}."
    else:
        yield (
            "Choices, numbers, dates and stages were compared as typed values, and a failed value "
            "counted as wrong."
        )
        if scoring.model:
            yield f"Free text matched {cosine}, unless a negation or a side differed."
        if case_weights(reference):
            yield "Rates were weighted by the inverse of each case's probability of being drawn."
    yield (
        "A field's interval is Wilson's, and that of all fields allows for a wholly misread case "
        "that the sample missed."
    )
    if runs > 1:
        yield "Runs were compared by an exact sign-flip test over cases, with Holm's adjustment."


def _rankings(
    reference: Reference,
    runs: Sequence[Run],
    fields: Sequence[Field],
    unscored: Sequence[Field],
    scores: pd.DataFrame,
) -> Iterator[NamedTable]:
    keys, cases = [field.key for field in fields], set(scores["case"])
    table = score_runs(scores, keys).assign(note="")
    ranking = table[table["field"] == ALL_FIELDS].drop(columns=["field", "note"])
    ranking["accuracy_before_rules"] = float("nan")
    if "correct_before_rules" in scores:
        before = share_by_run(scores, "correct_before_rules")
        ranking["accuracy_before_rules"] = ranking["run"].map(before)
    ranking = ranking.merge(pd.DataFrame(_about(run, reference, cases) for run in runs), on="run")
    yield NamedTable("ranking", "Ranking", ranking, RANKING)

    blank = [
        {"run": run, "field": field.key, "n": 0, "note": "not scored"}
        for run in ranking["run"]
        for field in unscored
    ]
    counts = dict.fromkeys(table.select_dtypes(int).columns, "Int64")
    table = pd.DataFrame(table.to_dict("records") + blank).astype(counts)
    table["favoured"] = table["run"].map(ranking.set_index("run")["favoured"])
    yield NamedTable("benchmark", "Accuracy by field", labelled(table, reference.fields))

    if len(runs) > 1:
        pairs = labelled(compare_runs(scores, list(ranking["run"]), keys), fields)
        yield NamedTable("pairs", "Paired tests", pairs[pairs["field"] == ALL_FIELDS], PAIRS)
        yield NamedTable("pairs-by-field", "Paired tests by field", pairs)
    mistakes = scores.loc[~scores["correct"], ["run", "case", "field", "why", "cosine"]]
    yield NamedTable("mistakes", "Mistakes", mistakes)


def _threshold_tables(
    reference: Reference, runs: Sequence[Run], judged: pd.DataFrame
) -> Iterator[NamedTable]:
    yield NamedTable("scenarios", "Scenarios", similarity.scenario_table(judged), SCENARIOS)
    yield NamedTable("sweep", "Rates at each threshold", similarity.sweep(judged))
    # The reviewed run matches itself at any threshold, so a later run of its model tells more.
    seeding = [run.name for run in runs if is_favoured(run, reference)]
    table = similarity.calibration(judged, seeding[-1] if seeding else None)
    yield NamedTable("calibration", "Calibration of the threshold", table, CALIBRATION)


def _about(run: Run, reference: Reference, cases: Collection[int]) -> dict[str, object]:
    """The cost is that of every call for these cases, retries included. Reuse leaves it unknown."""
    costs = ("seconds", "prompt_tokens", "output_tokens")
    calls = Call.objects.filter(run_case__run=run).order_by().values_list("run_case__case")
    totals = calls.annotate(*(Sum(name) for name in costs))
    spent = [amounts for case, *amounts in totals if case in cases]
    if reused_values(run).exists():
        spent = []
    per_case = {}
    for at, name in enumerate(costs):
        total = sum(amounts[at] for amounts in spent)
        per_case[f"{name}_per_case"] = total / len(cases) if spent else float("nan")
    favoured = is_favoured(run, reference)
    return {
        "run": run.name,
        "run_id": run.pk,
        "model": run.model,
        "favoured": favoured,
        "about": f"{run.model_label}; favoured" if favoured else run.model_label,
    } | per_case


def _weighting(reference: Reference, scores: pd.DataFrame) -> Iterator[str]:
    if "weight" in scores and scores["weight"].nunique() > 1:
        yield (
            "The sample holds some kinds of case more often than the cohort does, so rates are "
            "weighted to the cohort. Counts are not."
        )
    elif reference.is_copy and reference.origin.get("sample") == Method.STRATIFIED.label:
        yield (
            "This copy's cases are a stratified sample and came without their weights, so the "
            "rates describe only these cases."
        )


def _withholding(reference: Reference, gutted: Collection[str]) -> Iterator[str]:
    if withheld := reference.withheld_answers.count():
        yield f"Answers that the reference's sender withheld, which are not scored: {withheld:,}."
    if labels := [field.label for field in reference.fields if field.key in gutted]:
        yield f"Not scored, since most of their texts were withheld: {', '.join(labels)}."


def _caveats(reference: Reference, runs: Sequence[Run]) -> Iterator[str]:
    if reference.caution:
        yield reference.caution
    if favoured := [f"“{run}”" for run in runs if is_favoured(run, reference)]:
        yield (
            f"Favoured: {', '.join(favoured)}. The panel reviewed this model's values, so the "
            "reference has its wording, and any mistake of its that they overlooked."
        )
    prompts = {(run.plan["system"], str(run.plan["prompts"])) for run in runs if run.plan}
    if len(prompts) > 1:
        yield "The language models were not given the same prompts, so this compares those too."


def _cosines(
    analysis: Analysis, scoring: Scoring, progress: Progress, pairs: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], float]:
    wanted = set(pairs)
    texts = {text for one, other in wanted if one != other for text in (one, other)}
    vectors = vectors_of(analysis.study, scoring, texts, progress)
    return {
        (one, other): 1.0 if one == other else float(vectors[one] @ vectors[other])
        for one, other in wanted
    }
