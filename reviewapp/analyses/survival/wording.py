"""A comparison of two models in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

from analytics.survival.bootstrap import RESAMPLES
from analytics.survival.diagnostics import WHOLE_MODEL
from analytics.survival.performance import HORIZON
from reviewapp.analyses.layout import p_equals
from reviewapp.analyses.model_cases import IMPUTATION, IMPUTED

AMPLE_EVENTS = 10
WALD = "Hazard ratios have 95% Wald intervals."
REPEATED = "The analysis was repeated on complete cases, with Wald intervals."
CAUSE_SPECIFIC_C = (
    "That C is cause-specific: it ranks the event's rate among the living, not who will have it."
)
POOLED_TEST = "The likelihood-ratio test was pooled by Meng and Rubin's D3."
POOLED_OPTIMISM = (
    "These were shared among the imputations, and the optimism included what a model lost on an "
    "imputation other than its own."
)
AS_PUBLISHED = (
    "As published: a penalizer pulls hazard ratios towards 1 and makes the test conservative, and "
    "the intervals are the paper's, which are too narrow. Use this only to compare with the paper."
)
INTERVALS = (
    "Their intervals, and those of their differences, combine the resampled models' spread on "
    "their own cases, their spread on the original cases, and an allowance for error in the "
    "correction."
)
PUBLISHED_INTERVALS = (
    "The interval of a corrected C is the 2.5th to 97.5th percentile of the resampled models' "
    "performance on the original cases, and that of a difference is the same percentiles of the "
    "corrected differences."
)


def reading(
    row: dict[str, Any], hazards: list[dict[Any, Any]], *, is_cause_specific: bool
) -> Iterator[str]:
    test = f"likelihood-ratio {p_equals(row['lrt_p'])}"
    if row["lrt_p"] < 0.05:
        yield f"The added variables improve the model ({test})."
    else:
        yield f"These cases do not show that the added variables improve the model ({test})."
    if "delta_c" in row:
        sure = row["delta_c_low"] > 0 or row["delta_c_high"] < 0
        yield (
            f"Corrected for optimism, C goes from {row['c_base_corrected']:.3f} to "
            f"{row['c_full_corrected']:.3f}{'' if sure else ', a change that could be chance'}."
        )
        if is_cause_specific:
            yield CAUSE_SPECIFIC_C
    yield from cautions(row["events_per_variable"], hazards)


def cautions(events_per_term: float, hazards: list[dict[Any, Any]]) -> Iterator[str]:
    if events_per_term < AMPLE_EVENTS:
        yield f"With {events_per_term:.1f} events a term, this is exploratory."
    drifting = [hazard["variable"] for hazard in hazards if hazard["p_value"] < 0.05]
    if drifting := [name for name in drifting if name != WHOLE_MODEL]:
        yield f"The effect of {', '.join(drifting)} may not be constant over time."


def proportional_hazards(is_imputed: bool) -> str:
    pooled = ", pooled by the D2 rule" if is_imputed else ""
    return f"Proportional hazards were tested by Grambsch and Therneau's score test{pooled}."


def methods(
    base: list[str],
    added: list[str],
    penalizer: float,
    rows: Mapping[str, list[dict[Any, Any]]],
    *,
    as_published: bool,
) -> Iterator[str]:
    """`rows` are those of each table, which show what could be done with these cases."""
    penalty = f"a ridge penalizer of {penalizer:g}" if penalizer else "no penalty"
    is_imputed = bool(rows.get("missing"))
    cases = "cases" if rows["survival"][0]["method"] == IMPUTED else "complete cases"
    yield (
        f"A Cox model of {', '.join(base)} was compared with one that added {', '.join(added)}, on "
        f"the same {cases}, with Efron's ties and {penalty}, by the likelihood-ratio test."
    )
    if not rows.get("hazard-ratios"):
        yield "The models could not be fitted."
        return
    yield from (IMPUTATION, POOLED_TEST) if is_imputed else (WALD,)
    if any("delta_c" in row for row in rows["survival"]):
        measures = "Harrell's C was"
        if any("delta_ibs" in row for row in rows["survival"]):
            measures = f"Harrell's C and the integrated Brier score to {HORIZON} months were"
        yield f"{measures} corrected for optimism with {RESAMPLES:,} bootstrap resamples."
        yield from [POOLED_OPTIMISM] * is_imputed
        yield PUBLISHED_INTERVALS if as_published else INTERVALS
    yield proportional_hazards(is_imputed)
    if rows.get("calibration") and not as_published:
        yield "Calibration was corrected for optimism by the bootstrap too."
    if rows.get("complete-ratios"):
        yield REPEATED
