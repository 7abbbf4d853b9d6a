"""Drawing a run's cases for review. The preview and the round both come from `draw`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

from reviewapp.errors import Refused
from reviewapp.reviews.frames import Frame, frame_of
from reviewapp.reviews.models import Method
from reviewapp.runs.models import Run
from reviewapp.runs.progress import progress_of

if TYPE_CHECKING:
    import pandas as pd

_NAMED = 20


class Sampling(BaseModel):
    model_config = ConfigDict(frozen=True)

    seed: int
    method: Method = Method.STRATIFIED
    # Of flagged values, the most cases to take. Chosen cases need none.
    size: int = 0
    # Of a stratified sample, by the kinds of report that a case has.
    cutoffs: dict[str, int] = {}
    case_ids: tuple[str, ...] = ()
    # With none, all that the run has.
    fields: tuple[str, ...] = ()
    # Of flagged values, the one check whose flags count. Empty means any.
    flag_source: str = ""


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


@dataclass(frozen=True)
class Sample:
    frame: Frame
    # The frame's cases, with `stratum`, `probability` and `drawn`.
    cases: "pd.DataFrame"

    @property
    def drawn(self) -> "pd.DataFrame":
        return self.cases[self.cases["drawn"]].sort_values("case_id")

    @property
    def coverage(self) -> Coverage:
        in_order = self.cases.sort_values(["reports", "not_inferred"])
        cut_off = self.cases["probability"] == 0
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
            cases=len(self.cases),
            cut_off=int(cut_off.sum()),
            cut_off_share=float(cut_off.mean()),
            left_out={why: len(ids) for why, ids in self.frame.left_out.items()},
        )


def draw(run: Run, sampling: Sampling) -> Sample:
    _check(run, sampling)
    flagged = sampling.method is Method.FLAGGED
    frame = frame_of(
        run, fields=sampling.fields or run.field_keys, flagged=flagged, source=sampling.flag_source
    )
    if sampling.method is Method.CHOSEN:
        return Sample(frame, _chosen(frame, sampling.case_ids))
    if frame.cases.empty:
        raise Refused(f"No case of this run can be drawn{_left_out(frame)}.")
    try:
        return Sample(frame, _at_random(frame.cases, sampling))
    except ValueError as error:
        raise Refused(f"{str(error).removesuffix('.')}{_left_out(frame)}.") from None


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


def _at_random(cases: "pd.DataFrame", sampling: Sampling) -> "pd.DataFrame":
    from analytics.sampling import simple_sample, stratified_sample  # pandas is slow to import

    size, seed = sampling.size, sampling.seed
    if sampling.method is Method.STRATIFIED:
        return stratified_sample(cases, size, seed=seed, cutoffs=sampling.cutoffs)
    if sampling.method is Method.SIMPLE:
        return simple_sample(cases, size, seed=seed)
    return simple_sample(cases, min(size, len(cases)), seed=seed).assign(stratum="cases with flags")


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
