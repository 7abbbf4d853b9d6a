"""A file of outcomes, read whole before anything is stored."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any

from reviewapp.cohorts.models import Remark
from reviewapp.cohorts.outcomes.blanks import is_blank
from reviewapp.cohorts.outcomes.codes import Legend, legends_of
from reviewapp.cohorts.outcomes.mapping import Mapping
from reviewapp.cohorts.outcomes.proposing import is_time_to_death, may_hold_an_event
from reviewapp.cohorts.outcomes.timing import Timer, Timing
from reviewapp.cohorts.outcomes.visits import Visits
from reviewapp.errors import Refused
from reviewapp.files import redcap_layout
from reviewapp.files.numbers import DecimalMark, decimal_mark, read_number
from reviewapp.files.rows import Row, read_each
from reviewapp.files.sources import File
from reviewapp.files.tables import CASE_ID, Column, Sheet, is_unnamed, open_table, squash
from reviewapp.studies.cases import check_identifier

# A column is one of numbers if this share of its cells are.
MOSTLY = 0.8
FEW_VALUES = 10
HEADER = "the header"


@dataclass
class Tally:
    """The first four count the rows as written, and the rest what is kept of them."""

    endpoint: str
    rows: int = 0
    events: int = 0
    negative: int = 0
    zero: int = 0
    set_aside: int = 0
    kept: int = 0
    kept_events: int = 0

    def count(self, timing: Timing) -> None:
        self.rows += 1
        self.set_aside += bool(timing.problem)
        self.kept += not timing.problem
        if time := timing.time:
            self.events += time.event
            self.negative += time.months < 0
            self.zero += time.months == 0
            self.kept_events += time.event and not timing.problem


@dataclass
class FileOutcomes:
    """What one file says of its cases, before it is merged with the study's outcomes."""

    headings: list[str]
    tallies: dict[str, Tally]
    places: dict[str, str] = field(default_factory=dict)  # these three are by case id
    endpoints: dict[str, dict[str, Any]] = field(default_factory=dict)
    covariates: dict[str, dict[str, float | str]] = field(default_factory=dict)
    starts: dict[str, datetime.date] = field(default_factory=dict)  # of follow-up, by case id
    cause_of_death: str = ""  # one of the headings
    remarks: list[Remark] = field(default_factory=list)
    meanings: list[str] = field(default_factory=list)  # of the codes, in sentences

    def remark(self, place: str, case_id: str, kind: Remark.Kind, text: str) -> None:
        self.remarks.append(Remark(place=place, identifier=case_id, kind=kind, text=text))


def open_outcomes(file: File, mapping: Mapping | None = None) -> Sheet:
    """A mapped sheet's rows have their cells under the mapping's spelling of each heading."""
    columns, chosen = [CASE_ID], {}
    if mapping:
        chosen = {heading: heading for heading in mapping.columns} | {CASE_ID.name: mapping.id}
        columns = [Column(name) for name in chosen]
    sheet = open_table(file, columns, chosen)
    redcap_layout.refuse_raw_codes(sheet)
    return sheet


def read_legends(written: Iterable[Row], mapping: Mapping) -> list[Legend]:
    """Those of the status columns, settled or not."""
    cases = dict(_by_case(written, FileOutcomes([], {})))
    legends = legends_of(mapping, [row for visits in cases.values() for row in visits.rows])
    return [legend for legend in legends if legend.heading]


def read_outcomes(written: Iterable[Row], mapping: Mapping) -> FileOutcomes:
    outcomes = FileOutcomes([], {each: Tally(each) for each in [*mapping.times, *mapping.derived]})
    cases = dict(_by_case(written, outcomes))
    rows = [row for visits in cases.values() for row in visits.rows]
    headings = rows[0].others if rows else ()
    outcomes.headings = [
        heading
        for heading in filterfalse(redcap_layout.is_bookkeeping, headings)
        if not is_unnamed(heading) or any(row.others[heading] for row in rows)
    ]
    if rows and mapping.cause_of_death:
        _name_cause_of_death(outcomes, mapping)
    columns = {heading: _cells(outcomes, heading, cases) for heading in outcomes.headings}
    numeric = {heading for heading, cells in columns.items() if _is_numeric(list(cells.values()))}
    numeric.discard(outcomes.cause_of_death)
    times = [row[heading] for heading in mapping.time_columns for row in rows]
    mark = decimal_mark([*times, *(text for each in numeric for text in columns[each].values())])
    timer = Timer(rows, mapping, mark)
    outcomes.meanings = [legend.sentence for legend in timer.legends.values() if legend.sentence]
    for case_id, visits in cases.items():
        place, problems = visits.rows[0].place, defaultdict(list)
        outcomes.places[case_id], outcomes.covariates[case_id] = place, {}
        own = outcomes.endpoints[case_id] = {}
        for name, timing in timer.timings(visits):
            outcomes.tallies[name].count(timing)
            own[name] = timing.problem or list(timing.time or ())
            if timing.problem:
                problems[timing.problem].append(name)
        if causes := [f"for {', '.join(names)}: {problem}" for problem, names in problems.items()]:
            outcomes.remark(place, case_id, Remark.Kind.SET_ASIDE, "; ".join(causes))
        if start := timer.start(visits):
            outcomes.starts[case_id] = start
        for doubt in timer.doubts(visits):
            outcomes.remark(place, case_id, Remark.Kind.DOUBT, doubt)
    for heading, cells in columns.items():
        _read_covariate(outcomes, heading, cells, mark if heading in numeric else None)
        is_eventful = (mapping.events and may_hold_an_event(heading)) or is_time_to_death(heading)
        if is_eventful and heading != outcomes.cause_of_death:
            text = f"{heading} may hold an event, but no endpoint uses it"
            outcomes.remark(HEADER, "", Remark.Kind.DOUBT, text)
    return outcomes


def _name_cause_of_death(outcomes: FileOutcomes, mapping: Mapping) -> None:
    name, headings = mapping.cause_of_death, [*outcomes.headings, *mapping.columns]
    alike = [heading for heading in headings if squash(heading) == squash(name)]
    if not alike:
        raise Refused(f"The file has no column {name}, for the cause of death.")
    outcomes.cause_of_death = name if name in alike else alike[0]
    if outcomes.cause_of_death not in outcomes.headings:
        outcomes.headings.append(outcomes.cause_of_death)


def _by_case(rows: Iterable[Row], outcomes: FileOutcomes) -> Iterator[tuple[str, Visits]]:
    def named(row: Row) -> Row:
        check_identifier(row["case_id"])
        return row

    usable, set_aside = read_each(rows, named)
    for each in set_aside:
        outcomes.remark(each.place, each.case_id, Remark.Kind.SET_ASIDE, each.cause)
    by_case = defaultdict(list)
    for row in usable:
        by_case[row["case_id"]].append(row)
    has_repeats = bool(usable) and redcap_layout.has_repeats(usable[0].others)
    for case_id, (first, *others) in by_case.items():
        if others and all((row.cells, row.others) == (first.cells, first.others) for row in others):
            cause = f"it is a duplicate of {first.place}"
            yield case_id, Visits([first])
        elif has_repeats or all(row.cells == first.cells for row in others):
            yield case_id, Visits([first, *others])
            continue
        else:  # neither can be called the right one
            others, cause = [first, *others], "its id is a duplicate, on rows that differ"
        for row in others:
            outcomes.remark(row.place, case_id, Remark.Kind.SET_ASIDE, cause)


def _cells(outcomes: FileOutcomes, heading: str, cases: dict[str, Visits]) -> dict[str, str]:
    """Of a covariate, by case id."""
    cells, differing = {}, 0
    for case_id, visits in cases.items():
        # The cause of death can be an event's status too.
        written = (
            row.others[heading] if heading in row.others else row[heading] for row in visits.rows
        )
        texts = set(filterfalse(is_blank, written))
        differing += len(texts) > 1
        if len(texts) == 1:
            cells[case_id] = texts.pop()
    if differing:
        text = f"{heading} differs between a case's rows, and is left out of {differing:,} such"
        outcomes.remark(HEADER, "", Remark.Kind.DOUBT, text)
    return cells


def _read_covariate(
    outcomes: FileOutcomes, heading: str, cells: dict[str, str], mark: DecimalMark | None
) -> None:
    """As numbers, given a mark."""
    unread = []
    for case_id, text in cells.items():
        number = read_number(text, mark) if mark else None
        outcomes.covariates[case_id][heading] = " ".join(text.split()) if number is None else number
        unread += [text] * (bool(mark) and number is None)
    if unread:
        text = f"{heading} is not a number in {len(unread):,} rows, as “{unread[0][:40]}” is not"
        outcomes.remark(HEADER, "", Remark.Kind.DOUBT, f"{text}; models leave those out")


def _is_numeric(texts: list[str]) -> bool:
    numbers = [
        text for text in texts if any(read_number(text, each) is not None for each in DecimalMark)
    ]
    # 0012 is a code, and would not come out again as it went in. So are the stages 1, 2, 3 and 4a.
    is_padded = any(each[0] == "0" and each[1:2].isdigit() for each in numbers)
    is_graded = len(numbers) < len(texts) and len(set(texts)) <= min(FEW_VALUES, len(texts) / 2)
    return len(numbers) >= MOSTLY * len(texts) and not (is_padded or is_graded)
