"""What tables write where they have nothing."""

from reviewapp.files import tcga
from reviewapp.files.rows import PLACEHOLDER

UNKNOWN = ("unknown", "unk", "?", "missing", "not known", "not reported", *tcga.NOT_KNOWN)
_BLANK = {"", "-", ".", "na", "n/a", "#n/a", "nan", "null", *tcga.NOT_APPLICABLE, *UNKNOWN}


def is_blank(text: str) -> bool:
    return text.casefold() in _BLANK or bool(PLACEHOLDER.fullmatch(text))
