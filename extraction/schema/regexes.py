"""A schema's patterns to compiled regexes: named terms, any case, any white space."""

import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from itertools import count
from typing import Self

from extraction.text.places import Index
from extraction.text.rewriting import fold_character

Compiler = Callable[[str], re.Pattern[str]]

# The group that holds a match without the character that was consumed to reach a word's start.
BODY = "_body"
# Space, punctuation and symbols. Spelt out, they are found almost twice as fast as \W or \b.
# The plain text has a space after any symbol beyond these.
_SIGNS = r"\n!-&(-+\-.:-@\[-`{-\xbf"
_BREAK = f"[{_SIGNS}]"
_BEFORE_WORD = f"[ ,/'{_SIGNS}]"
_PLAIN = "(?:%s)"
_LONGEST = 100_000
# Valid only where any term would be: not in a look-behind, and not within square brackets.
_ANY_TERM = "(?:[x]*)"
# Groups of an author's own, and references to groups, depend on the whole pattern.
_GROUP_IN_USE = re.compile(r"\\[1-9]|\(\?(?:\(|P(?!<(?:value|detail|of|evidence)>))")
_LAYOUT = re.compile(r"\n\s*")
_TERM = re.compile(r"\\.|\{([a-z][a-z0-9_]*)\}")
_PIECE = re.compile(
    r"\\.|\[(?:\\.|[^\]\\\[])*+\]|\(\?P<(?:value|detail|of|evidence)>|\(\?P| |[A-Z]"
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ESCAPE_OR_CAPITAL = re.compile(r"(\\.)|[A-Z]")


class Regexes:
    """Compiles each pattern once. Each compiler raises ValueError for a faulty pattern."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._terms = terms
        self._expanded = cache(self._expand)
        # Matches from the start of a word.
        self.word = self._compiler(f"{_BEFORE_WORD}(?P<{BODY}>%s)")
        self.index = Index()
        # Matches from the start of a line, or of a word that follows punctuation.
        self.after_break = self._compiler(f"{_BREAK} ?+(?!{_BREAK})(?P<{BODY}>%s)")
        # Matches from the start of a word to the end of the searched range.
        self.before = self._compiler(rf"{_BEFORE_WORD}(?P<{BODY}>%s)\Z")
        self.plain = self._compiler(_PLAIN)
        self._sound: dict[str, bool] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[Mapping[str, str]]]:
        return type(self), (self._terms,)

    def check(self, compiler: Compiler, source: str) -> None:
        """Raise as the compiler would, at a third of its cost: each term is parsed only once."""
        if _GROUP_IN_USE.search(self._expanded(source)) or not self._is_sound(source):
            compiler(source)

    def _is_sound(self, source: str) -> bool:
        if source not in self._sound:
            source_alone = _LAYOUT.sub("", source)
            try:
                _compile(_PLAIN, _TERM.sub(lambda m: _ANY_TERM if m[1] else m[0], source_alone))
            except ValueError:
                return False
            terms = [self._terms[name] for name in _TERM.findall(source_alone) if name]
            self._sound[source] = all(map(self._is_sound, terms))
        return self._sound[source]

    def _compiler(self, frame: str) -> Compiler:
        return cache(lambda source: _compile(frame, self._expanded(source)))

    def _expand(self, source: str, within: tuple[str, ...] = ()) -> str:
        def term(match: re.Match[str]) -> str:
            name = match[1]
            if name is None:
                return match[0]
            if name not in self._terms:
                raise ValueError(f"there is no term '{name}'")
            if name in within:
                raise ValueError(f"the term '{name}' contains itself")
            return f"(?:{self._expand(self._terms[name], (*within, name))})"

        expanded = _TERM.sub(term, _LAYOUT.sub("", source))
        if len(expanded) > _LONGEST:
            raise ValueError("a pattern is too long once its terms are filled in")
        return expanded


@lru_cache(maxsize=2048)
def _compile(frame: str, source: str) -> re.Pattern[str]:
    numbers = count()

    def rewrite(match: re.Match[str]) -> str:
        piece = match[0]
        if piece == " ":
            return r"\s"  # of which the plain text has only a space and a line break
        if piece.startswith("(?P<"):  # Python allows each name once, and patterns repeat them.
            return f"{piece[:-1]}_{next(numbers)}>"
        if piece == "(?P":
            return piece
        return _ESCAPE_OR_CAPITAL.sub(lambda found: found[1] or found[0].lower(), piece)

    folded = _NOT_ASCII.sub(lambda character: fold_character(character[0]), source)
    body = _PIECE.sub(rewrite, folded)
    try:
        return re.compile(frame % body)
    except RecursionError:
        raise ValueError(f"'{source[:60]}' has too many brackets inside one another") from None
    except (re.error, OverflowError) as error:
        reason = error.msg if isinstance(error, re.error) else error
        raise ValueError(f"'{source[:60]}' is not a valid regex: {reason}") from None


def captured(match: re.Match[str], name: str) -> list[tuple[int, int]]:
    """Where the groups of this name that took part in the match lie."""
    groups = _groups_named(match.re.pattern, name)
    return [match.span(group) for group in groups if match.start(group) >= 0] if groups else []


@lru_cache(maxsize=8192)
def _groups_named(regex: str, name: str) -> tuple[str, ...]:
    return tuple(re.findall(rf"\(\?P<({name}_\w+)>", regex))
