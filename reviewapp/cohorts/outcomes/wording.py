"""What a status column's own words say. None means that they leave room for doubt."""

import re

# Codes that mean nothing without their column: each that affirms, with the one that denies.
PAIRS = {"1": "0", "yes": "no", "y": "n", "true": "false"}
UNCONFIRMED = ("possible", "suspected")

_DEAD = "dead|died|deceased|death|expired"
_ALIVE = "alive|living|survived|survivor"
# Dead of disease or of other causes; alive with disease or with no evidence of it.
_IS_DEAD_BY_INITIALS = {"dod": True, "doc": True, "dooc": True, "awd": False, "ned": False}
_FAILED = (
    "events?|recur(?:red|rence)?|relapsed?|progress(?:ed|ion)|fail(?:ed|ure)"
    "|metastas[ie]s|mets|local|locoregional|regional|nodal|distant"
)
_HAPPENED = (
    "persistent|recurred|recurrence|relapsed?|progressed|progression|failed|failure"
    "|recurred/progressed|dead with tumor"
)
_DID_NOT = "none|disease ?free|no (?:recurrence|relapse|progression)|alive or dead tumor free"
# In these columns 1 is the event by convention, as in TCGA's Clinical Data Resource.
_ENDPOINTS = "os|dss|css|dfs|dfi|pfs|pfi|rfs|efs|lfs|lrfs|distfs|dmfs"
_UNSETTLING = r"no|not|non|with|without|ned|free|cens\w*|cnsr|vital|control\w*|[012]"
_LABELLED = re.compile(r"(\d)\s*[-:=,.)]?\s*([^\W\d].*)")
_LABEL = r"(?P<label>[^\W\d][^\d,;/()\[\]=:]*)"
_KEYS = [
    re.compile(rf"\b(?P<code>\d)\s*[=:]\s*{_LABEL}"),
    re.compile(rf"{_LABEL}=\s*(?P<code>\d)\b"),
]


def plain_code(text: str) -> str:
    return re.sub(r"(?<=^\d)[.,]0+$", "", " ".join(text.casefold().split()))


def split_label(code: str) -> tuple[str, str]:
    """cBioPortal's "1:deceased" as its number and its words. Any other code is both."""
    match = _LABELLED.fullmatch(code)
    return (match[1], match[2]) if match else (code, code)


def split_key(heading: str) -> tuple[str, dict[str, str]]:
    """A heading such as "Status (0=dead, 1=alive)" as its name, and the label of each code."""
    for pattern in _KEYS:
        key = {match["code"]: plain_code(match["label"]) for match in pattern.finditer(heading)}
        if key:
            return pattern.sub(" ", heading), key
    return heading, {}


def word_says(label: str, *, of_death: bool) -> bool | None:
    """Whether a cell, under any heading, says that the event happened."""
    if label in ("event", "censored", "no event"):
        return label == "event"
    if of_death:  # of whatever cause, and with or without disease
        if label in _IS_DEAD_BY_INITIALS:
            return _IS_DEAD_BY_INITIALS[label]
        for own, other, happened in [(_DEAD, _ALIVE, True), (_ALIVE, _DEAD, False)]:
            if re.match(rf"(?:{own})\b", label) and not re.search(other, label):
                return happened
    elif re.fullmatch(f"{_DEAD}|{_HAPPENED}", label):
        return True
    elif re.fullmatch(f"{_ALIVE}|{_DID_NOT}", label) or label in UNCONFIRMED:
        return False
    return None


def heading_says(heading: str, code: str) -> bool | None:
    """Whether one of the codes of PAIRS, under this heading, says that the event happened."""
    if code not in (*PAIRS, *PAIRS.values()):
        return None
    words = re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading).casefold())

    def has(pattern: str) -> bool:
        return any(re.fullmatch(f"(?:is|has|os)?(?:{pattern})", word) for word in words)

    # A status is numbered as its registry pleases: in the NCDB, 0 is dead.
    if has(_UNSETTLING) or (code.isdigit() and has("status|code")):
        return None
    is_endpoint = code.isdigit() and bool(re.fullmatch(_ENDPOINTS, "".join(words)))
    names_event = is_endpoint or has(f"{_DEAD}|{_FAILED}")
    return None if names_event == has(_ALIVE) else names_event == (code in PAIRS)
