"""A file of outcomes, read whole before anything is stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from reviewapp.cohorts.models import Remark
from reviewapp.cohorts.outcomes.mapping import Mapping
from reviewapp.cohorts.outcomes.proposing import may_hold_an_event
from reviewapp.cohorts.outcomes.timing import Timer, Timing, is_blank
from reviewapp.files.numbers import DecimalMark, decimal_mark, read_number
from reviewapp.files.rows import Row, read_each
from reviewapp.files.sources import File
from reviewapp.files.tables import CASE_ID, Column, Sheet, open_table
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
class Reading:
    headings: list[str]
    tallies: dict[str, Tally]
    places: dict[str, str] = field(default_factory=dict)  # these three are by case id
    endpoints: dict[str, dict[str, Any]] = field(default_factory=dict)
    covariates: dict[str, dict[str, float | str]] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)

    def remark(self, place: str, case_id: str, kind: Remark.Kind, text: str) -> None:
        self.remarks.append(Remark(place=place, identifier=case_id, kind=kind, text=text))


def open_outcomes(file: File, mapping: Mapping | None = None) -> Sheet:
    """A mapped sheet's rows have their cells under the mapping's spelling of each heading."""
    if mapping is None:
        return open_table(file, [CASE_ID])
    chosen = {heading: heading for heading in mapping.columns} | {CASE_ID.name: mapping.id}
    return open_table(file, [Column(name) for name in chosen], chosen)


def read_outcomes(written: Iterable[Row], mapping: Mapping) -> Reading:
    reading = Reading([], {each: Tally(each) for each in [*mapping.times, *mapping.derived]})
    rows = list(_one_for_each_case(written, reading))
    reading.headings = list(rows[0].others) if rows else []
    columns = {
        heading: {row["case_id"]: text for row in rows if not is_blank(text := row.others[heading])}
        for heading in reading.headings
    }
    numeric = {heading for heading, cells in columns.items() if _is_numeric(list(cells.values()))}
    times = [row[each.time] for row in rows for each in mapping.times.values()]
    mark = decimal_mark([*times, *(text for each in numeric for text in columns[each].values())])
    timer = Timer(rows, mapping, mark)
    for row in rows:
        case_id, problems = row["case_id"], defaultdict(list)
        reading.places[case_id], reading.covariates[case_id] = row.place, {}
        own = reading.endpoints[case_id] = {}
        for name, timing in timer.timings(row):
            reading.tallies[name].count(timing)
            own[name] = timing.problem or list(timing.time or ())
            if timing.problem:
                problems[timing.problem].append(name)
        if causes := [f"for {', '.join(names)}: {problem}" for problem, names in problems.items()]:
            reading.remark(row.place, case_id, Remark.Kind.SET_ASIDE, "; ".join(causes))
        for doubt in timer.doubts(row):
            reading.remark(row.place, case_id, Remark.Kind.DOUBT, doubt)
    for heading, cells in columns.items():
        _read_covariate(reading, heading, cells, mark if heading in numeric else None)
        if mapping.events and may_hold_an_event(heading):
            text = f"{heading} may hold an event, but no endpoint uses it"
            reading.remark(HEADER, "", Remark.Kind.DOUBT, text)
    return reading


def _one_for_each_case(rows: Iterable[Row], reading: Reading) -> Iterator[Row]:
    def named(row: Row) -> Row:
        check_identifier(row["case_id"])
        return row

    usable, set_aside = read_each(rows, named)
    for each in set_aside:
        reading.remark(each.place, each.case_id, Remark.Kind.SET_ASIDE, each.cause)
    by_case = defaultdict(list)
    for row in usable:
        by_case[row["case_id"]].append(row)
    for case_id, (first, *others) in by_case.items():
        if all((each.cells, each.others) == (first.cells, first.others) for each in others):
            cause = f"it is a duplicate of {first.place}"
            yield first
        else:  # neither can be called the right one
            others, cause = [first, *others], "its id is a duplicate, on rows that differ"
        for row in others:
            reading.remark(row.place, case_id, Remark.Kind.SET_ASIDE, cause)


def _read_covariate(
    reading: Reading, heading: str, cells: dict[str, str], mark: DecimalMark | None
) -> None:
    """As numbers, given a mark."""
    unread = []
    for case_id, text in cells.items():
        number = read_number(text, mark) if mark else None
        reading.covariates[case_id][heading] = " ".join(text.split()) if number is None else number
        unread += [text] * (bool(mark) and number is None)
    if unread:
        text = f"{heading} is not a number in {len(unread):,} rows, as “{unread[0][:40]}” is not"
        reading.remark(HEADER, "", Remark.Kind.DOUBT, f"{text}; models leave those out")


def _is_numeric(texts: list[str]) -> bool:
    numbers = [
        text for text in texts if any(read_number(text, each) is not None for each in DecimalMark)
    ]
    # 0012 is a code, and would not come out again as it went in. So are the stages 1, 2, 3 and 4a.
    is_padded = any(each[0] == "0" and each[1:2].isdigit() for each in numbers)
    is_graded = len(numbers) < len(texts) and len(set(texts)) <= min(FEW_VALUES, len(texts) / 2)
    return len(numbers) >= MOSTLY * len(texts) and not (is_padded or is_graded)
