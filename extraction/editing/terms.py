"""Filing terms in a schema's Charlson dictionary."""

import tomllib
from collections.abc import Iterator, Mapping

from extraction.editing.drafts import Edited, read_draft, write
from extraction.editing.layout import Data
from extraction.rules.charlson.dictionary import dictionary_of
from extraction.schema.charlson import CharlsonRule
from extraction.schema.mistakes import Mistake, Mistakes
from extraction.text.cues import mentions
from extraction.text.words import words

NON_SCORING = "non_scoring"


def places(rule: CharlsonRule) -> dict[str, str]:
    """Where a term can be filed: each key with its name."""
    return {NON_SCORING: "Does not score"} | {
        key: f"{category.label[0].upper()}{category.label[1:]} ({category.points})"
        for key, category in rule.categories.items()
    }


def file_terms(source: str, filings: Mapping[str, str]) -> Edited:
    """Put each term in a category, or in NON_SCORING. One that was filed elsewhere is moved."""
    rule = read_draft(source).rules.charlson
    if rule is None:
        raise Mistakes(Mistake("The schema has no Charlson rule, so it has no dictionary."))
    data = tomllib.loads(source)
    table = data["rules"]["charlson"]
    notes = []
    for term, place in filings.items():
        if place not in places(rule):
            raise Mistakes(Mistake(f"The dictionary has no category “{place}”.", "place"))
        filed = [
            (earlier, listed, spelling)
            for earlier, listed in _lists(table)
            for spelling in listed
            if words(spelling) == words(term)
        ]
        # Filed as a condition, "no" would stop denying the conditions that follow it.
        if not filed and not dictionary_of(rule).names_condition(term):
            raise Mistakes(Mistake(f"“{term}” does not name a condition.", "term"))
        if filed:
            earlier, _, term = filed[0]
            if earlier == place:
                continue
            notes.append(f"“{term}” was moved from “{places(rule)[earlier]}”.")
        for _, listed, spelling in filed:
            listed.remove(spelling)
        _list_for(term, place, rule, table).append(term)
    return write(source, data, *notes)


def _lists(table: Data) -> Iterator[tuple[str, list[str]]]:
    """Every list of terms, with the place that its terms count for."""
    yield NON_SCORING, table.get(NON_SCORING, [])
    for key, category in table["categories"].items():
        yield NON_SCORING, category.get("look_alikes", [])
        yield from ((key, category.get(name, [])) for name in ("terms", "headings", "always"))


def _list_for(term: str, place: str, rule: CharlsonRule, table: Data) -> list[str]:
    if place == NON_SCORING:
        parent, name = table, NON_SCORING
    else:
        # A term with one of the category's `unless` words in it would stop itself from scoring.
        is_excepted = mentions(term, rule.categories[place].unless)
        parent, name = table["categories"][place], "always" if is_excepted else "terms"
    listed: list[str] = parent.setdefault(name, [])
    return listed
