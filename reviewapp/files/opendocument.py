"""LibreOffice's own formats."""

import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Any, NamedTuple, TypeVar

from reviewapp.files.content import check_rows, check_whole, open_zip, parse_xml
from reviewapp.files.limits import MAX_COLUMNS
from reviewapp.files.sources import File
from reviewapp.files.symbols import as_shown, box

T = TypeVar("T")
CELL_BYTES = 50  # what a cell's tags take, when it is not written as a repeat
MOST_SPACES = 200
_ASIDES = ("tracked-changes", "annotation", "forms", "title", "desc", "binary-data")


class _Look(NamedTuple):
    is_struck: bool = False
    is_hidden: bool = False
    font: str = ""


def text_of(file: File) -> str:
    document = _Document(file)
    parts = [*document.find("master-styles"), *document.find("body")]
    return "\n".join(line for part in parts for line in document.paragraphs(part, _Look()))


def sheets_of(file: File) -> dict[str, list[list[str]]]:
    document = _Document(file)
    sheets, size = {}, 0
    for sheet in document.find("spreadsheet/{*}table"):
        styles = _column_styles(sheet)
        runs, filled = [], 0
        for row in sheet.iter("{*}table-row"):
            cells, times = document.cells(row, styles), _times(row, "rows")
            if cells:
                check_rows(filled := filled + times)
                # A few bytes can ask for any number of copies, so those count as written out.
                size += times * (len(cells) + sum(len(cell) + CELL_BYTES for cell in cells if cell))
                check_whole(size)
            runs.append((cells, times))
        sheets[_attributes(sheet)["name"]] = _repeated(runs, 2**20)
    return sheets


class _Document:
    def __init__(self, file: File) -> None:
        archive = open_zip(file.stream, whole=True)
        names = ["styles.xml"] * ("styles.xml" in archive.namelist()) + ["content.xml"]
        self._parts = [parse_xml(archive.read(name)) for name in names]
        self._styles = {_attributes(style).get("name"): style for style in self.find("style")}
        self._fonts = {
            face.get("name"): face.get("font-family", "")
            for face in map(_attributes, self.find("font-face"))
        }
        self._controls = {
            _attributes(control).get("id"): control for control in self.find("form/*")
        }
        self._settings: dict[str | None, dict[str, str]] = {}

    def find(self, path: str) -> list[Any]:
        return [found for part in self._parts for found in part.iterfind(f".//{{*}}{path}")]

    def paragraphs(self, node: Any, look: _Look) -> Iterator[str]:
        """What is deleted under tracked changes, and comments, are not part of the text."""
        for child in node:
            if _name(child) in ("p", "h"):
                yield "".join(self._pieces(child, look))
            elif _name(child) == "table-row":
                yield "\t".join("\n".join(self.paragraphs(cell, look)) for cell in child)
            elif _name(child) not in _ASIDES:
                yield from self.paragraphs(child, look)

    def cells(self, row: Any, column_styles: list[str]) -> list[str]:
        runs, column = [], 0
        for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
            stored, times = _attributes(cell), _times(cell, "columns")
            style = stored.get("style-name") or "".join(column_styles[column : column + 1])
            runs.append((self._cell(cell, stored, self._look(style, _Look())), times))
            column += times
        return _repeated(runs, MAX_COLUMNS)

    def _cell(self, cell: Any, stored: dict[str, str], look: _Look) -> str:
        shown = "\n".join(self.paragraphs(cell, look))
        if not shown.strip() and (look.is_struck or "".join(cell.itertext()).strip()):
            return ""
        if "date-value" in stored:
            return stored["date-value"][:10]
        # An id can be shown with leading zeros; other numbers can be shown rounded.
        return shown if re.fullmatch(r"0\d+", shown) else stored.get("value", shown)

    def _pieces(self, node: Any, outer: _Look) -> Iterator[str]:
        look = self._look(_attributes(node).get("style-name"), outer)
        is_shown = not (look.is_struck or look.is_hidden)
        yield as_shown(node.text or "", look.font) * is_shown
        for child in node:
            match _name(child):
                case "s":
                    yield " " * min(int(_attributes(child).get("c", 1)), MOST_SPACES) * is_shown
                case "tab":
                    yield "\t"
                case "line-break":
                    yield "\n"
                case "control" | "fieldmark":
                    yield self._entry(child) * is_shown
                case "text-box" | "note-body":
                    yield "".join(f"\n{line}\n" for line in self.paragraphs(child, look))
                case name if name not in _ASIDES:
                    yield from self._pieces(child, look)
            yield as_shown(child.tail or "", look.font) * is_shown

    def _entry(self, anchor: Any) -> str:
        """What a form's box, list or field shows. A fieldmark is one that came from Word."""
        stored = _attributes(anchor)
        if (control := self._controls.get(stored.get("control", ""))) is not None:
            state = _attributes(control)
            if _name(control) in ("checkbox", "radio"):
                now = state.get("current-state") or state.get("current-selected")
                return f"{box(now in ('checked', 'true'))} {state.get('label', '')}"
            options = map(_attributes, control.iterchildren("{*}option"))
            chosen = (option.get("label", "") for option in options if "current-selected" in option)
            return state.get("current-value") or "; ".join(chosen)
        settings = [(own.get("name"), own.get("value", "")) for own in map(_attributes, anchor)]
        if stored.get("type", "").endswith("FORMCHECKBOX"):
            return box(("Checkbox_Checked", "true") in settings)
        entries = [value for name, value in settings if name == "Dropdown_ListEntry"]
        return "".join(entries[int(dict(settings).get("Dropdown_Selected", 0)) :][:1])

    def _look(self, style: str | None, outer: _Look) -> _Look:
        settings = self._settings_of(style)
        line = settings.get("text-line-through-style") or settings.get("text-line-through-type")
        display = settings.get("display")
        font = self._fonts.get(settings.get("font-name", "")) or settings.get("font-name")
        return _Look(
            line != "none" if line else outer.is_struck,
            display == "none" if display else outer.is_hidden,
            font or settings.get("font-family") or outer.font,
        )

    def _settings_of(self, name: str | None) -> dict[str, str]:
        if name not in self._settings:
            self._settings[name] = {}  # which also ends a circle of parents
            if name and (style := self._styles.get(name)) is not None:
                own = style.find("{*}text-properties")
                inherited = self._settings_of(_attributes(style).get("parent-style-name"))
                self._settings[name] = inherited | ({} if own is None else _attributes(own))
        return self._settings[name]


def _column_styles(sheet: Any) -> list[str]:
    runs = (
        repeat(_attributes(column).get("default-cell-style-name", ""), _times(column, "columns"))
        for column in sheet.iter("{*}table-column")
    )
    return list(islice(chain.from_iterable(runs), MAX_COLUMNS))


def _name(node: Any) -> str:
    return str(node.tag).rpartition("}")[2]


def _attributes(node: Any) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in node.items()}


def _times(node: Any, what: str) -> int:
    return max(1, int(_attributes(node).get(f"number-{what}-repeated", 1)))


def _repeated(runs: list[tuple[T, int]], most: int) -> list[T]:
    """A sheet ends in a million empty rows, written as one. Only gaps are cut to `most`."""
    while runs and not runs[-1][0]:
        runs.pop()
    found: list[T] = []
    for item, times in runs:
        found += [item] * min(times, max(most - len(found), bool(item)))
    return found
