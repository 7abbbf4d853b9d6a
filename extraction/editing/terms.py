"""Filing terms in a schema's Charlson dictionary."""

import tomllib
from collections.abc import Mapping

from extraction.editing.drafts import Edited, read_draft, write
from extraction.mistakes import Mistake, Mistakes
from extraction.rules.spec import CharlsonRule
from extraction.text.words import words

NON_SCORING = "non_scoring"


def places(rule: CharlsonRule) -> dict[str, str]:
    """Where a term can be filed: each key with its name."""
    return {NON_SCORING: "Does not score"} | {
        key: f"{each.label[0].upper()}{each.label[1:]} ({each.points})"
        for key, each in rule.categories.items()
    }


def file_terms(source: str, filings: Mapping[str, str]) -> Edited:
    """Put each term in a category, or in NON_SCORING. One that was filed elsewhere is moved."""
    rule = read_draft(source).rules.charlson
    if rule is None:
        raise Mistakes(Mistake("The schema has no Charlson rule, so it has no dictionary."))
    data = tomllib.loads(source)
    table = data["rules"]["charlson"]
    lists = {key: (each, "terms") for key, each in table["categories"].items()}
    lists[NON_SCORING] = (table, NON_SCORING)
    filed = {
        words(term): (place, term)
        for place, (parent, name) in lists.items()
        for term in parent.get(name, ())
    }
    notes = []
    for term, place in filings.items():
        if place not in lists:
            raise Mistakes(Mistake(f"The dictionary has no category “{place}”.", "place"))
        # Filed as a condition, "no" would stop denying the conditions that follow it.
        if words(term) not in filed and not rule.dictionary.read(term).names_something:
            raise Mistakes(Mistake(f"“{term}” does not name a condition.", "term"))
        earlier, spelling = filed.get(words(term), (None, term))
        if earlier == place:
            continue
        if earlier:
            parent, name = lists[earlier]
            parent[name] = [each for each in parent[name] if words(each) != words(term)]
            notes.append(f"“{spelling}” was moved from “{places(rule)[earlier]}”.")
        parent, name = lists[place]
        parent.setdefault(name, []).append(spelling)
        filed[words(term)] = (place, spelling)
    return write(source, data, *notes)
