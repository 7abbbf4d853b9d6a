"""JSON, as an object to a line or as one document."""

import json
from collections.abc import Iterator
from typing import Any

from reviewapp.errors import Refused
from reviewapp.files.limits import MAX_DEPTH
from reviewapp.files.sources import File

Json = dict[str, Any]
JSON_LINES = (".jsonl", ".ndjson")
JSON = (*JSON_LINES, ".json")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)  # numbers stay as they are written


def objects_of(file: File) -> Iterator[Json]:
    """An object for each line, empty if that is blank, or for each item of a .json file's list."""
    if file.suffix in JSON_LINES or _has_an_object_to_a_line(file):
        for number, line in enumerate(file.lines(), start=1):
            place = f"Line {number} of {file.name}"
            yield _checked(_parsed(line.strip() or "{}", place), place)
    else:
        found = _parsed(file.text(), file.name)
        for item in found if isinstance(found, list) else [found]:
            yield _checked(item, file.name)


def _has_an_object_to_a_line(file: File) -> bool:
    lines = filter(None, map(str.strip, file.lines()))
    return all(line.startswith("{") and line.endswith("}") for line in lines)


def _parsed(text: str, place: str) -> object:
    too_deep = f"{place} is nested over the limit of {MAX_DEPTH} deep."
    try:
        found = _DECODER.decode(text)
    except ValueError:
        return None
    except RecursionError:
        raise Refused(too_deep) from None
    level = [found] if text.count("[") + text.count("{") > MAX_DEPTH else []
    for _ in range(MAX_DEPTH):
        if not (level := [inner for outer in level for inner in _containers_in(outer)]):
            return found
    raise Refused(too_deep)


def _containers_in(value: object) -> list[object]:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict | list)]


def _checked(found: object, place: str) -> Json:
    if not isinstance(found, dict):
        raise Refused(f"{place} is not one whole JSON object.")
    return found
