"""An RTF file's text.

striprtf forgets how text is formatted. So a marker is put wherever the look changes, which it
passes through with the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from striprtf.striprtf import font_table_group, remove_pict_groups, rtf_to_text

from reviewapp.files.symbols import UNKNOWN, as_shown, box, symbol_font

_MARKER = "\ufdd0"  # Unicode keeps it for a program's own use
_TOKEN = re.compile(r"\\([a-zA-Z]+)(-?\d+)? ?|\\.|[{}]|[^\\{}]+", re.DOTALL)
_FONT = re.compile(r"\\f(\d+)([^;]{0,300});")
_SYMBOL_FIELD = re.compile(r'SYMBOL (\d{1,4}) \\\\f "([^"]{1,50})"')
_CODE_PAGE = re.compile(r"\\ansicpg(125\d|874)")
_SWITCHES = {"strike": "is_struck", "striked": "is_struck", "v": "is_hidden"}
_SWITCHES |= {"deleted": "is_deleted", "mvf": "is_deleted"}
_AS_BY_DEFAULT = "25"  # the result of a form field that nobody has set


class _Look(NamedTuple):
    is_struck: bool = False
    is_hidden: bool = False
    is_deleted: bool = False
    font: str = ""


def text_of(data: bytes) -> str:
    declared = _CODE_PAGE.search(data[:1000].decode("latin-1"))
    code_page = f"cp{declared[1] if declared else 1252}"
    try:
        source = data.decode()
    except UnicodeError:  # as escapes, striprtf reads each byte in the code page of its font
        source = data.decode("ascii", "backslashreplace")
        source = re.sub(r"(?s)\\x([89a-f][0-9a-f])|\\.", _as_escape, source)
    looks = [_Look()]
    marked = "".join(_marked(remove_pict_groups(source), looks))  # type: ignore[no-untyped-call]
    _, *pieces = f"{_MARKER}0{_MARKER}{rtf_to_text(marked)}".split(_MARKER)  # type: ignore[no-untyped-call]
    return "".join(
        _shown(text, looks[int(number)], code_page)
        for number, text in zip(pieces[::2], pieces[1::2], strict=True)
    )


def _as_escape(found: re.Match[str]) -> str:
    return f"\\'{found[1]}" if found[1] else found[0]


def _marked(source: str, looks: list[_Look]) -> Iterator[str]:
    """Each marker holds the position of its look in `looks`."""
    table = font_table_group(source)  # type: ignore[no-untyped-call]
    fonts = {number: _font_name(entry) for number, entry in _FONT.findall(table)}
    look = _Look()
    groups: list[tuple[_Look, int | None]] = []  # with where a field begins, if it is one
    for token in _TOKEN.finditer(source):
        word, number = token.groups()
        field_at = None
        if token[0] == "{":
            groups.append((look, None))
        elif token[0] == "}" and groups:
            look, field_at = groups.pop()
        elif word == "field" and groups:
            groups[-1] = (groups[-1][0], token.end())
        elif word in _SWITCHES:
            look = look._replace(**{_SWITCHES[word]: number != "0"})  # type: ignore[arg-type]
        elif word == "f":
            look = look._replace(font=fonts.get(number, ""))
        elif word == "plain":
            look = _Look()
        yield token[0]
        if look != looks[-1]:
            yield f"{_MARKER}{len(looks)}{_MARKER}"
            looks.append(look)
        if field_at is not None:
            yield _field(source[field_at : min(token.start(), field_at + 20_000)])


def _font_name(entry: str) -> str:
    return symbol_font(re.sub(r"\{\\\*[^{}]*\}|\\[a-z]+-?\d* ?|[{}\r\n]", "", entry))


def _field(field: str) -> str:
    """What a box, a list or a symbol shows, where the file leaves that to the reader."""
    instruction, _, result = field.partition("\\fldrslt")
    if re.sub(r"\\[a-zA-Z]+-?\d*|[{}\s]", "", result):
        return ""
    if symbol := _SYMBOL_FIELD.search(instruction):
        return as_shown(chr(int(symbol[1])), symbol[2])
    settings = dict(re.findall(r"\\(ffres|ffdefres)(\d+)", instruction))
    chosen = settings.get("ffres", _AS_BY_DEFAULT)
    chosen = settings.get("ffdefres", "0") if chosen == _AS_BY_DEFAULT else chosen
    if "FORMCHECKBOX" in instruction:
        return box(chosen == "1") if "\\formfield" in instruction else UNKNOWN
    options: list[str] = re.findall(r"\\ffl ([^{}]*)", instruction)
    return "".join(options[int(chosen) :][:1])


def _shown(text: str, look: _Look, code_page: str) -> str:
    if look.is_deleted:
        return ""
    if look.is_struck or look.is_hidden:
        return re.sub(r"[^\n\t|]", "", text)  # lines and cells stay apart
    if look.font:  # its codes were taken for letters of the code page
        text = "".join(sign.encode(code_page, "ignore").decode("latin-1") or sign for sign in text)
    return as_shown(text, look.font)
