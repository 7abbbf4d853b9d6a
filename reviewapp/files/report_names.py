"""A report's case, kind and date, from the names of its file and folders.

`0012_consult.txt`, `consult_0012.txt`, `0012/consult.txt` and `Consults/0012.txt` all say the same.
Where a name could be of either of two cases, the user is asked.
"""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import PurePosixPath
from string import digits
from typing import NamedTuple

from reviewapp.errors import Refused
from reviewapp.files.choices import CaseFrom
from reviewapp.files.report_kinds import UNKNOWN_KIND, is_describing, is_plain, kind_said_by

Parts = dict[str, str]
EXAMPLE = "0012_pathology.txt"
_NAMING = f"Name each file for its case and kind, as in {EXAMPLE}."

_YEAR, _MONTH, _DAY = r"(?:19[5-9]|20[0-4])\d", "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_MONTH_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_TIME = r"(?:T?\d{4}(?:\d\d)?|[ _-](?:[01]\d|2[0-3])[.-]?[0-5]\d[.-]?[0-5]\d)"
_DATES = (
    rf"(?P<iso>\d{{4}}-\d\d-\d\d)|{_YEAR}[_.]{_MONTH}[_.]{_DAY}|{_YEAR}{_MONTH}{_DAY}"
    rf"|\d\d?(?P<mark>[-_.])\d\d?(?P=mark){_YEAR}|\d\d?[ _-]?{_MONTH_NAME}[ _-]?{_YEAR}"
    rf"|{_MONTH_NAME}[ _-]\d\d?,?[ _-]{_YEAR}"
)
# After a date that starts the name, six digits are more likely the case than a time.
_DATE = re.compile(
    rf"(?:^|(?P<later>[ _.(-]))(?P<date>{_DATES})(?(later){_TIME}?)(?![^\W_])", re.IGNORECASE
)
_UUID = re.compile(r"(?<=.)[._]([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.IGNORECASE)
_WORD = re.compile(r"\(\d{1,2}\)|[^\s_.,()\[\]-]+")
# Up to the first word with a digit, and whatever hyphens and dots tie to that, short of a word.
_FIRST_ID = re.compile(r"\D*\d[^\s_.,(-]*(?:[.-](?![A-Z]?(?=[a-f]*[g-z])[a-z]{4})[^\s_.,(-]+)*")
_LIKE_AN_ID = re.compile(
    rf"(?!{_YEAR}$)(?:[a-z]{{1,4}}|patient|subject)?[ _-]?\d[\w-]*|[a-z]+-\w+-\w*\d\w*",
    re.IGNORECASE,
)
_WRAPPER = re.compile(
    r"(?:export|batch|set|run|lot|data|files?|upload|archive|new folder|patients|cases)s?[\W\d_]*",
    re.IGNORECASE,
)
_SCANNERS_NAME = re.compile(r"(?:scan|img|image|document|untitled)[ _-]?\d+", re.IGNORECASE)
_HOUSEKEEPING = re.compile(
    r"(?:read[ _-]?me|licen[cs]e|manifest|index|changelog|contents|instructions|metadata"
    r"|(?:data[ _-]?)?dictionary|codebook|file[ _-]?list|export[ _-]?log|checksums)(?![a-z])",
    re.IGNORECASE,
)


class _Name(NamedTuple):
    """One file's or folder's."""

    case: str  # all that could be the id
    words: tuple[str, ...]  # the others
    date: str
    is_numbered: bool = False  # as in "consult 2", where the number may be a count or a year

    @property
    def start(self) -> str:
        """The least that could be the id."""
        found = _FIRST_ID.match(self.case)
        return found[0] if found else self.case


class _Path(NamedTuple):
    file: _Name
    folder: str  # the case that the nearest such folder names
    kind: str
    words: tuple[str, ...]
    date: str

    @property
    def is_bare(self) -> bool:
        return not (self.file.words and _has_digit(self.file.case))


def names_a_report(name: str) -> bool:
    """Rather than a table, as `pathology_2019.txt` could."""
    path = _read_path(name, "")
    return bool(path.file.case) and path.kind != UNKNOWN_KIND and not path.file.is_numbered


def name_parts(paths: Iterable[str], top: str, case_from: CaseFrom | None) -> dict[str, Parts]:
    """Of each path that names a case."""
    read = {
        path: _read_path(path, top)
        for path in paths
        if not _HOUSEKEEPING.match(PurePosixPath(path).name)
    }
    if not case_from and any(_has_digit(path.file.case + path.folder) for path in read.values()):
        read = {name: path for name, path in read.items() if not _is_stray(path)}
    plain = {path.file.case or path.folder for path in read.values()}
    bare = (path for path in read.values() if path.is_bare and path.file.case)
    is_scattered = len({path.folder for path in bare if path.file.start != path.folder}) > 1
    named = {}
    for name, path in read.items():
        cases = _possible_cases(path, plain, is_scattered)
        if len(set(cases.values())) > 1 and case_from not in cases:
            raise _which_case(name, cases)
        if case := cases.get(case_from or CaseFrom.FILE, next(iter(cases.values()))):
            rest = _WORD.findall(path.file.case.removeprefix(case))
            label = " ".join([*rest, *path.words])
            named[name] = {"case_id": case, "kind": path.kind, "date": path.date, "name": label}
        if case_from is CaseFrom.FOLDER and path.folder and case != path.folder:
            label = " ".join([path.file.case, *path.words])
            named[name] |= {"case_id": path.folder, "name": label}
    _refuse_twins(named)
    return named


def _is_stray(path: _Path) -> bool:
    """Among numbered cases, `todo.txt` is not a patient, and nor is `scan0001.pdf`."""
    is_unnumbered = not _has_digit(path.file.case + path.folder)
    is_unnamed = not path.folder and _SCANNERS_NAME.fullmatch(path.file.case)
    return bool(is_unnumbered or is_unnamed) and path.kind == UNKNOWN_KIND


def _possible_cases(path: _Path, plain: Collection[str], is_scattered: bool) -> dict[CaseFrom, str]:
    file, is_in_case = path.file, bool(_LIKE_AN_ID.fullmatch(path.folder))
    if not file.case or path.folder in (file.case, file.start):
        return {CaseFrom.FOLDER: path.folder}
    if file.is_numbered and is_in_case:
        return {CaseFrom.FOLDER: path.folder}
    cases = {CaseFrom.START: file.start, CaseFrom.FILE: file.case}
    if file.start in plain:  # beside 0012_pathology, 0012_2 is of the same case
        cases = {CaseFrom.START: file.start, CaseFrom.FILE: file.start}
    if is_in_case or file.is_numbered or (is_scattered and path.is_bare and path.folder):
        cases[CaseFrom.FOLDER] = path.folder
    return cases


def _which_case(path: str, cases: dict[CaseFrom, str]) -> Refused:
    ways = {
        CaseFrom.START: "the start of its name",
        CaseFrom.FILE: "its name",
        CaseFrom.FOLDER: "its folder",
    }
    by_case = {case: way for way, case in cases.items()}
    named = " or ".join(f"“{case}”" if case else "unnamed" for case in by_case)
    return Refused(
        f"The case of {path} could be {named}. Say whether a file's case is "
        f"{' or '.join(f'{ways[way]} ({way})' for way in by_case.values())}. Or: {_NAMING}"
    )


def _read_path(path: str, top: str) -> _Path:
    *names, _ = PurePosixPath(path).parts
    folder, within = "", []
    while names and not folder:
        name = _read_folder(names.pop(), is_in_case=any(map(_LIKE_AN_ID.fullmatch, names)))
        folder = name.case
        within.append(name)
    file = _read(PurePosixPath(path).stem, folder if _LIKE_AN_ID.fullmatch(folder) else "")
    around = [*within, *(_read_folder(name, is_in_case=False) for name in [*names[::-1], top])]
    kinds = (
        _kind(name.words) for name in [file, *around] if name in (file, *within) or not name.case
    )
    kind = next((kind for kind in kinds if kind not in ("", UNKNOWN_KIND)), UNKNOWN_KIND)
    # A folder that lies above the cases is dated by its export, not by their reports.
    own = [*within, file] if folder and folder.startswith(file.start) else [file]
    words = [word for name in own for word in name.words]
    return _Path(
        file=file,
        folder=folder,
        kind=kind,
        words=tuple(word for word in words if kind == UNKNOWN_KIND or not is_plain(word)),
        date=next((name.date for name in own[::-1] if name.date), ""),
    )


@lru_cache(maxsize=1000)
def _kind(words: tuple[str, ...]) -> str:
    return kind_said_by([word.rstrip(digits) for word in words])


@lru_cache(maxsize=1000)
def _read_folder(name: str, *, is_in_case: bool) -> _Name:
    if _WRAPPER.fullmatch(name):
        return _Name("", (), "")
    read = _read(name, "above" * is_in_case)
    return read._replace(case="") if read.is_numbered else read


def _read(name: str, folder: str) -> _Name:
    """`folder` is the case that a folder gives, if one plainly does."""
    serials = _UUID.findall(name)
    name = _UUID.sub("", name)
    for found in list(_DATE.finditer(name))[::-1]:
        read = _split(f"{name[: found.start()]}_{name[found.end() :]}", bool(folder))
        # Eight digits are a record number unless something else is.
        leaves_case = sum(map(str.isdigit, read.start)) >= (1 if found["later"] else 3)
        if found["iso"] or leaves_case or folder not in ("", found["date"]):
            return read._replace(
                words=(*read.words, *serials), date=found["date"].replace("_", "-")
            )
    read = _split(name, bool(folder))
    return read._replace(words=(*read.words, *serials))


def _split(name: str, is_in_case: bool) -> _Name:
    name = re.sub(
        r"(?<=\d)[A-Za-z]{3,}", lambda word: "_" * bool(_kind((word[0],))) + word[0], name
    )
    found = list(_WORD.finditer(name))
    words = [word[0] for word in found]
    first = _opening(name, found, is_in_case)
    last = first
    while last < len(words) and not (last > first and _ends_id(name, found[first], found[last])):
        last += 1
    case = name[found[first].start() : found[last - 1].end()] if last > first else ""
    others = (word.strip("()") for word in [*words[:first], *words[last:]])
    is_numbered = bool(first and re.fullmatch(rf"\d\d?|{_YEAR}", case))
    return _Name(case, tuple(others), "", is_numbered)


def _opening(name: str, found: list[re.Match[str]], is_in_case: bool) -> int:
    """How many words describe the report before its case is named."""
    words = [word[0] for word in found]
    count = 0
    while count < len(words) and _describes(words[count], may_be_counted=is_in_case):
        count += 1
    if count == len(words):
        return count
    # LUNG_001, CT-001 and the CT_001 of CT_001_pathology are ids.
    is_tied = count and len(words[count - 1]) <= 2 and name[found[count - 1].end()] == "-"
    says_later = _kind(tuple(words[count:])) not in ("", UNKNOWN_KIND)
    return count if _kind(tuple(words[:count])) and not is_tied and not says_later else 0


def _ends_id(name: str, first: re.Match[str], word: re.Match[str]) -> bool:
    is_numbered = _has_digit(name[first.start() : word.start()])
    if not _describes(word[0], may_be_counted=is_numbered):
        return False
    if is_numbered or not _has_digit(name[word.end() :]):
        return True
    # Smith_path_2, but not TCGA-CT-4074 or HN_neck_001.
    return bool(_kind((word[0],))) and name[word.end()] != "-"


def _describes(word: str, *, may_be_counted: bool) -> bool:
    """`may_be_counted` admits "scan2", which could otherwise be an id."""
    uncounted = re.sub(r"(?<=\D)\d\d?$", "", word)
    is_counted_kind = len(uncounted) > 3 and _kind((uncounted,)) not in ("", UNKNOWN_KIND)
    return word[0] == "(" or is_describing(uncounted if may_be_counted or is_counted_kind else word)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _refuse_twins(named: dict[str, Parts]) -> None:
    """0012_path.txt and 0012_path.pdf would double a report."""
    origins: dict[tuple[str, ...], str] = {}
    for path, parts in named.items():
        if (twin := origins.setdefault(tuple(parts.values()), path)) != path:
            raise Refused(f"{twin} and {path} would be the same report of one case. {_NAMING}")
