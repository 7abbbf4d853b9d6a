"""The rows that a result's models used, as the tables that model.R reads."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from django.utils.text import slugify

from reviewapp.analyses.findings import NamedTable
from reviewapp.analyses.model_cases import ModelCases


def model_rows(
    models: Sequence[ModelCases], roles: Sequence[str], *, method: str, penalizer: float = 0
) -> Iterator[NamedTable]:
    """`models` are one for each endpoint, and `roles` one for each of their columns."""
    columns = models[0].columns
    # Numbered, so that each is a name in R, and none is another's or a word of the script's.
    names = {
        column.label: f"v{place}_{slugify(column.label).replace('-', '_')[:30]}"
        for place, column in enumerate(columns, start=1)
    }
    variables = pd.DataFrame(
        {"column": names[column.label], "label": column.label, "role": role, "level": level}
        for column, role in zip(columns, roles, strict=True)
        for level in column.model_levels or [None]  # type: ignore[list-item]
    )
    rows = pd.concat(_rows(cases, method, names) for cases in models)
    drawn = [gaps for cases in models for gaps in _drawn(cases, names)]
    imputations = pd.concat(drawn) if drawn else pd.DataFrame(columns=["endpoint", "case"])
    yield NamedTable("rows", "The rows that were used", rows)
    yield NamedTable("variables", "Their variables", variables.assign(penalizer=penalizer))
    yield NamedTable("imputations", "Their imputed values", imputations)


def _rows(cases: ModelCases, method: str, names: dict[str, str]) -> pd.DataFrame:
    outcome = cases.of(method)
    given = {"months": outcome["months"], "event": outcome["event"].astype(int)}
    values = {name: _stored(cases.predictors[label]) for label, name in names.items()}
    which = {"endpoint": cases.endpoint, "case": outcome.index}
    return pd.DataFrame(which | given | values, outcome.index)


def _drawn(cases: ModelCases, names: dict[str, str]) -> Iterator[pd.DataFrame]:
    for label, name in names.items():
        lacks = cases.predictors[label].isna()
        if cases.imputations and lacks.any():
            values = {
                f"imputation_{number}": _stored(table.loc[lacks, label])
                for number, table in enumerate(cases.imputations, start=1)
            }
            which = {"endpoint": cases.endpoint, "case": lacks.index[lacks], "column": name}
            yield pd.DataFrame(which | values)


def _stored(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """A level goes by its number, from 1."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return (values.cat.codes + 1).astype("Int64").mask(values.isna())
    return values
