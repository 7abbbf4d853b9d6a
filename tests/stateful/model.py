"""What a study's dataset should hold, worked out in the plainest way and with none of its code.

Fields and options go by their first names here, whatever they have been renamed to.
"""

from dataclasses import dataclass, field

SCHEMA = """\
name = "stateful"
title = "Stateful"

[[fields]]
key = "size"
label = "Size"
type = "number"
unit = "mm"
definition = "How large it is."
cues = ["size"]

[[fields]]
key = "side"
label = "Side"
type = "choice"
definition = "Which side it is on."
cues = ["side"]
options = [{ value = "left", synonyms = ["sinister"] }, { value = "right", synonyms = ["dexter"] }]

[[fields]]
key = "conditions"
label = "Conditions"
type = "list"
definition = "Past conditions."

[[fields]]
key = "score"
label = "Charlson score"
type = "number"
definition = "The index."

[rules.charlson]
score = "score"
conditions = "conditions"

[rules.charlson.categories]
lung = { label = "lung disease", points = 1, terms = ["COPD"] }
blood = { label = "blood cancer", points = 2, terms = ["leukaemia"] }
"""
SILENT = "Not inferred"
POINTS = {"COPD": "1", "leukaemia": "2", "COPD; leukaemia": "3", "none": "0"}
ANSWERS = {
    "size": ["12", "25", ">40", SILENT],
    "side": ["left", "right", SILENT],
    "conditions": [*POINTS, SILENT],
    "score": ["0", "5"],
}
READ_BY_PATTERNS = ("size", "side")


@dataclass
class Source:
    """A run, a registry or a panel's reference, with its answers by (case, field)."""

    pk: int
    kind: str
    answers: dict
    fields: tuple
    name: str = ""
    # Of a run of patterns: which text of each case it read.
    read: dict = field(default_factory=dict)
    # A language model reads as patterns does. Of its run: by field, what it is told of that.
    told: dict = field(default_factory=dict)
    is_afresh: bool = False


@dataclass
class Adoption:
    pk: int
    source: Source
    fields: tuple
    is_undone: bool = False


@dataclass
class Model:
    reports: dict = field(default_factory=dict)  # by case: what its report says, and its edition
    erased: set = field(default_factory=set)
    sources: list = field(default_factory=list)
    adoptions: list = field(default_factory=list)
    edits: dict = field(default_factory=dict)  # by (case, field): the answers not undone
    definitions: dict = field(default_factory=dict)  # by field: the number of its last change
    confirmed: dict = field(default_factory=dict)  # by (case, field): as `as_seen` gave it
    judged: dict = field(default_factory=dict)  # by question put to a panel: its right answer
    asked: set = field(default_factory=set)  # of a language model: (edition, field, as told)
    outcomes: dict = field(default_factory=dict)
    # What each stored result and frozen version was made from, by primary key or number.
    results: dict = field(default_factory=dict)
    versions: dict = field(default_factory=dict)
    trials: dict = field(default_factory=dict)  # the draft, and the edition of each case's report

    def of_kind(self, *kinds):
        return [source for source in self.sources if source.kind in kinds]

    def standing(self, *kinds):
        return [one for one in self.adoptions if one.source.kind in kinds and not one.is_undone]

    def layers(self):
        """(source, field), the least trusted first."""
        for adoption in self.standing("patterns", "imported"):
            yield from ((adoption.source, key) for key in adoption.fields)
        for kind in ("registry", "reviewed"):
            adoptions = self.standing(kind)
            if kind == "reviewed":  # in the order of their rounds
                adoptions.sort(key=lambda one: self.sources.index(one.source))
            for place, adoption in enumerate(adoptions):
                replaced = {
                    key
                    for later in adoptions[place + 1 :]
                    if later.source.name == adoption.source.name
                    for key in (ANSWERS if later.fields == later.source.fields else later.fields)
                }
                yield from (
                    (adoption.source, key) for key in adoption.fields if key not in replaced
                )

    def values(self):
        """(answer, source) by (case, field)."""
        values = {}
        for source, key in self.layers():
            origin = source.kind if source.kind in ("registry", "reviewed") else "raw"
            for (case, its_key), answer in source.answers.items():
                if its_key == key:
                    values[case, key] = answer, origin
        values |= {item: (answers[-1], "edited") for item, answers in self.edits.items() if answers}
        has_score = "score" in {key for _, key in [*values, *self.layers()]}
        for (case, key), (answer, _) in list(values.items()) if has_score else ():
            _, origin = values.get((case, "score"), ("", "raw"))
            if key == "conditions" and answer in POINTS and origin == "raw":
                values[case, "score"] = POINTS[answer], "corrected"
        return values

    def as_seen(self, case, key, answer):
        """A confirmation holds while all of this stays the same."""
        return (
            case,
            key,
            answer,
            self.reports.get(case, {}).get("edition"),
            self.definitions.get(key),
        )

    def cases(self):
        named = {case for one, key in self.layers() for case, its in one.answers if its == key}
        return {*self.reports, *self.outcomes, *named, *(case for case, _ in self.edits)}

    def changed_cases(self):
        """By run of patterns: the cases that it gives a value, and whose report has changed."""
        givers = {}
        for source, key in self.layers():
            if source.kind in ("patterns", "imported"):
                givers |= {item: source for item in source.answers if item[1] == key}
        changed = {}
        for (case, _), source in givers.items():
            if case in source.read and source.read[case] != self.reports[case]["edition"]:
                changed.setdefault(source.pk, set()).add(case)
        return changed

    def new_questions(self, run, cases):
        """What a language model must be asked, as (edition, field), for the run to read these."""
        editions = [self.reports[case]["edition"] for case in cases]
        return {
            (edition, key)
            for edition in editions
            for key, told in run.told.items()
            if run.is_afresh or (edition, key, told) not in self.asked
        }

    def read(self, run, cases):
        for case in cases:
            run.read[case] = self.reports[case]["edition"]
            run.answers |= {(case, key): self.reports[case][key] for key in run.fields}
            self.asked |= {(run.read[case], *item) for item in run.told.items()}

    def erase(self, case):
        self.erased.add(case)
        for by_case in (self.reports, self.outcomes, *(source.read for source in self.sources)):
            by_case.pop(case, None)
        by_item = [self.edits, *self.versions.values(), *(one.answers for one in self.sources)]
        for answers in by_item:
            for item in [item for item in answers if item[0] == case]:
                del answers[item]
