"""Names of columns for tools that take only lower-case letters, digits and underscores."""

from extraction.editing.drafts import suggest_key


class Names:
    def __init__(self, *reserved: str) -> None:
        self._taken = set(reserved)

    def free(self, wanted: str) -> str:
        name = suggest_key(wanted) or "column"
        while name in self._taken:
            name += "_2"
        self._taken.add(name)
        return name
