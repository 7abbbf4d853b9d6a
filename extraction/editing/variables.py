"""Carrying a change of a field over to the variables that read it."""

from collections.abc import Iterator

from extraction.editing.field_change import FieldChange
from extraction.editing.layout import Data
from extraction.fields import Field, FieldType
from extraction.schema.cohort import Variable


def follow_variables(change: FieldChange, cohort: Data) -> Iterator[str]:
    """Changes `cohort` in place, and yields a note of whatever it dropped or decided."""
    old, new = change.old, change.new
    tables = cohort.get("variables", {})
    for ending in ("_t", "_n", "_m") if old.type is FieldType.TNM else ("",):
        if (automatic := old.key + ending) not in tables:
            _rename_in_models(cohort, automatic, new.key + ending if new else None)
    for key in [key for key, table in tables.items() if table["field"] == old.key]:
        label = tables[key]["label"]
        if not new or not (carried := _carried(change, new, tables[key])):
            del tables[key]
            _rename_in_models(cohort, key, None)
            yield f"Dropped the cohort's variable “{label}”: it needs “{old.label}” as it was."
            continue
        tables[key] = carried
        if new.type is FieldType.CHOICE and change.added and carried["levels"][-1].get("values"):
            yield f"The cohort's variable “{label}” has new levels: {', '.join(change.added)}."
        if new.unit != old.unit and carried.get("levels"):
            yield f"The bands of the cohort's variable “{label}” are still in the old unit."


def _carried(change: FieldChange, new: Field, before: Data) -> Data | None:
    if new.type is not change.old.type:
        return None
    table = before | {"field": new.key}
    if before["label"] == change.old.label != new.label:
        # Models, commands and the headings of outcomes may still call it by the old one.
        aliases = dict.fromkeys([*before.get("aliases", ()), change.old.label])
        table |= {"label": new.label, "aliases": list(aliases)}
    if new.options:
        table["levels"] = list(_levels(change, new, before["levels"]))
    for attempt in (table, {name: table[name] for name in table if name != "reference"}):
        try:
            Variable.model_validate(attempt).check_against(new)
        except ValueError:
            continue
        return attempt
    return None


def _levels(change: FieldChange, new: Field, levels: list[Data]) -> Iterator[Data]:
    for level in levels:
        if not level.get("values"):  # It takes the rest, new options included.
            yield level
            return
        if values := change.options(value.strip() for value in level["values"]):
            yield level | {"values": values}
    if new.type is FieldType.CHOICE:
        yield from ({"label": option, "values": [option]} for option in change.added)


def _rename_in_models(cohort: Data, old: str, new: str | None) -> None:
    for model in cohort.keys() & {"base", "added"}:
        renamed = [new if name == old else name for name in cohort[model]]
        cohort[model] = [name for name in renamed if name]
