import secrets
from collections import Counter
from collections.abc import Iterable
from typing import Any

from django import forms
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from extraction.schema import Schema
from extraction.schema.lineage import label_in
from reviewapp.access.models import User
from reviewapp.datasets.certificates import UNDECIDED, certificates_in
from reviewapp.datasets.dataset import Dataset, own_keys
from reviewapp.datasets.obstacles import obstacles_in
from reviewapp.names import NAME_LENGTH, suggest_name
from reviewapp.reviews import planting
from reviewapp.reviews.answer_first import USUAL_SHARE
from reviewapp.reviews.frames import drawable
from reviewapp.reviews.models import Method, Round
from reviewapp.reviews.panels import propose_panel
from reviewapp.reviews.sampling import USUAL_SIZE, USUAL_THRESHOLD, Sampling, repeatable_rounds
from reviewapp.runs.models import Run, RunCase
from reviewapp.runs.progress import progress_of
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import reviewers_of
from reviewapp.web.forms import offer

AGAIN = "again"  # in place of a method: an earlier round's cases
_METHODS = {
    Method.STRATIFIED: "spread over the kinds of report, and over rich and sparse cases",
    Method.SIMPLE: "every case is as likely as any other",
    Method.CHOSEN: "a list of your own, which stands for no cohort",
    Method.FLAGGED: "only what a check has doubted, with no estimate of accuracy",
    Method.CERTIFYING: "cases in random order, and a field leaves once it is decided",
}


def reviewable_runs(study: Study) -> QuerySet[Run]:
    cases = drawable(RunCase.objects.filter(run=OuterRef("pk")))
    return study.runs.without_tryouts().filter(Exists(cases)).select_related("schema_version")


def _cutoffs_of(run: Run) -> dict[str, int]:
    return run.schema_version.schema.sampling.cutoffs


def _present_labels(runs: Iterable[Run], schema: Schema) -> dict[str, str]:
    """By the runs' own keys. A field that has been renamed goes by its new name."""
    return {
        field.key: label_in(schema, field.key, of=run.schema_version.schema)
        for run in runs
        for field in run.fields
    }


class SamplingForm(forms.Form):
    """All that decides which values are drawn, and so all that the preview needs."""

    run = forms.ModelChoiceField(Run.objects.none(), empty_label=None)
    size = forms.IntegerField(label="Number of cases", min_value=1, required=False)
    method = forms.TypedChoiceField(
        label="Draw",
        coerce=lambda chosen: chosen if chosen == AGAIN else Method(chosen),
        initial=Method.STRATIFIED.value,
        widget=forms.RadioSelect,
    )
    repeats = forms.ModelChoiceField(
        Round.objects.none(), label="The cases of", required=False, empty_label=None
    )
    threshold = forms.IntegerField(
        label="Accuracy to certify, in percent",
        min_value=50,
        max_value=99,
        initial=round(USUAL_THRESHOLD * 100),
        required=False,
    )
    cap = forms.IntegerField(
        label="Most cases for a field",
        min_value=1,
        required=False,
        help_text="Leave it empty for just enough to certify a field that has two errors.",
    )
    cutoffs = forms.BooleanField(label="Use the schema's cut-offs", required=False)
    case_ids = forms.CharField(
        label="Case ids",
        required=False,
        widget=forms.Textarea({"rows": 4, "spellcheck": "false"}),
        help_text="One on each line.",
    )
    seed = forms.IntegerField(
        min_value=0, max_value=2**31 - 1, help_text="The same seed draws the same cases."
    )
    field_keys = forms.MultipleChoiceField(
        label="Fields",
        required=False,
        widget=forms.CheckboxSelectMultiple({"class": "columns"}),
        help_text="With none ticked, all are reviewed.",
    )
    flag_source = forms.SlugField(required=False, widget=forms.HiddenInput)
    ask_again = forms.BooleanField(
        label="Ask again about what earlier rounds have answered",
        required=False,
        help_text="Otherwise those verdicts are carried over, if the reports and the definition "
        "are the same.",
    )

    def __init__(self, data: Any, *, study: Study, wanted_run: str = "") -> None:
        super().__init__(data)
        # An experiment's many runs are offered only when one is asked for, or adopted.
        wanted = data.get("run", "") if data else wanted_run
        asked_for = Q(pk=wanted[:18]) if wanted.isdecimal() else Q(pk=None)
        self.dataset = Dataset.current(study)
        self.adopted = Counter(self.dataset.givers.values())
        is_adopted = Q(pk__in=[run.pk for run in self.adopted])
        self.runs = reviewable_runs(study).filter(Q(cell=None) | asked_for | is_adopted)
        self.runs = self.runs or reviewable_runs(study).filter(cell__repeat=0)
        offer(self, run=self.runs)
        self.repeatable = repeatable_rounds(study)
        methods = {method.value: f"{method.label}: {gloss}" for method, gloss in _METHODS.items()}
        if self.repeatable:
            methods[AGAIN] = "An earlier round's cases again: only what has changed is asked"
        offer(self, method=methods, repeats=self.repeatable)
        offer(self, field_keys=_present_labels(self.runs, self.dataset.schema))
        if cutoffs := next(filter(None, map(_cutoffs_of, self.runs)), None):
            listed = ", ".join(f"{count} for {label}" for label, count in cutoffs.items())
            self.fields["cutoffs"].help_text = (
                "Cases with many Not inferred are never drawn, so the results say nothing of "
                f"them. The cut-offs are {listed}."
            )
        else:
            del self.fields["cutoffs"]

    def clean(self) -> None:
        lacks_size = self.cleaned_data.get("size", 0) is None
        method = self.cleaned_data.get("method")
        if lacks_size and method not in (Method.CHOSEN, Method.CERTIFYING, AGAIN):
            self.add_error("size", "Say how many cases to draw.")
        if method is Method.CERTIFYING and self.cleaned_data.get("threshold", 0) is None:
            self.add_error("threshold", "Say what accuracy to certify.")
        if method == AGAIN and self.cleaned_data.get("repeats", 0) is None:
            self.add_error("repeats", "Choose the earlier round.")
        run = self.cleaned_data.get("run")
        if run and self._wants_cutoffs() and not _cutoffs_of(run):
            self.add_error("cutoffs", "The schema of this run has no cut-offs.")

    def _wants_cutoffs(self) -> bool:
        data = self.cleaned_data
        return bool(data.get("cutoffs")) and data.get("method") is Method.STRATIFIED

    def sampling(self) -> Sampling:
        """The page hides the settings that a method does not use, so they are ignored."""
        data = self.cleaned_data
        method, common = data["method"], {"seed": data["seed"], "fields": tuple(data["field_keys"])}
        if method == AGAIN:
            return Sampling.repeating(data["repeats"], **common)
        if method is Method.CERTIFYING:
            threshold = data["threshold"] / 100
            return Sampling(method=method, size=data["cap"] or 0, threshold=threshold, **common)
        ids = data["case_ids"].splitlines() if method is Method.CHOSEN else []
        return Sampling(
            method=method,
            size=0 if method is Method.CHOSEN else data["size"],
            cutoffs=_cutoffs_of(data["run"]) if self._wants_cutoffs() else {},
            case_ids=tuple(filter(None, map(str.strip, ids))),
            flag_source=data["flag_source"] if method is Method.FLAGGED else "",
            **common,
        )


class RoundForm(SamplingForm):
    name = forms.CharField(label="Round name", max_length=NAME_LENGTH)
    panel = forms.ModelMultipleChoiceField(
        User.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        help_text="Three is usual. An even number can tie, and one gives no agreement.",
        error_messages={"required": "Tick at least one reviewer."},
    )
    answer_first = forms.IntegerField(
        label="Answered first, in percent",
        min_value=0,
        max_value=100,
        initial=round(USUAL_SHARE * 100),
        help_text="On this share of the values that are not free text, reviewers give their own "
        "answer before they see the model's. It measures how far the model sways them.",
    )
    planted = forms.IntegerField(
        label="Planted wrong values, in percent",
        min_value=0,
        max_value=round(planting.MOST * 100),
        initial=round(planting.USUAL_SHARE * 100),
        required=False,
        help_text="How many each reviewer catches shows whether they look. That takes "
        f"{planting.FEWEST}, so a small round gets more, up to 10%. The panel is told its share.",
    )
    is_practice = forms.BooleanField(
        label="This is a practice round",
        required=False,
        help_text="Afterwards the panel sees each other's verdicts. It counts for nothing.",
    )
    previewed = forms.CharField(required=False)  # the preview holds its input

    def __init__(
        self,
        data: Any,
        *,
        study: Study,
        wanted_run: str = "",
        flag_source: str = "",
        to_certify: bool = False,
    ) -> None:
        super().__init__(data, study=study, wanted_run=wanted_run)
        self.reviewers = reviewers_of(study)
        offer(self, panel=self.reviewers)
        self.proposal = propose_panel(study)
        if self.runs and not self.is_bound:
            run = min(
                self.runs,
                key=lambda run: (
                    str(run.pk) != wanted_run,
                    -self.adopted[run],
                    progress_of(run).is_running,
                ),
            )
            self.initial = {
                "name": suggest_name(among=study.rounds.all()),
                "run": run.pk,
                "panel": self.proposal.panel,
                "size": drawable(run.cases.all())[:USUAL_SIZE].count(),
                "seed": secrets.randbelow(100_000),
            }
            earlier = self.repeatable.annotate(size=Count("cases")).order_by("-size", "-pk").first()
            if earlier and earlier.run_id != run.pk and earlier.size >= self.initial["size"]:
                self.initial["method"] = AGAIN
            self.initial["repeats"] = earlier
            if to_certify:
                self.initial |= _certifying_as_before(self.dataset, run)
                self.initial["method"] = Method.CERTIFYING.value
            if flag_source:
                self.initial.update(method=Method.FLAGGED.value, flag_source=flag_source)

    def arguments(self) -> dict[str, Any]:
        data = self.cleaned_data
        planted = data["planted"]
        return {
            **{name: data[name] for name in ("name", "run", "panel", "is_practice", "previewed")},
            "sampling": self.sampling(),
            "answer_first_share": data["answer_first"] / 100,
            "planted_share": planting.USUAL_SHARE if planted is None else planted / 100,
            "carry": not data["ask_again"],
        }


class ReplacementForm(forms.Form):
    reviewer = forms.ModelChoiceField(
        User.objects.none(), label="Who takes over", widget=forms.RadioSelect
    )

    def __init__(self, data: Any, *, round_: Round) -> None:
        super().__init__(data)
        self.candidates = reviewers_of(round_.study).exclude(seats__round=round_)
        offer(self, reviewer=self.candidates)


def _certifying_as_before(dataset: Dataset, run: Run) -> dict[str, Any]:
    """The last threshold, and the run's fields that want a certificate, or else the last ones."""
    rounds = run.study.rounds.filter(sampling__method=Method.CERTIFYING.value)
    if (round_ := rounds.filter(run=run).first() or rounds.first()) is None:
        return {}
    before = Sampling.of(round_)
    last = own_keys(run, round_.run.schema_version.schema, before.fields)
    given = dataset.given_by(run, dataset.givers)
    fields = _uncertified(dataset, run) or [key for key in last if key in given] or last
    return {"threshold": round(before.threshold * 100), "field_keys": fields}


def _uncertified(dataset: Dataset, run: Run) -> list[str]:
    """A field that was too close to tell is tried again only when no other wants a round."""
    certificates = certificates_in(dataset)
    wanting = {one.field for one in certificates.renewable}
    in_vain = (obstacle.keys for obstacle in obstacles_in(dataset, wanting))
    undecided = [one.field for one in certificates.tried if one.decision == UNDECIDED]
    return dataset.given_by(run, wanting.difference(*in_vain)) or dataset.given_by(run, undecided)
