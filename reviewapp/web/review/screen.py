"""What the review screen shows of one case."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat

from extraction.fields import Field, FieldType
from extraction.schema import Schema
from reviewapp.reviews.models import Assignment, Plant, Verdict
from reviewapp.runs.models import RunCase, StoredValue
from reviewapp.web.reading import ReadingPane, pane_of_reading
from reviewapp.web.templatetags.answers import answer_in_words

AGREES = {"agree": True, "disagree": False, "none": None}
_WORDS = {agrees: word for word, agrees in AGREES.items()}
# The digits, then the row beneath them. 0 is kept for Not inferred.
_OPTION_KEYS = "123456789QWERTY"


@dataclass(frozen=True)
class Row:
    field: Field
    verdict: Verdict
    plant: Plant | None = None

    @property
    def shown(self) -> StoredValue:
        item = self.verdict.item
        if self.plant and not self.plant.is_revealed:
            return self.plant.shown(self.field, item.value)
        return item.shown

    @property
    def revealed(self) -> Plant | None:
        return self.plant if self.plant and self.plant.is_revealed else None


def rows_of(assignment: Assignment, schema: Schema) -> list[Row]:
    verdicts = assignment.verdicts.select_related("item__value", "item__correction__value")
    by_key = {verdict.item.value.field: verdict for verdict in verdicts}
    plants = {plant.item_id: plant for plant in assignment.plants.all()}
    return [
        Row(field, verdict, plants.get(verdict.item_id))
        for field in schema.fields
        if (verdict := by_key.get(field.key))
    ]


def keyed_options(field: Field) -> list[tuple[str, str]]:
    """Each option of a choice with its key, while the keys last. Other types are typed in."""
    options = field.option_values if field.type is FieldType.CHOICE else ()
    return list(zip(options, chain(_OPTION_KEYS, repeat("")), strict=False))


def pane_of(run_case: RunCase, schema: Schema, rows: Sequence[Row]) -> ReadingPane:
    """While any question awaits its answer, nothing in it may show what was extracted."""
    if asked := [row.field for row in rows if row.verdict.awaits_answer]:
        return ReadingPane(run_case.reports.all(), asked, {})
    fields = [row.field for row in rows]
    evidence = {row.field.key: row.shown.spans for row in rows}
    dated = {
        row.field: row.shown.content(row.field)
        for row in rows
        if schema.merging.is_dated(row.field)
    }
    return pane_of_reading(run_case, fields, evidence, dated)


def as_stored(verdict: Verdict) -> dict[str, str | int]:
    """For the screen's script: what it would post, and how the server read that."""
    stored: dict[str, str | int] = {"revision": verdict.revision, "problem": verdict.draft_problem}
    if verdict.awaits_answer:
        return stored | {"answer": verdict.draft}
    return stored | {
        "verdict": _WORDS[verdict.agrees],
        "proposed": verdict.proposed or verdict.draft,
        "cause": verdict.cause,
        "comment": verdict.comment,
        "echo": verdict.proposed and answer_in_words(verdict.proposed, verdict.field),
    }


def all_stored(rows: Sequence[Row]) -> dict[str, dict[str, str | int]]:
    return {row.field.key: as_stored(row.verdict) for row in rows}
