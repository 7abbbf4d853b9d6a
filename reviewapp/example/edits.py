"""A few edits by a simulated person, who knows what the synthetic reports say."""

from collections.abc import Mapping
from itertools import islice

from extraction.values import State
from reviewapp.access.models import User
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import edit_value
from reviewapp.datasets.held import Values
from reviewapp.datasets.values import read_dataset
from reviewapp.studies.models import Study

CORRECTIONS = 3
CONDITIONS, SCORE, ADDED = "prior_conditions", "charlson_score", "dementia"


def add_edits(user: User, study: Study, truth: Mapping[str, Mapping[str, str]]) -> None:
    dataset = Dataset.current(study)
    values, cases = read_dataset(dataset), study.cases.in_bulk()
    wrong = (
        (case, field.key, right)
        for case in cases.values()
        for field in dataset.fields
        if not field.is_free_text and field.key != SCORE
        for right in [truth[case.identifier][field.key]]
        if values[field.key][case.pk].content.answer != right
    )
    for case, key, right in islice(wrong, CORRECTIONS):
        reason = "What the synthetic reports were written to say."
        edit_value(actor=user, case=case, key=key, answer=right, reason=reason, stamp=None)
    for pk in _whose_score_would_move(values)[:1]:
        edit_value(
            actor=user,
            case=cases[pk],
            key=CONDITIONS,
            answer=f"{values[CONDITIONS][pk].content.answer}; {ADDED}",
            reason=f"A simulated letter from the family doctor also gives {ADDED}.",
            stamp=None,
        )


def _whose_score_would_move(values: Values) -> list[int]:
    """A score that the panel reviewed would stay, with a flag."""
    return sorted(
        case
        for case, conditions in values[CONDITIONS].items()
        if conditions.content.state is State.FOUND
        and ADDED not in conditions.content.answer.lower()
        and not values[SCORE][case].origin.is_settled
    )
