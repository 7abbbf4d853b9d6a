"""Characters as a page shows them. In Wingdings, "o" is an empty box; in Symbol, "m" is µ."""

import re

EMPTY, TICKED = "☐", "☒"
UNKNOWN = "⍰"  # a box whose file does not say whether it is ticked
TICKS = "✓✔✕✖✗✘×Xx●•■◆★"  # what people and forms put into a box
_PRIVATE = 0xF000  # where Windows keeps a symbol font's characters


def _table(codes_by_sign: dict[str, str]) -> dict[int, str]:
    return {
        offset + code: sign
        for sign, codes in codes_by_sign.items()
        for code in bytes.fromhex(codes)
        for offset in (0, _PRIVATE)
    }


_WINGDINGS = _table(
    {EMPTY: "6d 6f 70 71 72 a1 a2 a8", TICKED: "78 a4 a5 fd fe", "✓": "fc", "✗": "fb", "■": "6e"}
    | {"●": "6c", "•": "75 76 77 9e 9f a0 a7 d8", "←": "df e7", "→": "e0 e8", "↑": "e1 e9"}
    | {"↓": "e2 ea", " ": "20"}
)
_LETTERS = "abcdefghijklmnopqrstuvwxyzDFGLPQSW", "αβχδεφγηιϕκλµνοπθρστυϖωξψζΔΦΓΛΠΘΣΩ"
_SYMBOL = (
    {_PRIVATE + code: chr(code) for code in range(0x20, 0x7F)}
    | _table({sign: letter.encode().hex() for letter, sign in zip(*_LETTERS, strict=True)})
    | _table({"≤": "a3", "≥": "b3", "×": "b4", "°": "b0", "±": "b1", "÷": "b8", "≠": "b9"})
    | _table({"≈": "bb", "′": "a2", "″": "b2", "•": "b7", "←": "ac", "↑": "ad", "→": "ae"})
    | _table({"↓": "af", "∞": "a5", "®": "d2 e2", "©": "d3 e3", "™": "d4 e4", "—": "be"})
    | _table({"∅": "c6", "√": "d6"})
)
# The longer of two names comes first.
_FONTS = {
    "wingdings2": _table(
        {EMPTY: "2a 30 35 81 99 9a a3 a4", TICKED: "51 52 53 54 55 56 9d 9e", "✓": "50"}
        | {"✗": "4f", "●": "98", "■": "a2", " ": "20"}
    ),
    "wingdings3": {},
    "wingdings": _WINGDINGS,
    "webdings": _table({EMPTY: "31 63", "✓": "61", "✗": "72", "■": "67", " ": "20"}),
    "zapfdingbats": _table(
        {EMPTY: "6d 6f 70 71 72", "✓": "33 34", "✗": "35 36 37 38", "●": "6c", "■": "6e"}
        | {"◆": "75", "★": "48", " ": "20"}
    ),
    "symbol": _SYMBOL,
}
# A symbol outlives its font's name when it is pasted, or when a PDF is made with another font.
# These codes are in common use in only one of the fonts.
_COMMON = {"wingdings": "6f 71 72 78 a7 a8 fb fc fd fe", "wingdings2": "52 53 54"}
_COMMON |= {"symbol": "6d b0 b1 b3 b4 b7"}
_AT_MOST_OR_BOX = "\uf0a3"  # in Symbol, and in Wingdings 2
_ANY_FONT = (
    {
        _PRIVATE + code: _FONTS[font][code]
        for font, codes in _COMMON.items()
        for code in bytes.fromhex(codes)
    }
    | dict.fromkeys(map(ord, "□▢◻⬜❏❐❑❒"), EMPTY)
    | dict.fromkeys(map(ord, "☑⊠⌧⮽🗹🗷"), TICKED)
)


def symbol_font(name: str) -> str:
    """Which font of symbols it is, if any: a PDF says "ABCDEF+Wingdings-Regular"."""
    plain = name.rpartition("+")[2].lower().replace(" ", "").strip("'\"")
    return next((font for font in _FONTS if plain.startswith(font) and plain != "symbola"), "")


def as_shown(text: str, font: str = "") -> str:
    return text.translate(_FONTS.get(symbol_font(font), {})).translate(_ANY_FONT)


def settled(text: str) -> str:
    """Of a whole document, where what follows a symbol can tell its font."""
    return re.sub(rf"{_AT_MOST_OR_BOX}(?= ?\d)", "≤", text).replace(_AT_MOST_OR_BOX, EMPTY)


def box(is_ticked: bool) -> str:
    return TICKED if is_ticked else EMPTY
