"""A sheet that was printed or saved as a document, and would give all its patients to one case."""

import re
from itertools import islice

HEADER_WITHIN = 12  # lines
_CASE = re.compile(r"(?:case|pat|patient|subject|record|study)(?:_?(?:id|no|number))?|id|\w*mrn\w*")
_TEXT = re.compile(r"(?:report|note)_?text|text|report|note|content|body")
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
    has_text = any(map(_TEXT.fullmatch, headings))
    # Such words also head a list within one report, of its specimens or its history.
    is_vague = headings[column] in ("id", "case", "patient", "study") and "text" not in headings
    if is_vague and (not has_text or len(headings) < 3 or _SPECIMEN.fullmatch(ids[0])):
        return False
    alike = {found for found in ids if _are_alike(found, ids[0])}
    return len(alike) >= (2 if has_text else 3)


def has_reports_in_rows(rows: list[list[str]], page_length: int) -> bool:
    """Under a header with a case and a text, the table holds most of what is on its page."""
    for line in rows[:HEADER_WITHIN]:
        headings = [re.sub(r"\W+", "_", cell.strip().lower()) for cell in line]
        if any(map(_CASE.fullmatch, headings)) and any(map(_TEXT.fullmatch, headings)):
            is_header = not any(re.search(r"[\d:]", cell) for cell in line) and line is not rows[-1]
            return is_header and sum(len(cell) for row in rows for cell in row) > page_length * 0.7
    return False


def _words(line: str) -> list[str]:
    return re.findall(r'[^\s,;|"]+', line)


def _are_alike(one: str, other: str) -> bool:
    shapes = {re.sub(r"[^\W_]+", "x", identifier) for identifier in (one, other)}
    return len(shapes) == 1 and abs(len(one) - len(other)) < 2
