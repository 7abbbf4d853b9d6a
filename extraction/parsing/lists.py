"""An answer that lists things in free words."""

import re

from extraction.parsing.layout import Parsed
from extraction.parsing.silence import is_only_silence
from extraction.text.context import Context
from extraction.text.rewriting import fold_in_place
from extraction.text.triggers import Modifier, exact_regex
from extraction.text.words import fold
from extraction.values import LIST_SEPARATOR

NONE = "none"

_BRACKETED = re.compile(r"\([^()\n]*\)|\[[^][\n]*\]")
_QUOTED_LIST = re.compile(r"""\[\s*["'](.*)["']\s*\]""", re.DOTALL)
_NUMBERING = re.compile(r"(?<![\w(-])(?<!\d\.)\d{1,2}[.)] ")
_BULLETS = re.compile(r"(?:[-*•] |\d{1,2}[.)] |and |[ ,.])*+")
# After a comma, these words go on about the same item: "colon cancer, resected in 2015".
QUALIFIER = (
    r"(?:type|stage|stade|grade|since|in|on|with|without|now|currently|status post|s/p|last|avec"
    r"|sous|treated|resected|diagnosed|managed|controlled|cured|occurred|recurred|relapsed"
    r"|metastatic to)\b"
)
_CONTINUES = re.compile(
    rf"{QUALIFIER}|(?:not|or|due to|secondary to|\d+)\b"
    r"|(?:(?:\w+[ -])?(?:controlled|dependent)|mild|moderate|severe|stable|resolved|remote)$"
)
_NOTHING = re.compile(
    rf"(?:{exact_regex('nothing')}|unremarkable)(?: known| reported| significant)?"
)


def read_list(text: str) -> Parsed | None:
    """Items parted by semicolons, lines or numbering; failing those, by commas."""
    if quoted := _QUOTED_LIST.fullmatch(text):
        text = re.sub(r"""["'], ?\n? *["']""", ";", quoted[1])
    if re.match(r"1[.)] ", text):
        text = _NUMBERING.sub(";", text)
    text = _BRACKETED.sub(lambda remark: remark[0].replace(";", ","), text)
    items = _tidy(re.split(r"[;\n]", text))
    if len(items) == 1:
        items = _tidy(_split_at_commas(items[0]))
    if len(items) == 1 and _NOTHING.fullmatch(fold(items[0])):
        return Parsed(NONE)
    return Parsed(LIST_SEPARATOR.join(items)) if items else None


def _tidy(pieces: list[str]) -> list[str]:
    items: dict[str, str] = {}
    for piece in pieces:
        item = _BULLETS.sub("", " ".join(piece.split()), count=1).rstrip(" .,")
        if any(map(str.isalnum, item)) and not is_only_silence(item):
            items.setdefault(item.casefold(), item)
    return list(items.values())


def _split_at_commas(text: str) -> list[str]:
    masked = _BRACKETED.sub(lambda remark: "_" * len(remark[0]), text)
    # An item must not be parted from the words that bear on it: "no diabetes, stroke or asthma".
    context = Context(fold_in_place(text))
    bearing = (Modifier.NEGATED, Modifier.SOMEONE_ELSE)
    cuts = [
        comma.end()
        for comma in re.finditer(", ", masked)
        if not any(context.covering_item(modifier, *comma.span()) for modifier in bearing)
        and not _CONTINUES.match(fold(text[comma.end() : comma.end() + 40].split(",")[0]))
    ]
    return [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
