"""HTML as a browser shows it: the text of a page, and the cells of its tables."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from bs4 import BeautifulSoup
from bs4.element import NavigableString, PageElement, Tag
from soupsieve import SelectorSyntaxError

from reviewapp.files.limits import MAX_COLUMNS
from reviewapp.files.symbols import as_shown, box

_BLOCKS = {
    *("p", "div", "br", "hr", "tr", "li", "dt", "dd", "pre", "table", "caption", "blockquote"),
    *("section", "article", "header", "footer", "fieldset", "legend", "center", "address"),
    *(f"h{level}" for level in range(1, 7)),
}
_NOT_SHOWN = {"del", "s", "strike", "head", "title", "script", "style", "template", "xml"}
_OF_INTEREST = re.compile(r"line-through|dings|symbol|white-space|display", re.IGNORECASE)
_FONT = re.compile(r"(?<![\w-])font-family\s*:\s*([^;,]*)")


class _Look(NamedTuple):
    keeps_lines: bool
    font: str = ""


class Page:
    def __init__(self, source: str) -> None:
        # As bytes, since a declaration in the page no longer tells how this text is encoded.
        self._soup = BeautifulSoup(source.encode(errors="replace"), "lxml", from_encoding="utf-8")
        self._rules: dict[int, str] = {}  # from style sheets, by the id() of their tag
        for sheet in self._soup.find_all("style"):
            self._apply(sheet.string or "")
        # Text that is only wrapped in a tag has no other way to end its lines.
        is_laid_out = self._soup.find(["p", "br"]) or self._soup.find("meta", content=_OFFICE)
        self._look = _Look(keeps_lines=not is_laid_out)

    def text(self) -> str:
        lines = (line.strip() for line in self._text(self._soup).split("\n"))
        return "\n".join(filter(None, lines))

    def tables(self) -> dict[str, list[list[str]]]:
        """By name. A workbook's sheet is named in the heading above it."""
        tables: dict[str, list[list[str]]] = {}
        name = ""
        for tag in self._soup.find_all(["h1", "table"]):
            if tag.name == "h1":
                name = tag.get_text().rpartition(":")[2].strip()
            elif not tag.find("table"):  # else it only lays out the page
                tables[name if name and name not in tables else str(len(tables) + 1)] = list(
                    self._rows(tag)
                )
        return tables

    def _rows(self, table: Tag) -> Iterator[list[str]]:
        merged_until: dict[int, int] = {}  # the row at which each column is free again
        for number, row in enumerate(table.find_all("tr")):
            cells: list[str] = []
            for cell in [] if self._is_hidden(row) else row.find_all(["td", "th"]):
                while merged_until.get(len(cells), 0) > number:
                    cells.append("")
                lines = self._text(cell).split("\n")
                width = min(_span(cell, "colspan"), MAX_COLUMNS - len(cells))
                columns = range(len(cells), len(cells) + width)
                merged_until |= dict.fromkeys(columns, number + _span(cell, "rowspan"))
                cells += ["\n".join(line.strip(" \t") for line in lines), *[""] * (width - 1)]
            yield cells

    def _apply(self, sheet: str) -> None:
        uncommented = re.sub(r"(?s)/\*.*?(?:\*/|$)|<!--|-->", "", sheet)
        for rule in uncommented.split("}"):
            selector, _, declarations = rule.partition("{")
            # What stands under @media may be only for paper.
            if _OF_INTEREST.search(declarations) and "{" not in declarations:
                with suppress(SelectorSyntaxError, NotImplementedError):
                    for tag in self._soup.select(selector):
                        self._rules[id(tag)] = f"{declarations};{self._rules.get(id(tag), '')}"

    def _style(self, tag: Tag) -> str:
        return f"{tag.get('style', '')};{self._rules.get(id(tag), '')}".lower()

    def _is_hidden(self, tag: Tag) -> bool:
        """A block that is not displayed is still read, since it may only be folded away."""
        style = self._style(tag)
        is_blanked = tag.name == "span" and re.search(r"display\s*:\s*none", style)
        return tag.name in _NOT_SHOWN or "line-through" in style or bool(is_blanked)

    def _text(self, top: Tag) -> str:
        pieces = []
        # No recursion, since tags that are never closed nest thousands deep.
        waiting: list[tuple[PageElement | str, _Look]] = [(top, self._look)]
        while waiting:
            node, look = waiting.pop()
            if type(node) is str:
                pieces.append(node)
            elif type(node) is NavigableString:
                text = node if look.keeps_lines else re.sub(r"\s+", _one_space, node)
                pieces.append(as_shown(text, look.font))
            elif isinstance(node, Tag):
                before, after = _around(node)
                pieces.append(before)
                waiting.append((after, look))
                if self._is_hidden(node):
                    continue
                if node.name in ("input", "select"):
                    pieces.append(_entry(node))
                else:
                    look = self._look_of(node, look)
                    waiting += [(child, look) for child in reversed(node.contents)]
        return "".join(pieces)

    def _look_of(self, tag: Tag, outer: _Look) -> _Look:
        style = self._style(tag)
        keeps_lines = tag.name in ("pre", "textarea") or re.search(r"white-space\s*:\s*pre", style)
        family = _FONT.search(style)
        font = family[1] if family else str(tag.get("face", "")).partition(",")[0]
        return _Look(outer.keeps_lines or bool(keeps_lines), font or outer.font)


_OFFICE = re.compile("Microsoft|Excel|Word|Office")


def _one_space(gap: re.Match[str]) -> str:
    """Programs wrap the source of a page anywhere. Spaces within a line are left as they are."""
    return " " * (gap[0].count("\xa0") + 1) if "\n" in gap[0] else gap[0]


def _around(tag: Tag) -> tuple[str, str]:
    if tag.name in _BLOCKS:
        return "\n", "" if tag.name == "br" else "\n"
    return "^" * (tag.name == "sup"), "\t" * (tag.name in ("td", "th"))


def _entry(control: Tag) -> str:
    kind = str(control.get("type", "")).lower()
    if kind in ("checkbox", "radio"):
        return f" {box(control.has_attr('checked'))} "
    if control.name == "select":
        chosen = control.select("option[selected]") or control.find_all("option", limit=1)
        return "; ".join(option.get_text().strip() for option in chosen)
    return str(control.get("value", "")) if kind in ("", "text", "number", "date") else ""


def _span(cell: Tag, name: str) -> int:
    written = str(cell.get(name, ""))
    return int(written) if re.fullmatch(r"[1-9]\d{0,6}", written) else 1
