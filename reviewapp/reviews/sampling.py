"""Drawing a run's cases for review. The preview and the round both come from `draw`."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, TypeVar

from django.db.models import QuerySet
from pydantic import BaseModel, ConfigDict

from reviewapp.errors import Refused
from reviewapp.reviews.frames import Frame, counted_by_field, frame_of
from reviewapp.reviews.models import Method, Round
from reviewapp.reviews.repeating import drawn_again
from reviewapp.runs.models import Run
from reviewapp.runs.progress import progress_of
from reviewapp.runs.values import pin_values
from reviewapp.studies.models import Study

if TYPE_CHECKING:
    import pandas as pd

USUAL_SIZE, USUAL_THRESHOLD = 50, 0.9
LARGEST_CAP = 1000
_NAMED = 20
Drawn = TypeVar("Drawn")


class Sampling(BaseModel):
    model_config = ConfigDict(frozen=True)

    seed: int
    method: Method = Method.STRATIFIED
    # Of flagged values, the most cases to take. Chosen cases need none. To certify, it is the cap,
    # and 0 asks for the usual one.
    size: int = 0
    # Of a stratified sample, by the kinds of report that a case has.
    cutoffs: dict[str, int] = {}
    case_ids: tuple[str, ...] = ()
    # With none, all that the run has.
    fields: tuple[str, ...] = ()
    # Of flagged values, the one check whose flags count. Empty means any.
    flag_source: str = ""
    # To certify: the accuracy that each field is to be shown to exceed.
    threshold: float = USUAL_THRESHOLD
    # The round whose cases are drawn again.
    repeats: int | None = None

    @classmethod
    def of(cls, round_: Round) -> Self:
        return cls.model_validate(round_.sampling)

    @classmethod
    def repeating(cls, earlier: Round, *, seed: int, fields: tuple[str, ...] = ()) -> Self:
        method = earlier.method or Method.CHOSEN
        return cls(seed=seed, method=method, fields=fields, repeats=earlier.pk)


class Stratum(BaseModel):
    label: str
    cases: int
    drawn: int
    probability: float


class Coverage(BaseModel):
    """What a sample stands for, and what it does not."""

    strata: list[Stratum]
    cases: int
    cut_off: int
    cut_off_share: float
    # How many more of the run's cases could not be drawn, by reason.
    left_out: dict[str, int]
    # The rest are of a round that certifies. This is the run's state, as `pin_values` gives it.
    run: dict[str, int | None] = {}
    cases_by_field: dict[str, int] = {}


@dataclass(frozen=True)
class Sample:
    frame: Frame
    # The frame's cases, with `stratum`, `probability` and `drawn`.
    cases: "pd.DataFrame"
    coverage: Coverage

    @property
    def drawn(self) -> "pd.DataFrame":
        return self.cases[self.cases["drawn"]].sort_values("case_id")


def draw(run: Run, sampling: Sampling) -> Sample:
    _check(run, sampling)
    flagged, fields = sampling.method is Method.FLAGGED, sampling.fields or run.field_keys
    frame = frame_of(run, fields=fields, flagged=flagged, source=sampling.flag_source)
    if sampling.repeats:
        return _repeated(run, frame, sampling)
    if sampling.method is Method.CHOSEN:
        cases = _chosen(frame, sampling.case_ids)
        return Sample(frame, cases, _coverage(frame, cases))
    if frame.cases.empty:
        raise Refused(f"No case of this run can be drawn{_left_out(frame)}.")
    try:
        cases = _at_random(frame.cases, sampling)
    except ValueError as error:
        raise Refused(f"{str(error).removesuffix('.')}{_left_out(frame)}.") from None
    coverage = _coverage(frame, cases)
    if sampling.method is Method.CERTIFYING:
        coverage.run, coverage.cases_by_field = pin_values(run), counted_by_field(run, fields)
    return Sample(frame, cases, coverage)


def in_order_of_review(drawn: Sequence[Drawn], seed: int) -> list[Drawn]:
    """As a round that certifies takes the cases of `Sample.drawn`."""
    return random.Random(f"{seed}/order").sample(drawn, len(drawn))


def repeatable_rounds(study: Study) -> QuerySet[Round]:
    """Closed random samples, in which every case had a chance."""
    return study.rounds.filter(
        is_practice=False,
        closed_at__isnull=False,
        sampling__method__in=[Method.STRATIFIED.value, Method.SIMPLE.value],
        coverage__cut_off=0,
    )


def _repeated(run: Run, frame: Frame, sampling: Sampling) -> Sample:
    earlier = repeatable_rounds(run.study).filter(pk=sampling.repeats or 0).first()
    if earlier is None or earlier.method is not sampling.method:
        raise Refused("Only a closed round's random sample, without cut-offs, can be drawn again.")
    cases = drawn_again(frame.cases, earlier, seed=sampling.seed)
    drawn = cases[cases["drawn"]]
    if drawn.empty:
        raise Refused(f"This run has none of the cases of “{earlier}”{_left_out(frame)}.")
    coverage = _coverage(frame, cases)
    counts = Counter(zip(drawn["stratum"], drawn["probability"], strict=True))
    coverage.strata = [
        # The cases that were not drawn are not on record by stratum, so their number is estimated.
        Stratum(label=label, cases=round(count / chance), drawn=count, probability=chance)
        for (label, chance), count in sorted(counts.items())
    ]
    return Sample(frame, cases, coverage)


def _coverage(frame: Frame, cases: "pd.DataFrame") -> Coverage:
    in_order = cases.sort_values(["reports", "not_inferred"])
    cut_off = cases["probability"] == 0
    return Coverage(
        strata=[
            Stratum(
                label=str(label),
                cases=len(drawn),
                drawn=int(drawn.sum()),
                probability=float(drawn.mean()),
            )
            for label, drawn in in_order.groupby("stratum", sort=False)["drawn"]
        ],
        cases=len(cases),
        cut_off=int(cut_off.sum()),
        cut_off_share=float(cut_off.mean()),
        left_out={why: len(ids) for why, ids in frame.left_out.items()},
    )


def _check(run: Run, sampling: Sampling) -> None:
    if run.is_tryout:
        raise Refused("A try-out of a draft schema cannot be reviewed. Start a run first.")
    if progress_of(run).is_running:
        raise Refused("The run is still at work. Wait for it, so that any case can be drawn.")
    if unknown := [key for key in sampling.fields if key not in run.field_keys]:
        raise Refused(f"This run did not extract {_listed(unknown)}.")
    if sampling.cutoffs and sampling.method is not Method.STRATIFIED:
        raise Refused("Cut-offs go only with a stratified sample.")
    if sampling.case_ids and sampling.method is not Method.CHOSEN:
        raise Refused(f"Case ids go only with “{Method.CHOSEN.label}”. Choose that, or clear them.")
    if sampling.method is Method.CERTIFYING:
        if not 0.5 <= sampling.threshold <= 0.99:
            raise Refused("A threshold is from 50% to 99%.")
        if not 0 <= sampling.size <= LARGEST_CAP:
            raise Refused(f"A cap is at most {LARGEST_CAP:,} cases.")


def _at_random(cases: "pd.DataFrame", sampling: Sampling) -> "pd.DataFrame":
    from analytics.sampling import simple_sample, stratified_sample  # pandas is slow to import

    size, seed = sampling.size, sampling.seed
    if sampling.method is Method.STRATIFIED:
        return stratified_sample(cases, size, seed=seed, cutoffs=sampling.cutoffs)
    if sampling.method is Method.SIMPLE:
        return simple_sample(cases, size, seed=seed)
    if sampling.method is Method.CERTIFYING:
        return simple_sample(cases, _cap(len(cases), sampling), seed=seed)
    return simple_sample(cases, min(size, len(cases)), seed=seed).assign(stratum="cases with flags")


def _cap(cohort: int, sampling: Sampling) -> int:
    from analytics.certification import Decision, decide, usual_cap

    threshold = sampling.threshold
    usual = min(usual_cap(cohort=cohort, threshold=threshold), LARGEST_CAP)
    cap = min(sampling.size or usual, cohort)
    if decide(cohort=cohort, reviewed=cap, errors=0, threshold=threshold) != Decision.CERTIFIED:
        raise Refused(
            f"With a cap of {cap:,}, not even a flawless field could be certified. "
            f"The usual cap here is {usual:,}."
        )
    return cap


def _chosen(frame: Frame, case_ids: tuple[str, ...]) -> "pd.DataFrame":
    if not case_ids:
        raise Refused("List the ids of the cases to review, one on each line.")
    reasons = {case_id: why for why, ids in frame.left_out.items() for case_id in ids}
    drawable = set(frame.cases["case_id"])
    lacking = [case_id for case_id in dict.fromkeys(case_ids) if case_id not in drawable]
    if lacking:
        named = [f"{case_id} ({reasons.get(case_id, 'not in this run')})" for case_id in lacking]
        raise Refused(f"These cases cannot be reviewed: {_listed(named)}.")
    chosen = frame.cases[frame.cases["case_id"].isin(case_ids)]
    return chosen.assign(stratum="chosen cases", probability=1.0, drawn=True)


def _left_out(frame: Frame) -> str:
    counts = ", ".join(f"{len(ids):,} {why}" for why, ids in frame.left_out.items())
    return f"; left out: {counts}" if counts else ""


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
