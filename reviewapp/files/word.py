"""A Word file's text. docx2python reads all that is typed, so it is given only what is shown."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from reviewapp.files.content import open_zip, parse_xml
from reviewapp.files.sources import File
from reviewapp.files.symbols import EMPTY, TICKED, as_shown

_TEXT_PARTS = re.compile(r"word/(?:document|header|footer|footnotes|endnotes)\d*\.xml")
_PICTURE = re.compile(
    r"----(?:media/\S+|Image alt text---->[^<]*<)----|----Image alt text---->[^<]*<"
)
_NOT_SHOWN = ("strike", "dstrike", "vanish")


def text_of(file: File) -> str:
    from docx2python import docx2python

    archive = open_zip(file.stream, whole=True)
    definitions = _Definitions(archive)
    with zipfile.ZipFile(shown := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            part = archive.read(name)
            copy.writestr(name, _shown(part, definitions) if _TEXT_PARTS.fullmatch(name) else part)
    with docx2python(shown, duplicate_merged_cells=False) as word:
        rows = ("\t".join(map("\n".join, row)) for table in word.document for row in table)
        return _PICTURE.sub("", "\n".join(rows))


class _Definitions:
    """A document's styles, and the bullets of its lists."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        def elements(part: str, tag: str) -> list[Any]:
            is_there = part in archive.namelist()
            return parse_xml(archive.read(part)).findall(f"{{*}}{tag}") if is_there else []

        self.styles = {
            _value(style, "styleId"): style for style in elements("word/styles.xml", "style")
        }
        designs = {
            _value(design, "abstractNumId"): design.findall("{*}lvl")
            for design in elements("word/numbering.xml", "abstractNum")
        }
        self.bullets = {
            (_value(numbering, "numId"), _value(level, "ilvl")): as_shown(
                _value(level.find("{*}lvlText")), _value(level.find("{*}rPr/{*}rFonts"), "ascii")
            )
            for numbering in elements("word/numbering.xml", "num")
            for level in designs.get(_value(numbering.find("{*}abstractNumId")), [])
        }

    def settings(self, run: Any, name: str) -> Iterator[Any]:
        """A run's own setting, then those of its styles, the nearest first."""
        path = f"{{*}}rPr/{{*}}{name}"
        yield from run.iterfind(path)
        paragraph = next(run.iterancestors("{*}p"), run)
        for chosen in (run.find("{*}rPr/{*}rStyle"), paragraph.find("{*}pPr/{*}pStyle")):
            seen = set()
            while (style := self.styles.get(_value(chosen))) is not None and style not in seen:
                seen.add(style)
                yield from style.iterfind(path)
                chosen = style.find("{*}basedOn")

    def is_on(self, run: Any, name: str) -> bool:
        nearest = next(self.settings(run, name), None)
        return nearest is not None and _value(nearest) not in ("0", "false", "off")

    def font(self, run: Any) -> str:
        names = (_value(fonts, "ascii") for fonts in self.settings(run, "rFonts"))
        return next(filter(None, names), "")

    def bullet(self, paragraph: Any) -> str:
        numbering, level = (
            _value(paragraph.find(f"{{*}}pPr/{{*}}numPr/{{*}}{name}")) for name in ("numId", "ilvl")
        )
        return self.bullets.get((numbering, level or "0"), "")


def _shown(part: bytes, definitions: _Definitions) -> bytes:
    from lxml import etree

    root = parse_xml(part)
    _accept_changes(root)
    # A text box is there twice, once for older programs. A link would come out as markup.
    etree.strip_elements(root, "{*}Fallback")
    etree.strip_tags(root, "{*}hyperlink")
    for box in root.iter("{*}checkBox"):  # docx2python needs a default, and takes the first
        namespace = box.tag.partition("}")[0] + "}"
        etree.SubElement(box, f"{namespace}default", {f"{namespace}val": "0"})
    for run in list(root.iter("{*}r")):
        if any(definitions.is_on(run, name) for name in _NOT_SHOWN):
            etree.strip_elements(run, "{*}t", "{*}sym", "{*}noBreakHyphen", "{*}ffData")
        else:
            _spell_out(run, definitions.font(run))
    _write_boxes_of_lists(root, definitions)
    return bytes(etree.tostring(root))


def _accept_changes(root: Any) -> None:
    from lxml import etree

    for mark in root.findall(".//{*}trPr/{*}del") + root.findall(".//{*}tcPr/{*}cellDel"):
        _, holder, parent, *_ = mark.iterancestors()
        parent.remove(holder)
    # Where the end of a paragraph is deleted, the next one joins it.
    for mark in reversed(root.findall(".//{*}p/{*}pPr/{*}rPr/{*}del")):
        paragraph = next(mark.iterancestors("{*}p"))
        if (following := paragraph.getnext()) is not None and following.tag == paragraph.tag:
            start = len(following.findall("{*}pPr"))
            following[start:start] = paragraph[1:]
            paragraph.getparent().remove(paragraph)
    etree.strip_elements(root, "{*}del", "{*}moveFrom")


def _spell_out(run: Any, font: str) -> None:
    for piece in run.iterchildren("{*}t", "{*}sym", "{*}noBreakHyphen"):
        namespace, _, name = piece.tag.partition("}")
        if name == "sym":
            piece.text = as_shown(chr(int(_value(piece, "char"), 16)), _value(piece, "font"))
        else:
            piece.text = as_shown(piece.text or "", font) if name == "t" else "-"
        piece.tag = f"{namespace}}}t"


def _write_boxes_of_lists(root: Any, definitions: _Definitions) -> None:
    """Where no item is ticked, a square bullet is only an ornament."""
    bullets = {paragraph: definitions.bullet(paragraph) for paragraph in root.iter("{*}p")}
    if TICKED in bullets.values():
        for paragraph, bullet in bullets.items():
            if bullet in (EMPTY, TICKED) and (first := paragraph.find(".//{*}t")) is not None:
                first.text = f"{bullet} {first.text}"


def _value(element: Any, name: str = "val") -> str:
    return (
        "" if element is None else str(element.get(f"{element.tag.partition('}')[0]}}}{name}", ""))
    )
