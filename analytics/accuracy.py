"""How often a panel's majority accepted the values that it was shown."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from analytics.consensus import (
    ALL_FIELDS,
    Outcome,
    Tables,
    by_group,
    majority,
    pooled_then_by_field,
)
from analytics.estimation.arrays import Floats
from analytics.estimation.intervals import weighted_share
from analytics.estimation.rates import CELLS, rate_intervals, rates_of, resample_cases


def accuracy_table(
    verdicts: pd.DataFrame, fields: Sequence[str], *, as_published: bool = False, seed: int = 0
) -> pd.DataFrame:
    """Confusion counts and rates from a verdict table, for all fields together and then for each.

    The cells are those of doi:10.1038/s41698-026-01521-y: a value is a positive and Not inferred a
    negative. It is true if it was settled so, or else if the majority accepted it. Counts are
    plain. By default rates are weighted to the cohort (Horvitz and Thompson, 1952, Journal of the
    American Statistical Association 47:663). As published they are not, a blank is a Disagree, and
    nothing is settled.
    """
    return accuracy_tables(verdicts, fields, {}, as_published=as_published, seed=seed).by_field


def accuracy_by_group(
    verdicts: pd.DataFrame, groups: Mapping[str, str], *, as_published: bool = False, seed: int = 0
) -> pd.DataFrame:
    """As `accuracy_table`, with a row for each group of fields. `groups` gives each field's."""
    return accuracy_tables(verdicts, [], groups, as_published=as_published, seed=seed).by_group


def accuracy_tables(
    verdicts: pd.DataFrame,
    fields: Sequence[str],
    groups: Mapping[str, str],
    *,
    as_published: bool = False,
    seed: int = 0,
) -> Tables:
    """Both of those, in the time of one."""
    items = _items(verdicts, as_published)
    by_field, grouped = dict(pooled_then_by_field(items, fields)), dict(by_group(items, groups))
    resampled = iter(_resampled(items, [*by_field.values(), *grouped.values()], seed))
    of_fields = [
        {"field": field} | _row(own, next(resampled), pooled=field == ALL_FIELDS)
        for field, own in by_field.items()
    ]
    of_groups = [
        {"group": group} | _row(own, next(resampled), pooled=True) for group, own in grouped.items()
    ]
    return Tables(pd.DataFrame(of_fields), pd.DataFrame(of_groups))


def accuracy_by_reviewer(
    verdicts: pd.DataFrame, fields: Sequence[str], *, as_published: bool = False
) -> pd.DataFrame:
    """The counts and rates if each reviewer in turn were the whole panel."""
    rows = []
    for reviewer, own in verdicts.groupby("reviewer", observed=True, sort=False):
        for field, items in pooled_then_by_field(_items(own, as_published), fields):
            cells = _cells(items)
            rates = rates_of(cells.sum(axis=0))
            rows.append({"reviewer": reviewer, "field": field} | _counts(cells) | rates)
    return pd.DataFrame(rows)


def _items(verdicts: pd.DataFrame, as_published: bool) -> pd.DataFrame:
    items = majority(verdicts, as_published=as_published)
    if as_published:
        items = items.assign(weight=1.0, stratum="", is_tied=False)
    else:
        items = _following_the_settled(items, verdicts)
    return items.assign(case=pd.factorize(items["case_id"])[0])


def _following_the_settled(items: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
    """A tie is not right until it is settled: leaving it out would drop just the doubtful ones."""
    items.loc[items["is_tied"], "outcome"] = Outcome.REJECTED
    if "settled" in verdicts:
        by_item = verdicts.groupby(["case_id", "field"], observed=True)["settled"]
        settled = by_item.first().astype("boolean").reset_index(drop=True)
        items.loc[settled.fillna(False), "outcome"] = Outcome.ACCEPTED
        items.loc[~settled.fillna(True), "outcome"] = Outcome.REJECTED
        items["is_tied"] &= settled.isna()
    return items


def _cells(items: pd.DataFrame) -> Floats:
    """A row for each item, with its weight in its cell. One without a majority is in none."""
    outcome, abstained = items["outcome"].array, items["abstained"].to_numpy()
    right, wrong = outcome == Outcome.ACCEPTED, outcome == Outcome.REJECTED
    cells = [right & ~abstained, wrong & ~abstained, right & abstained, wrong & abstained]
    return np.asarray(np.array(cells) * items["weight"].to_numpy()).T  # by column, for speed


def _counts(cells: Floats) -> dict[str, object]:
    return dict(zip(CELLS, map(int, np.count_nonzero(cells, axis=0)), strict=True))


def _resampled(items: pd.DataFrame, parts: Sequence[pd.DataFrame], seed: int) -> Floats:
    """Each part's cells in each resample. All parts share one drawing of cases."""
    strata = items.drop_duplicates("case")["stratum"]
    totals = np.zeros((len(parts), len(strata), len(CELLS)))
    for by_case, part in zip(totals, parts, strict=True):
        np.add.at(by_case, part["case"].to_numpy(), _cells(part))
    return resample_cases(totals.swapaxes(0, 1), strata, seed=seed).swapaxes(0, 1)


def _row(items: pd.DataFrame, resampled: Floats, *, pooled: bool) -> dict[str, object]:
    settled = items[items["outcome"] != Outcome.UNRESOLVED]
    unresolved, tied = len(items) - len(settled), int(items["is_tied"].sum())
    cells = _cells(settled)
    rates = rates_of(cells.sum(axis=0))
    strict = {name: rates.pop(name) for name in ("strict_recall", "strict_f1")}
    right = settled["outcome"] == Outcome.ACCEPTED
    _, accuracy = weighted_share(right, settled["weight"], settled["case_id"] if pooled else None)
    intervals = rate_intervals(cells, settled["case"].to_numpy(), resampled)
    return {
        **_counts(cells),
        "unresolved": unresolved,
        **rates,
        "n": len(settled),
        "accuracy_low": accuracy.low,
        "accuracy_high": accuracy.high,
        **strict,
        **{
            f"{name}_{end}": limit
            for name, interval in intervals.items()
            for end, limit in interval._asdict().items()
        },
        "note": " ".join(_notes(unresolved, tied, *cells.sum(axis=0))),
        "tied": tied,
    }


def _notes(unresolved: int, tied: int, tp: float, fp: float, tn: float, fn: float) -> Iterator[str]:
    if not tp + fp + tn + fn:
        yield "No value has a majority."
        return
    if tied:
        yield f"Ties count as wrong until they are settled: {tied}."
    if unresolved == 1:
        yield "1 value without a majority is left out."
    elif unresolved:
        yield f"{unresolved} values without a majority are left out."
    if not tp + fp:
        yield "Precision is undefined: every value was Not inferred."
    if not tp + fn:
        yield "Recall is undefined: there is no true positive and no false negative."
