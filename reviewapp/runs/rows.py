"""A case's values as the rows that store them. It imports no Django, so a child process can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from extraction.rules.apply import apply_rules
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from extraction.values import Basis, Candidate, Flag, Span, State, Value, load

Row = dict[str, Any]

# Most candidates have these, so they are left out.
USUAL_CANDIDATE: Row = {
    "state": State.FOUND,
    "basis": Basis.STATED,
    "detail": "",
    "known_as": "",
    "place": 0,
    "is_weak": False,
    "is_total": False,
    "specimens": (),
    "about": None,
}


class Ruled(NamedTuple):
    """What the rules make of a case, by the run's own field keys."""

    corrections: Mapping[str, Row] = {}
    flags: Mapping[str, Sequence[Flag]] = {}


class CaseRows(NamedTuple):
    values: dict[str, Row]
    flags: dict[str, Sequence[Flag]]
    ruled: Ruled
    has_failure: bool


@dataclass(frozen=True)
class Rules:
    """Those of `schema`, for values that were read under `own`."""

    own: Schema
    schema: Schema
    imported: bool
    as_published: bool

    def apply(self, values: Mapping[str, Value]) -> Ruled:
        case = as_rules_see_them(values, self.own, self.schema)
        outcome = apply_rules(
            self.schema, case, imported=self.imported, as_published=self.as_published
        )
        # A correction is stored in the run's own words, whatever the rules' schema calls things.
        back, corrections = counterparts(self.schema, self.own), {}
        for key, correction in outcome.corrections.items():
            value = replace(correction.value, content=back[key].carry(correction.value.content))
            why = {"rule": correction.rule, "reason": correction.reason}
            corrections[back[key].field.key] = _columns(value) | why
        return Ruled(corrections, {back[key].field.key: own for key, own in outcome.flags.items()})


def as_rules_see_them(values: Mapping[str, Value], own: Schema, schema: Schema) -> dict[str, Value]:
    """Under the names that `schema` gives fields and options, and with only what is stored."""
    forward = counterparts(own, schema)
    return {
        counterpart.field.key: Value(
            counterpart.carry(load(own.by_key[key], value.content.stored, value.state)),
            value.detail,
            value.basis,
            value.evidence,
            written=value.written,
        )
        for key, value in values.items()
        if (counterpart := forward.get(key))
    }


def rows_of(
    values: Mapping[str, Value], rules: Rules | None, reports: Sequence[int] = ()
) -> CaseRows:
    """`reports` are the primary keys of those that were read, in the order of their numbers."""
    pinned = {
        key: replace(value, evidence=_pinned(value, reports)) if value.evidence else value
        for key, value in values.items()
    }
    rows = {
        key: _columns(value)
        | {
            "written": value.written,
            "vote_share": value.vote_share,
            "signs": int(value.signs),
            "candidates": [_candidate(one, reports) for one in value.candidates],
        }
        for key, value in pinned.items()
    }
    # A dated value can stand though one of its notes failed, which is still owed a retry.
    notes = [one.value for value in values.values() for one in value.candidates]
    return CaseRows(
        rows,
        {key: value.flags for key, value in values.items() if value.flags},
        rules.apply(pinned) if rules else Ruled(),
        has_failure=any(value.state is State.FAILED for value in [*values.values(), *notes]),
    )


def _pinned(value: Value, reports: Sequence[int]) -> tuple[Span, ...]:
    return tuple(Span(reports[span.report], span.start, span.end) for span in value.evidence)


def _columns(value: Value) -> Row:
    return {
        "state": value.state.value,
        "text": value.content.stored,
        "detail": value.detail,
        "basis": value.basis.value if value.basis else "",
        "evidence": [[span.report, span.start, span.end] for span in value.evidence],
    }


def _candidate(candidate: Candidate, reports: Sequence[int]) -> Row:
    """Its kind and date are those of its report, which never changes."""
    value, source = candidate.value, candidate.source
    stored = _columns(value) | {
        "evidence": [[reports[span.report], span.start, span.end] for span in value.evidence],
        "report": reports[source.report],
        "known_as": source.known_as,
        "place": source.place,
        "is_weak": candidate.is_weak,
        "is_total": candidate.is_total,
        "specimens": candidate.specimens,
        "about": candidate.about and candidate.about.stored,
    }
    usual = USUAL_CANDIDATE.items()
    return {name: part for name, part in stored.items() if (name, part) not in usual}
