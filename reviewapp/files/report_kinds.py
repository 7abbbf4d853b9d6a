"""The words that say what kind of document a report is."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

UNKNOWN_KIND = "report"
_KINDS = {
    "pathology": "(?:surgical[ _-]?|histo)?path(?:ology)?",
    "consultation": "consult(?:ation)?",
    "radiology": "radiology|imaging",
    "discharge": "discharge",
    "operation": "operation|operative",
    "progress": "progress",
}
_NOUN = "(?:[ _-]?(?:report|note|letter|summary|summarie))?s?"
_ALONE = {kind: re.compile(f"(?:{words}){_NOUN}", re.IGNORECASE) for kind, words in _KINDS.items()}

# The rest are the words of file names. Of two that imply a kind, the earlier counts, so that a
# "CT-guided biopsy" is pathology.
_IMPLYING = {
    "pathology": "biopsy|biopsies|bx|histology|histo|cytology|cyto|fnac?|ihc|frozen",
    "consultation": "clinic|referral",
    "radiology": "mri|ct|pet|ultrasound|uss|xray|cxr|mammogram|mammography|rad",
    "operation": "op|surgery",
}
_OWN_KINDS = (
    "audiogram|ecg|ekg|echo|labs?|bloods|mdt|endoscopy|colonoscopy|laryngoscopy|radiotherapy"
    "|chemotherapy|autopsy|genetics|molecular|admission|nursing|consent"
)
_NOUNS = "reports?|notes?|letters?|summary|summaries|documents?|docs?|results?|scans?"
_QUALIFIERS = (
    "final|prelim|preliminary|draft|amended|amendment|corrected|revised|addendum|copy|new|old"
    "|version|rev|v|part|page|initial|first|second|repeat|follow|up|pre|post|staging|guided|and"
    "|of|with|contrast|left|right|bilateral|head|neck|tongue|oral|tonsil|larynx|thyroid|node|lymph"
    "|brain|chest|thorax|lung|breast|abdomen|pelvis|liver|colon|prostate|skin|bone|core|needle"
    "|section|resection|excision|dissection|[a-z]{3,12}ectomy|surg|surgical|ent|onc|oncology"
    "|radiation|medical|outpatient|inpatient|visit|tumou?r|board"
)
_TELLING = [*_KINDS.values(), *_IMPLYING.values(), _OWN_KINDS]
_ANY = "|".join([*_TELLING, _NOUNS, _QUALIFIERS])
_DESCRIBING = re.compile(f"(?:{_ANY}){{1,4}}s?", re.IGNORECASE)  # "OpNote" is two run together
_PLAIN = re.compile(f"(?:{'|'.join([*_KINDS.values(), _NOUNS])}){{1,3}}s?", re.IGNORECASE)


@cache  # compiling them all is slow
def _holding(words: str) -> re.Pattern[str]:
    return re.compile(f"(?:{_ANY}){{0,2}}?({words})(?:{_ANY}){{0,2}}s?", re.IGNORECASE)


_SAYING = [*_KINDS.items(), *_IMPLYING.items()]


def canonical_kind(written: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", written).casefold().split()).rstrip(".")
    return known_kind(words) or words or UNKNOWN_KIND


def known_kind(name: str) -> str:
    return next((kind for kind, words in _ALONE.items() if words.fullmatch(name.strip())), "")


def is_describing(word: str) -> bool:
    return bool(_DESCRIBING.fullmatch(word))


def is_plain(word: str) -> bool:
    """It says no more than its kind does."""
    return bool(_PLAIN.fullmatch(word))


def kind_said_by(words: Sequence[str]) -> str:
    """UNKNOWN_KIND if they only say that it is a document, and "" if not even that."""
    words = [word for word in words if is_describing(word)]
    for kind, saying in _SAYING:
        if any(map(_holding(saying).fullmatch, words)):
            return kind
    for own in filter(None, map(_holding(_OWN_KINDS).fullmatch, words)):
        return own[1].lower()
    return UNKNOWN_KIND * any(map(_holding(_NOUNS).fullmatch, words))
