"""A report's kind, from the codes that hospital systems give it."""

from reviewapp.files.report_kinds import known_kind

# LOINC's types of document, and HL7's diagnostic service sections.
_CODES = {
    "pathology": ("11526-1", "11529-5", "60567-5", "60568-3", "LP7839-6", "PAT", "SP", "CP"),
    "radiology": ("18748-4", "LP29684-5", "RAD", "CT", "NMR", "NMS", "RUS", "RX"),
    "consultation": ("11488-4",),
    "discharge": ("18842-5",),
    "operation": ("11504-8",),
    "progress": ("11506-3",),
}
_KINDS = {code: kind for kind, codes in _CODES.items() for code in codes}


def kind_of(codes: list[str], names: list[str]) -> str:
    return next(filter(None, [*map(_KINDS.get, codes), *map(known_kind, names), *names]), "")[:50]
