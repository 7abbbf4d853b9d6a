"""What a step of the overview is, and which of them is next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.urls import reverse

from reviewapp.datasets.dataset import Dataset
from reviewapp.studies.models import Study
from reviewapp.web.studies.stages import Stage
from reviewapp.web.studies.standing import Standing


@dataclass(frozen=True)
class Step:
    stage: Stage
    title: str
    summary: str
    is_optional: bool = False
    # Though optional, it comes first whenever the required step after it is to be done again.
    is_pressing: bool = False
    done: bool = False
    # It is to be done again, and that does not bring back the optional steps that were skipped.
    was_done: bool = False
    action: str = ""
    url: str = ""  # blank if it is too soon, or not this person's to take
    caution: str = ""

    def offering(self, action: str, url: str, summary: str = "") -> "Step":
        return replace(self, action=action, url=url, summary=summary or self.summary)

    def finished(self, action: str, url: str, summary: str = "") -> "Step":
        return replace(self.offering(action, url, summary), done=True)


def next_of(steps: Sequence[Step]) -> Step | None:
    """An optional step is passed over once the study has gone beyond it."""
    for place, step in enumerate(steps):
        required = [later for later in steps[place + 1 :] if not later.is_optional]
        deciding = required[:1] if step.is_pressing else required
        gone_beyond = any(later.done or later.was_done for later in deciding)
        if not (step.done or (step.is_optional and gone_beyond)):
            return step
    return None


def after_skipping(step: Step | None, steps: Sequence[Step]) -> Step | None:
    """Where someone can go who does not want an optional step."""
    if step is None or not step.is_optional:
        return None
    following = next_of(steps[steps.index(step) + 1 :])
    return following if following and following.url else None


@dataclass(frozen=True)
class Guide:
    """What steps are made from. Only for someone who may read results and is not blinded."""

    dataset: Dataset
    manages: bool
    standing: Standing | None = None

    @property
    def study(self) -> Study:
        return self.dataset.study

    def _url(self, page: str, *ids: int) -> str:
        return reverse(page, args=[self.study.pk, *ids])

    def _managing(self, page: str, *ids: int) -> str:
        return self._url(page, *ids) if self.manages else ""
