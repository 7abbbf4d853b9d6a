"""A sheet that was printed or saved as a document, and would give all its patients to one case."""

import re
from itertools import islice

HEADER_WITHIN = 12  # lines
_CASE = re.compile(r"(?:case|pat|patient|subject|record|study)(?:_?(?:id|no|number))?|id|\w*mrn\w*")
_TEXT = re.compile(r"(?:report|note)_?text|text|report|note|content|body|diagnosis")
_ID = re.compile(r"[\w/-]*\d[\w/-]*")
_DATE = re.compile(r"\d+[/-]\d+[/-]\d+")
_SPECIMEN = re.compile(r"[A-Za-z]?\d\d?")


def is_table_of_cases(text: str) -> bool:
    """It opens with a header that has a column of cases, and that column has several ids."""
    lines = [line for line in text.split("\n") if line.strip()]
    for number, line in enumerate(islice(lines, HEADER_WITHIN), start=1):
        if len(line) < 500 and not re.search(r"[:\d]|\.\s*$", line):
            headings = _words(re.sub(r"(?<=\w) (?=(?:id|no|number)\b)", "_", line.lower()))
            if _has_cases(headings, lines[number:]):
                return True
    return False


def _has_cases(headings: list[str], rows: list[str]) -> bool:
    column = next((at for at, word in enumerate(headings) if _CASE.fullmatch(word)), None)
    if column is None or len(headings) < 2:
        return False
    cells = ["".join(_words(row[:500])[column : column + 1]) for row in rows]
    ids = [cell for cell in cells if _ID.fullmatch(cell) and not _DATE.fullmatch(cell)]
    if not ids or ids[0] != cells[0]:
        return False
    if headings[column] == "id" and _SPECIMEN.fullmatch(ids[0]) and "text" not in headings:
        return False  # the blocks or lesions of one report
    alike = {found for found in ids if _shape(found) == _shape(ids[0])}
    if len(ids[0]) > 4:  # or a size or a year at the start of a line would count
        alike = {found for found in alike if abs(len(found) - len(ids[0])) < 2}
    return len(alike) >= (2 if any(map(_TEXT.fullmatch, headings)) else 3)


def _words(line: str) -> list[str]:
    return re.findall(r'[^\s,;|"]+', line)


def _shape(identifier: str) -> str:
    return re.sub(r"[^\W_]+", "x", identifier)
