"""What tables write where they have nothing."""

from reviewapp.files import tcga

UNKNOWN = ("unknown", "unk", "?", "missing", "not known", "not reported", *tcga.NOT_KNOWN)
_BLANK = {"", "-", ".", "na", "n/a", "#n/a", "nan", "null", "\\n", *tcga.NOT_APPLICABLE, *UNKNOWN}


def is_blank(text: str) -> bool:
    return text.casefold() in _BLANK
