"""The Charlson index of a list of conditions (Charlson et al., J Chronic Dis 1987;40:373-83)."""

import re
from dataclasses import dataclass, field

from extraction.parsing.lists import QUALIFIER
from extraction.rules.case import Case
from extraction.rules.charlson.dictionary import Term, dictionary_of
from extraction.rules.charlson.history import Entry, read_entries
from extraction.rules.charlson.tumours import judge_tumour
from extraction.schema.charlson import CharlsonRule
from extraction.text.cues import mentions
from extraction.text.words import fold, words

_CAUSES = ("due to", "because", "based on", "given", "for", "from", "secondary to")
# A remark that adds a condition, as opposed to saying which one is meant.
_ADDS = re.compile(rf"{QUALIFIER}|(?:complicated|which|also|after)\b")
_WHEN = re.compile(r" (?:treated|resected|diagnosed|(?:in )?\d)")
_LONGEST_NAME = 60
_LONGEST_TERM = 4


@dataclass(slots=True)
class Tally:
    """The dictionaries with `None` for values are ordered sets."""

    rule: CharlsonRule
    # By category: the condition that counts for it.
    counted: dict[str, str] = field(default_factory=dict)
    non_scoring: dict[str, None] = field(default_factory=dict)
    unknown: dict[str, None] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    doubts: dict[str, None] = field(default_factory=dict)
    # Every category that came up, counted or not.
    seen: set[str] = field(default_factory=set)

    @property
    def names_conditions(self) -> bool:
        return bool(self.seen or self.non_scoring or self.unknown)

    @property
    def total(self) -> int:
        return sum(self.rule.categories[key].points for key in self.counted)

    @property
    def addition(self) -> str:
        categories = self.rule.categories
        return " + ".join(f"{name} {categories[key].points}" for key, name in self.counted.items())

    @property
    def reason(self) -> str:
        sentences = [
            f"{self.addition} = {self.total}" if self.counted else "No condition scores: 0"
        ]
        sentences += self.notes
        for names, where in ((self.non_scoring, "1987 index"), (self.unknown, "dictionary")):
            if names:
                *others, last = names
                subject = f"{', '.join(others)} and {last} are" if others else f"{last} is"
                sentences.append(f"{subject} not in the {where}")
        return " ".join(map(sentence, sentences))


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def tally_conditions(rule: CharlsonRule, case: Case, text: str, *, reasoning: bool) -> Tally:
    """`reasoning` says that the text is a model's prose, with its points and categories."""
    tally = Tally(rule)
    entries = read_entries(dictionary_of(rule), text)
    has_points = any(entry.points for entry in entries)
    # One zero is the model's opinion of a condition; several are a checklist of absent ones.
    zeros = [entry for entry in entries if entry.points == "0"]
    checklist = sum(any(term.category for term in entry.terms) for entry in zeros) > 1
    is_plain_list = not has_points and _is_plain_list(entries)
    for entry in entries:
        if checklist and entry.points == "0":
            tally.seen |= {term.category for term in entry.terms if term.category}
            continue
        if reasoning:
            _drop_headings(rule, entry)
        else:
            _drop_umbrella(tally, entry)
        _count(tally, case, entry)
        pointed = entry.points not in ("", "0")
        if pointed and not entry.terms and mentions(entry.text, ("age", "years")):
            tally.non_scoring["age"] = None
        # Prose is full of words that are no condition; only what is given points must be one.
        elif not reasoning or pointed or is_plain_list:
            tally.unknown |= dict.fromkeys(_unknown(entry))
    for key in list(tally.counted):
        milder = rule.categories[key].replaces
        if key in tally.counted and milder in tally.counted:
            tally.notes[f"{tally.counted[key]} replaces {tally.counted.pop(milder)}"] = None
    return tally


def _count(tally: Tally, case: Case, entry: Entry) -> None:
    categories, terms = tally.rule.categories, entry.terms
    denied = [term for phrase in entry.phrases for term in phrase.denied]
    tally.seen |= {term.category for term in terms + denied if term.category}
    scoring = {term.category: term for term in reversed(terms) if term.category}
    if not scoring and not entry.of_family:
        tally.non_scoring |= dict.fromkeys(term.name for term in terms[:1])
    for key, term in reversed(scoring.items()):
        category, name = categories[key], _name(tally.rule, entry, term)
        if category.replaces in scoring and category.when_with:
            continue  # One condition, which is counted from its milder term.
        always = any(named.name in category.always for named in terms)
        if entry.of_family:
            tally.notes[f"{term.name} is family history"] = None
        elif entry.doubts(term):
            tally.notes[f"{term.name} is not confirmed"] = None
            tally.doubts[f"'{_short(entry)}' was not scored, since it is not confirmed"] = None
        elif not always and mentions(entry.affirmed, category.unless):
            tally.non_scoring[_short(entry)] = None
        else:
            severe = _severe_form(tally.rule, key, entry)
            if severe and not category.solid_tumour:
                name = categories[severe].label
            _count_once(tally, case, entry, severe or key, name)


def _count_once(tally: Tally, case: Case, entry: Entry, key: str, name: str) -> None:
    category = tally.rule.categories[key]
    tally.seen.add(key)
    if category.solid_tumour:
        standing = judge_tumour(tally.rule, case, entry, spread=bool(category.replaces))
        if standing.doubt:
            tally.doubts[f"'{_short(entry)}' {standing.doubt}"] = None
        if standing.excluded:
            tally.notes[f"{name} {standing.excluded}"] = None
            return
    if tally.counted.setdefault(key, name) != name:
        tally.notes[f"{name} adds nothing, since {category.label} counts once"] = None


def _severe_form(rule: CharlsonRule, mild: str, entry: Entry) -> str | None:
    named = {term.category for term in entry.terms}
    for key, category in rule.categories.items():
        if category.replaces == mild and (
            key in named or mentions(entry.affirmed, category.when_with)
        ):
            return key
    return None


def _drop_headings(rule: CharlsonRule, entry: Entry) -> None:
    """The condition counts, not the category that the model filed it under."""
    terms = entry.terms
    names = {term.name for term in terms}
    scoring = {(term.name, term.category) for term in terms if term.category}
    for at, phrase in enumerate(entry.phrases):
        if not phrase.terms or not (key := phrase.terms[0].category):
            continue
        category, heading = rule.categories[key], phrase.terms[0].name
        if heading not in category.headings:
            continue
        if len(phrase.affirmed) != len(words(heading)):
            explained = category.umbrella and mentions(phrase.text, _CAUSES)
            if explained and not names.isdisjoint(category.look_alikes):
                del phrase.terms[0]
            continue
        first = entry.phrases[0]
        follows_condition = at > 0 and bool(first.terms or first.strange)
        has_instance = not names.isdisjoint(category.look_alikes) or any(
            its_key in (key, category.replaces) and name not in rule.categories[its_key].headings
            for name, its_key in scoring
            if its_key
        )
        # "Prostate (solid tumour)" has no other word for what it is.
        if has_instance or (follows_condition and not category.solid_tumour):
            phrase.terms, phrase.affirmed = [], []


def _drop_umbrella(tally: Tally, entry: Entry) -> None:
    """A list may be a doctor's own, so only a heading that is no diagnosis gives way in it."""
    scoring = [term for term in entry.terms if term.category]
    if len(scoring) != 1 or entry.of_family:
        return
    heading = scoring[0]
    category = tally.rule.categories[heading.category or ""]
    if not (category.umbrella and heading.name in category.headings):
        return
    meant = [term for term in _equated(entry) if not entry.doubts(term)]
    if heading in meant and (alike := [t.name for t in meant if t.name in category.look_alikes]):
        doubt = f"'{_short(entry)}' was not scored, since {alike[0]} is not {category.label}"
        tally.doubts[doubt] = None
        for phrase in entry.phrases:
            phrase.terms = [term for term in phrase.terms if term != heading]


def _equated(entry: Entry) -> list[Term]:
    """The terms that name one condition, as in "PVD (DVT)" and "PVD due to DVT"."""
    first, *remarks = entry.phrases
    if len(first.terms) > 1:
        return first.terms if mentions(first.text, _CAUSES) else []
    if not remarks or remarks[0].is_of_someone_else or _ADDS.match(fold(remarks[0].text)):
        return []
    return first.terms + remarks[0].terms


def _unknown(entry: Entry) -> list[str]:
    """Remarks on a known condition, such as its drugs, are not terms of their own."""
    if entry.of_family or any(phrase.terms or phrase.denied for phrase in entry.phrases):
        return []
    return [phrase.text[:_LONGEST_NAME] for phrase in entry.phrases if phrase.strange][:1]


def _is_plain_list(entries: list[Entry]) -> bool:
    phrases = [entry.phrases[0] for entry in entries]
    is_short = all(len(phrase.affirmed) <= _LONGEST_TERM for phrase in phrases)
    return is_short and any(phrase.terms for phrase in phrases)


def _name(rule: CharlsonRule, entry: Entry, term: Term) -> str:
    """A tumour goes by its own words, since its term is only "cancer"."""
    if not (term.category and rule.categories[term.category].solid_tumour):
        return term.name
    text = next(phrase.text for phrase in entry.phrases if term in phrase.terms)
    name = _WHEN.split(text)[0]
    return name if len(name) <= _LONGEST_NAME else term.name


def _short(entry: Entry) -> str:
    text = entry.text
    return text if len(text) <= _LONGEST_NAME else text[:_LONGEST_NAME].rsplit(" ", 1)[0] + "…"
