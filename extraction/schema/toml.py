"""TOML that a user wrote, within what the code that follows can go over."""

import tomllib
from typing import Any

MAX_DEPTH = 50


def read_toml(source: str) -> dict[str, Any]:
    """Whatever is wrong with it, the error is a ValueError."""
    too_deep = ValueError(f"It is nested over the limit of {MAX_DEPTH} deep")
    try:
        data = tomllib.loads(source)
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [data]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise too_deep
    return data
