"""A REDCap data dictionary: its variables, with their labels as plain text."""

import re
from dataclasses import dataclass
from functools import cached_property

from reviewapp.files.rows import Row
from reviewapp.files.sources import TABLES, File
from reviewapp.files.tables import Column, open_table

HEADINGS = {
    "name": "Variable / Field Name",
    "form": "Form Name",
    "section": "Section Header",
    "type": "Field Type",
    "label": "Field Label",
    "choices": "Choices, Calculations, OR Slider Labels",
    "note": "Field Note",
    "validation": "Text Validation Type OR Show Slider Number",
    "minimum": "Text Validation Min",
    "maximum": "Text Validation Max",
    "identifier": "Identifier?",
    "branching": "Branching Logic (Show field only if...)",
    "required": "Required Field?",
    "alignment": "Custom Alignment",
    "question": "Question Number (surveys only)",
    "matrix": "Matrix Group Name",
    "ranking": "Matrix Ranking?",
    "annotation": "Field Annotation",
}
# ChartQuorum's own export has such a variable after each field, with a State or one of BOUNDS.
STATE_NOTE = "The state of the value above."
BOUNDS = {">": "more_than", ">=": "at_least", "<": "less_than", "<=": "at_most"}

# As REDCap's API and its older releases name these columns.
_OTHER_HEADINGS = {
    "name": ("field_name",),
    "choices": ("select_choices_or_calculations", "Choices OR Calculations"),
    "validation": ("Text Validation Type", "Text Validation"),
}
_COLUMNS = [
    Column(key, (heading, *_OTHER_HEADINGS.get(key, ())), key in ("name", "type", "label"))
    for key, heading in HEADINGS.items()
]
_FIXED = {"yesno": "1, yes | 0, no", "truefalse": "1, true | 0, false"}
_BLOCKS = "p|div|br|hr|h[1-6]|ul|ol|li|table|thead|tbody|tr|td|th|center|blockquote"
_INLINE = "a|b|i|u|s|em|strong|span|font|sub|sup|small|big|mark|label|img|code|style|script"
# Labels mix HTML with such text as "<ULN", which a parser would take for a tag.
_BARE_SIGN = re.compile(
    rf"<(?!/?(?:{_BLOCKS}|{_INLINE})(?:\s+[\w-]+\s*=[^<>]*)?\s*/?>|!--)", re.IGNORECASE
)


@dataclass(frozen=True)
class Variable:
    row: Row

    @property
    def name(self) -> str:
        return self.row["name"]

    @property
    def type(self) -> str:
        return self.row["type"].lower()

    @property
    def is_state(self) -> bool:
        return self.row["annotation"] == STATE_NOTE

    @cached_property
    def choices(self) -> dict[str, str]:
        """Labels by code. None holds a semicolon, which parts the answers of a multiple choice."""
        if self.type not in ("radio", "dropdown", "checkbox", *_FIXED):
            return {}
        written = _FIXED.get(self.type, self.row["choices"])
        listed = re.split(r"(?:\||\n|\\n)\s*(?=[\w.-]+\s*,)", written.strip("| \n"))
        pairs = (choice.partition(",") for choice in listed if choice)
        return {
            code.strip(): plain(label).strip("| ").replace(";", ",") or code.strip()
            for code, _, label in pairs
        }


def read_dictionary(file: File) -> list[Variable]:
    return [Variable(row) for row in open_table(file, _COLUMNS) if row["name"]]


def is_dictionary(file: File) -> bool:
    return file.suffix in TABLES and not open_table(file, _COLUMNS).problem


def paragraphs(label: str) -> list[str]:
    from bs4 import BeautifulSoup  # it loads slowly

    page = BeautifulSoup(f"<p>{_BARE_SIGN.sub('&lt;', label)}</p>", "html.parser")
    for block in page.find_all(_BLOCKS.split("|")):
        block.insert_before("\n")
        block.insert_after("\n")
    for power in page.find_all("sup", string=re.compile(r"^-?\d+$")):
        power.insert_before("^")  # or 10 to the 9th would be 109
    # {other_site} is where REDCap draws another variable's box.
    lines = re.sub(r"\{[a-z]\w*(?::\w+)?\}", "", page.get_text()).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]


def plain(label: str) -> str:
    return " ".join(paragraphs(label))
