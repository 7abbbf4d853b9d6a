"""Notes that come as numbered lines, in any order, as Epic's Clarity exports them.

A line can end in the middle of a word or a number, so nothing is put between two, and the spaces at
their ends count. The lines are sorted on disk.
"""

import json
import re
import shlex
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby, pairwise
from operator import itemgetter

from reviewapp.errors import Refused
from reviewapp.files.choices import BetweenLines
from reviewapp.files.content import tidy
from reviewapp.files.limits import MAX_REPORT_CHARACTERS
from reviewapp.files.rows import FOOTER, PLACEHOLDER, Row, RowProblem, given
from reviewapp.files.tables import Sheet, squash

_GLUE = {BetweenLines.NOTHING: "", BetweenLines.SPACE: " ", BetweenLines.NEWLINE: "\n"}
_NUMBER = re.compile(r"\d{1,9}(?:[.,]0+)?|\d(?:[.,]\d{1,8})?[Ee]\+0?\d")
_MAY_NUMBER = re.compile(
    "(?:note|text|report)?(?:seq|sequence|segment|part|chunk|line)(?:no|num|nbr|number|id|count)?"
)
_HINT = "if that column does not number a note's lines, choose none for it"
Line = tuple[int | None, Row]


def joined(rows: Iterable[Row], between: BetweenLines | None) -> Iterator[Row]:
    # With no name, SQLite keeps it in a file that nothing is left of, even after a kill.
    with closing(sqlite3.connect("")) as store:
        store.execute("CREATE TABLE lines (note, number, id, has_case, row)")
        store.executemany("INSERT INTO lines VALUES (?, ?, ?, ?, ?)", map(_stored, rows))
        store.execute("CREATE INDEX in_order ON lines (note, number)")
        store.execute("CREATE INDEX orphans ON lines (id) WHERE NOT has_case")
        if _only_counts_rows(store):
            for number, row in store.execute("SELECT number, row FROM lines ORDER BY rowid"):
                yield _whole([(number and 1, Row(*json.loads(row)))], "")
            return
        if not between:
            _refuse_if_trimmed(_notes(store))
        for lines in _notes(store):
            note = _whole(lines, _GLUE[between or BetweenLines.NOTHING])
            has_orphan = "SELECT 1 FROM lines WHERE id = ? AND NOT has_case"
            if note["report_id"] and store.execute(has_orphan, [note["report_id"]]).fetchone():
                note = replace(note, problem="one of its lines has no case id")
            yield note


def refuse_if_lines_in_doubt(sheet: Sheet) -> None:
    """A column such as "seq" can as well count a patient's notes, or a note's versions."""
    heading = next((other for other in sheet.others if _MAY_NUMBER.fullmatch(squash(other))), "")
    if not heading or "report_id" not in sheet.mapping:
        return
    seen = set()
    for row in sheet:
        note = (row["case_id"], given(row["report_id"]))
        if note[1] and note in seen:
            raise Refused(
                f"Some rows share a report id, and {heading} may number the lines of one note. "
                "Choose it as the column Line to join them, or none to keep them apart "
                f"(--column line={shlex.quote(heading)} or --column line=, for a command)."
            )
        seen.add(note)


def _stored(row: Row) -> tuple[str, int | None, str, bool, str]:
    note_id = given(row["report_id"])
    if note_id:
        note = [row["case_id"], note_id]
    else:  # and with no line number either, it is a whole report
        note = [row["case_id"], row["kind"], row["date"], "" if given(row["line"]) else row.place]
    text = "" if row.untrimmed in ("NULL", "\\N") else row.untrimmed
    return (
        json.dumps(note),
        _number(row),
        note_id,
        not PLACEHOLDER.fullmatch(row["case_id"]),
        json.dumps([row.place, {**row.cells, "text": text}, row.problem]),
    )


def _number(row: Row) -> int | None:
    if FOOTER.fullmatch(row["case_id"]):  # so that it is set aside for what it is
        return 1
    return round(float(row["line"].replace(",", "."))) if _NUMBER.fullmatch(row["line"]) else None


def _only_counts_rows(store: sqlite3.Connection) -> bool:
    """There are no note ids, and no number comes twice, though there are several notes."""
    lines, numbers, notes, ids = store.execute(
        "SELECT count(number), count(DISTINCT number), count(DISTINCT note), max(id) FROM lines"
    ).fetchone()
    return bool(lines == numbers and notes > 1 and not ids)


def _notes(store: sqlite3.Connection) -> Iterator[Iterator[Line]]:
    ordered = store.execute("SELECT note, number, row FROM lines ORDER BY note, number")
    for _, lines in groupby(ordered, itemgetter(0)):
        yield ((number, Row(*json.loads(row))) for _, number, row in lines)


def _refuse_if_trimmed(notes: Iterable[Iterable[Line]]) -> None:
    """No cut falls on a space, yet one falls between sentences: the spaces have been lost."""
    example = ""
    for lines in notes:
        for (number, row), (following, then) in pairwise(lines):
            if number == following:
                continue
            cut = row["text"][-1:] + then["text"][:1]
            if re.search(r"\s", cut):
                return
            if not example and re.match(r"[a-z\d][.:;][A-Z]", row["text"][-2:] + then["text"][:1]):
                example = then.place
    if example:
        raise Refused(
            f"Its notes come in lines with no spaces at their ends, so {example} would run into "
            "the line before it. Say what goes between lines: nothing, a space or a newline."
        )


def _whole(lines: Iterable[Line], glue: str) -> Row:
    """In the place of its first line, with whatever any of its lines says about it."""
    cells: dict[str, str] = {}
    texts: list[str] = []
    place, last, length = "", None, 0
    try:
        for number, row in lines:
            place = place or row.place
            cells = {name: given(cells.get(name, "")) or cell for name, cell in row.cells.items()}
            if row.problem:
                raise RowProblem(row.problem)
            if number is None and (given(row["line"]) or texts):
                raise RowProblem(f"“{row['line'][:20]}” is not a line number; {_HINT}")
            if texts and number == last and row["text"] == texts[-1]:
                continue
            _check_follows(number, last, is_first=not texts)
            texts.append(row["text"])
            last, length = number, length + len(row["text"])
            if length > 2 * MAX_REPORT_CHARACTERS:  # enough to be set aside for its length
                break
    except RowProblem as problem:
        return Row(place, cells | {"text": ""}, str(problem))
    return Row(place, cells | {"text": tidy(glue.join(texts))})


def _check_follows(number: int | None, last: int | None, *, is_first: bool) -> None:
    if is_first:
        if number and number > 1:
            raise RowProblem(f"its line 1 is missing; {_HINT}")
    elif last is None:
        raise RowProblem("one of its lines has no number")
    elif number == last:
        raise RowProblem(f"it has two different lines {number}; export one version of each note")
    elif number != last + 1:
        raise RowProblem(f"its line {last + 1} is missing")
