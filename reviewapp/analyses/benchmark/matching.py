"""Whether a run's value is the reference's: as typed values, or as the paper has it."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from extraction.fields import Field
from extraction.parsing.contradiction import contradiction
from extraction.values import Choice, Choices, Content, Quantity, State
from reviewapp.analyses.benchmark.items import Pair
from reviewapp.references.models import Answer

# From pairs of texts to their cosines.
Cosines = Callable[[Iterable[tuple[str, str]]], dict[tuple[str, str], float]]


def typed_scores(
    pairs: Sequence[Pair], cosines_of: Cosines, *, threshold: float, partial: bool
) -> pd.DataFrame:
    """A score table, with `why` for each mistake and `correct_before_rules`."""
    cosines = cosines_of(
        (pair.right.text, given.text)
        for pair in pairs
        if pair.field.is_free_text
        for given in set(pair.given)
        if pair.right.text and given.text
    )

    def mistake(field: Field, right: Content, given: Content) -> str:
        if given.state is State.FAILED:
            return "failed"
        if right.matches(given, in_part=partial):
            return ""
        if State.NOT_INFERRED in (right.state, given.state):
            return "missed" if given.state is State.NOT_INFERRED else "unfounded"
        if given.state is State.UNREADABLE:
            return "unreadable"
        if not field.is_free_text:
            return "different"
        is_unlike = cosines[right.text, given.text] < threshold
        return contradiction(right.text, given.text) or ("dissimilar" if is_unlike else "")

    rows = []
    for pair in pairs:
        right, given = pair.right, pair.given
        why, before = (mistake(pair.field, right, content) for content in given)
        judged = {"correct": not why, "correct_before_rules": not before, "why": why}
        rows.append(pair.row | judged | {"cosine": cosines.get((right.text, given.content.text))})
    return pd.DataFrame(rows)


def cosine_table(pairs: Sequence[Pair], cosines_of: Cosines, *, partial: bool) -> pd.DataFrame:
    """What `similarity` takes. The paper compares with the value that was reviewed."""
    texts = [(_worded(pair.reviewed), _worded(pair.given.content)) for pair in pairs]
    cosines = cosines_of(both for both in texts if all(both))
    rows = []
    for pair, both in zip(pairs, texts, strict=True):
        given = pair.given.content
        is_typed = given.state is State.FOUND and not pair.field.is_free_text
        same = pair.reviewed.matches(given, in_part=partial) if is_typed else None
        rows.append(
            pair.row
            | {
                "cosine": cosines.get(both, 0.0),
                "reference_answered": pair.reviewed.state is not State.NOT_INFERRED,
                "reference_right": pair.answer.status
                in (Answer.Status.ACCEPTED, Answer.Status.GIVEN),
                "same": same,
            }
        )
    return pd.DataFrame(rows)


def _worded(content: Content) -> str:
    """As the paper's model would write it: an option in small letters, a number with its unit."""
    if isinstance(content, Choice | Choices):
        return content.stored.replace("_", " ")
    return content.shown if isinstance(content, Quantity) else content.answer
