"""The `[patterns]` part of a schema. docs/patterns.md explains it to a schema's author."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field as Limit
from pydantic import PositiveInt, StringConstraints

from extraction.fields import Field, FieldType, Frozen, Words
from extraction.schema.regexes import Regexes
from extraction.text.cues import cue_regex
from extraction.text.triggers import Modifier, word_list
from extraction.values import Basis

# The section that holds whatever comes before a report's first heading.
OPENING = "opening"
# How far a reading looks to either side. The limit keeps the cost linear in the text.
REACH = 200
# The lists of trigger words that every schema can use as terms, unless it has its own of the name.
_SHARED_TERMS = ("denial", "plain_denial", "doubt", "relative", "earlier", "stopping")

Needs = tuple[Annotated[Words, StringConstraints(to_lower=True)], ...]


class Kind(Frozen):
    """A kind of report, known by what it was imported as, by its text, or by both."""

    name: Words
    called: str = ""
    contains: str = ""


class Headings(Frozen):
    """What opens a section, which runs to the next heading. A break is punctuation or a newline."""

    after_break: str = ""
    anywhere: str = ""
    # For a list, which must not run on under a heading that the schema does not know.
    ends_at_capitals: bool = False
    # Matched from the heading on, for a section that running text follows with no heading.
    ends_after: str = ""


class Interpretation(Frozen):
    """What a mention means when these words come just before and just after it.

    `item` must match from the start of the mention itself, or of one item of a split mention.
    `when` asks that the words round the mention modify it so, as a denial or a doubt does, and
    `trigger` that they stand on that side of it.
    """

    when: Modifier | None = None
    trigger: Literal["before", "after"] | None = None
    before: str = ""
    item: str = ""
    after: str = ""
    skip: bool = False
    value: str = ""
    detail: str = ""
    basis: Basis = Basis.STATED
    rank: int = 0
    weight: int = 1
    overrules: tuple[str, ...] = ()
    # Saves time: how many characters `before` looks back.
    reach: Annotated[PositiveInt, Limit(le=REACH)] = REACH
    # Saves time: it is tried only where one of these strings stands within reach of `before`.
    needs: Needs = ()


class Mention(Frozen):
    """Words to look for. The first reading that fits decides; a name stands for shared readings."""

    find: Words
    value: str = ""
    # For a mention that can mean several values: the first whose pattern is found in it.
    values: dict[str, Words] = {}
    readings: tuple[Interpretation | str, ...] = (Interpretation(),)
    sections: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    # Saves time: a section that holds none of these strings is not searched.
    needs: Needs = ()
    split: str = ""
    trim: str = ""
    quote: bool = False
    # Takes in the sentence round the mention, or the rest of it, and stops early at `until`.
    widen: Literal["sentence", "onward"] | None = None
    until: str = ""


class Subject(Frozen):
    """What the case is about, which a list leaves out: items `like` it that share a topic."""

    mentions: tuple[Mention, ...]
    like: Words
    topics: tuple[Words, ...]


class FieldPatterns(Frozen):
    mentions: tuple[Mention, ...]
    # Among the mentions in one report. With neither, the field's merging rule chooses.
    pick: Literal["first", "last", "highest", "lowest", "sum", "vote"] | None = None
    prefer: tuple[str, ...] = ()
    by_kind: bool = True
    # What a report may answer apart, as it does veins and lymphatics, each with its pattern.
    aspects: dict[str, Words] = {}
    # Ask for a look where findings of the same rank give different values.
    flag_conflicts: bool = False
    # The most that a text field quotes.
    passages: PositiveInt = 3
    # Saves time: a section that holds none of these strings is not searched.
    needs: Needs = ()
    skip_sections: tuple[str, ...] = ()
    last_resort: tuple[str, ...] = ()
    restated_in: tuple[str, ...] = ()
    respell: dict[str, str] = {}
    leave_out: Subject | None = None
    # Mentions that count for this field, though for most they are no finding.
    keep: tuple[Literal["hypothetical", "someone_else"], ...] = ()


class PatternSpec(Frozen):
    # Those that the patterns are written for, besides English.
    languages: tuple[Words, ...] = ()
    vocabulary: str = ""
    # Words that only look like damaged ones of the vocabulary.
    never_mend: str = ""
    ignore: tuple[Words, ...] = ()
    kinds: tuple[Kind, ...] = ()
    terms: dict[str, str] = {}
    sections: dict[str, Headings] = {}
    readings: dict[str, tuple[Interpretation, ...]] = {}
    # Only these tables name fields, so deleting one removes all that is known of its field.
    fields: dict[str, FieldPatterns] = {}

    def __hash__(self) -> int:
        return hash(tuple(self.fields))

    @cached_property
    def regexes(self) -> Regexes:
        shared = {name: cue_regex(word_list(name)) for name in _SHARED_TERMS}
        return Regexes(shared | self.terms)

    @cached_property
    def sources(self) -> str:
        """All that the patterns look for, as one text."""
        mentions = [mention for field in self.fields.values() for mention in field.mentions]
        readings = [reading for mention in mentions for reading in self.readings_of(mention)]
        contexts = {f"{reading.before} {reading.item} {reading.after}" for reading in readings}
        return " ".join([*self.terms.values(), *(m.find for m in mentions), *sorted(contexts)])

    @cached_property
    def reads_boxes(self) -> bool:
        """Whether its own patterns look for ticks, which must then be left in the text."""
        return bool(re.search(r"[☐☒☑✓✔]|\\[\[(][ ?]*x[ ?]*\\[\])]", self.sources, re.IGNORECASE))

    @cached_property
    def headings(self) -> list[tuple[re.Pattern[str], dict[str, re.Pattern[str]]]]:
        """For each way of placing a heading: one pattern for all sections, and one for each."""
        placings = (
            (
                self.regexes.after_break,
                {k: given.after_break for k, given in self.sections.items()},
            ),
            (self.regexes.word, {k: given.anywhere for k, given in self.sections.items()}),
        )
        return [
            (placed("|".join(given.values())), {k: placed(regex) for k, regex in given.items()})
            for placed, sources in placings
            if (given := {name: source for name, source in sources.items() if source})
        ]

    def readings_of(self, mention: Mention) -> list[Interpretation]:
        return [
            reading
            for entry in mention.readings
            for reading in (self.readings[entry] if isinstance(entry, str) else (entry,))
        ]

    def check_against(self, fields: Mapping[str, Field]) -> None:
        """Raise ValueError, naming the field, where a pattern does not fit the schema."""
        with _blaming("patterns.sections"):
            _ = self.headings
            for section in self.sections.values():
                self.regexes.check(self.regexes.plain, section.ends_after)
        with _blaming("patterns.ignore"):
            for source in self.ignore:
                self.regexes.plain(source)
        with _blaming("patterns.kinds"):
            for kind in self.kinds:
                self.regexes.plain(kind.called)
                self.regexes.word(kind.contains)
        for key, patterns in self.fields.items():
            with _blaming(f"the patterns of field '{key}'"):
                if key not in fields:
                    raise ValueError("the schema has no such field")
                self._check_field(fields[key], patterns)

    def _check_field(self, field: Field, patterns: FieldPatterns) -> None:
        if patterns.pick in ("highest", "lowest", "sum") and field.type is not FieldType.NUMBER:
            raise ValueError(f"only a number can be picked by '{patterns.pick}'")
        self._check_sections(patterns.skip_sections + patterns.last_resort + patterns.restated_in)
        for source in (*patterns.respell, *patterns.aspects.values()):
            self.regexes.plain(source)
        values = list(patterns.prefer)
        for mention in patterns.mentions:
            self._check_mention(mention)
            values += [mention.value, *mention.values]
            for reading in self.readings_of(mention):
                values += [reading.value, *reading.overrules]
        if field.options:
            _require("option", [value for value in values if value], field.option_values)
        if subject := patterns.leave_out:
            for mention in subject.mentions:
                self._check_mention(mention)
            for source in (subject.like, *subject.topics):
                self.regexes.plain(source)

    def _check_mention(self, mention: Mention) -> None:
        self._check_sections(mention.sections)
        _require("kind", mention.kinds, [kind.name for kind in self.kinds])
        shared = [entry for entry in mention.readings if isinstance(entry, str)]
        _require("set of readings", shared, list(self.readings))
        regexes = self.regexes
        for source in (mention.find, mention.until):
            regexes.check(regexes.word, source)
        for source in (mention.split, mention.trim, *mention.values.values()):
            regexes.check(regexes.plain, source)
        for reading in self.readings_of(mention):
            regexes.check(regexes.before, reading.before)
            regexes.check(regexes.plain, reading.item)
            regexes.check(regexes.plain, reading.after)

    def _check_sections(self, names: Sequence[str]) -> None:
        _require("section", names, [OPENING, *self.sections])


def _require(what: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"there is no {what} '{name}'")


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in {place}, {error}") from None
