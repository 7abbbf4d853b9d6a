"""The `[merging.<key>]` tables of a schema: how several answers for one field become one."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from pydantic import ConfigDict, RootModel

from extraction.fields import Field, FieldType, Frozen, Key, Words
from extraction.values import Source


class MergeRule(StrEnum):
    FIRST = "first"
    LAST = "last"
    VOTE = "vote"
    WORST = "worst"
    HIGHEST = "highest"
    LOWEST = "lowest"
    SUM = "sum"
    UNION = "union"
    LATEST = "latest"
    EARLIEST = "earliest"
    NEAREST = "nearest"


# Under these, a field keeps a dated answer for each note.
DATED_RULES = (MergeRule.LATEST, MergeRule.EARLIEST, MergeRule.NEAREST)
_FOR_ONE_ANSWER = (MergeRule.FIRST, MergeRule.LAST, MergeRule.VOTE)
# The rules that suit each type. The first is its default.
_UNDATED_RULES = {
    FieldType.CHOICE: (*_FOR_ONE_ANSWER, MergeRule.WORST),
    FieldType.MULTIPLE_CHOICE: (MergeRule.UNION, MergeRule.FIRST),
    FieldType.NUMBER: (*_FOR_ONE_ANSWER, MergeRule.HIGHEST, MergeRule.LOWEST, MergeRule.SUM),
    FieldType.TNM: (MergeRule.HIGHEST, *_FOR_ONE_ANSWER),
    FieldType.DATE: _FOR_ONE_ANSWER,
    FieldType.LIST: (MergeRule.UNION, MergeRule.FIRST),
    FieldType.TEXT: (MergeRule.UNION, MergeRule.FIRST),
}
RULES: dict[FieldType, tuple[MergeRule, ...]] = {
    **{kind: (*rules, *DATED_RULES) for kind, rules in _UNDATED_RULES.items()},
    FieldType.RECORDS: (MergeRule.UNION,),
}


@dataclass(frozen=True, slots=True)
class Policy:
    """All that `resolve` needs to know of a field's merging, with the defaults filled in."""

    rule: MergeRule
    # Answers that go before any other, whatever the rule.
    order: tuple[str, ...] = ()
    prefer: tuple[str, ...] = ()
    # After `prefer`, whether reports rank in the order of the schema's kinds.
    by_kind: bool = False
    pool_details: bool = False
    stated_first: bool = True

    def preference(self, source: Source) -> int:
        """Its place in `prefer`, where 'pathology' also takes in 'Surgical pathology'."""
        if not self.prefer:
            return 0
        names = f"{source.kind} {source.known_as}".casefold()
        places = (place for place, kind in enumerate(self.prefer) if kind.casefold() in names)
        return next(places, len(self.prefer))

    def rank(self, source: Source) -> tuple[int, int]:
        """The lowest is the best."""
        return self.preference(source), source.place if self.by_kind else 0


class Merging(Frozen):
    rule: MergeRule | None = None
    # For `worst`: every option, the worst first.
    order: tuple[Words, ...] = ()
    # Kinds of report that outrank the rest, the highest first.
    prefer: tuple[Words, ...] = ()
    # Keep the details of the answers that lose, for a clinical rule that computes from them.
    pool_details: bool = False
    # Where the parts of a long case differ, ask again with their relevant sentences together.
    reread: bool = False


_USUAL = Merging()


class MergeSpec(RootModel[dict[Key, Merging]]):
    model_config = ConfigDict(frozen=True)

    def of(self, field: Field) -> Merging:
        return self.root.get(field.key, _USUAL)

    def rule(self, field: Field) -> MergeRule:
        return self.of(field).rule or RULES[field.type][0]

    def when(self, field: Field) -> MergeRule | None:
        """Its rule, if that says when the field is about, and so is part of the question."""
        return rule if (rule := self.rule(field)) in DATED_RULES else None

    def is_dated(self, field: Field) -> bool:
        """Whether it is read note by note, through the whole of a case's follow-up."""
        return field.type is FieldType.RECORDS or bool(self.when(field))

    def check_against(self, fields: Mapping[str, Field]) -> None:
        for key, merging in self.root.items():
            if key not in fields:
                raise ValueError(f"merging names '{key}', which is not a field")
            field = fields[key]
            if self.rule(field) not in RULES[field.type]:
                rules = " or ".join(RULES[field.type])
                raise ValueError(f"field '{key}' is a {field.type}, which merges by {rules}")
            options = field.option_values if merging.rule is MergeRule.WORST else ()
            if sorted(merging.order) != sorted(options):
                raise ValueError(
                    f"merging of field '{key}': 'order' goes with the rule 'worst', "
                    "and lists each of the field's options once"
                )
