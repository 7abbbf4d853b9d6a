"""Replies laid out as `FieldName: Value` lines."""

import re

from extraction.parsing.layout import CLOSING, OPENING
from extraction.parsing.names import fields_by_name, squeeze
from extraction.schema import Schema

_NAMED = re.compile(r"[\s>#*•+-]*+(?:\d{1,3}[.)] )?(?P<name>[^:]{1,100}):(?P<value>.*)")
_OTHER_NAME = re.compile(r"(?:[-*•] |\d{1,3}[.)] )?\**[A-Z][A-Za-z_ ]{1,60}\**:")
_DIVIDER = re.compile(r"\s*(?:#|```|---|===|\*\*[^*]+\*\*:?\s*$)")


def read_lines(schema: Schema, text: str) -> dict[str, str]:
    """Written values by field key.

    A value runs on over lines until the next name, a heading or a blank line. A field that is
    answered twice keeps both answers, a line each, so that a conflict is not hidden.
    """
    fields = fields_by_name(schema)
    answers: list[tuple[str, list[str]]] = []
    lines: list[str] | None = None
    open_brackets = margin = 0
    for line in text.splitlines():
        named = _NAMED.match(line)
        field = fields.get(squeeze(named["name"])) if named else None
        # Indented under a value, "Size: 2 cm" is part of that value.
        nested = lines is not None and _indent(line) > margin
        if named and field and (not nested or "_" in named["name"]):
            lines, open_brackets, margin = [], 0, _indent(line)
            answers.append((field.key, lines))
            line = named["value"]
        elif lines and _ends_value(line, begun=len(lines) > 1 or bool(lines[0])):
            lines = lines if line.strip() and (nested or open_brackets > 0) else None
        if lines is not None:
            lines.append(line.replace("**", "").strip().removeprefix("__").strip())
            open_brackets += sum(map(line.count, OPENING)) - sum(map(line.count, CLOSING))
    written: dict[str, dict[str, None]] = {}
    for key, lines in answers:
        written.setdefault(key, {})["\n".join(filter(None, lines))] = None
    return {key: "\n".join(filter(None, given)) for key, given in written.items()}


def _indent(line: str) -> int:
    """How far in a line starts. A bullet counts, so that a list nests under a plain name."""
    return len(line) - len(line.lstrip(" \t")) + line.lstrip().startswith(("- ", "* ", "• "))


def _ends_value(line: str, *, begun: bool) -> bool:
    if not line.strip():
        return begun
    return bool(_DIVIDER.match(line) or _OTHER_NAME.match(line))
