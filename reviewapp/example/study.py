"""Building the example through the same operations that the pages call."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils.crypto import get_random_string

from extraction.schema import built_in_source
from reviewapp.access.actors import SYSTEM
from reviewapp.access.administration import make_administrator
from reviewapp.access.models import User
from reviewapp.access.operations import create_invited_account, set_password
from reviewapp.access.roles import Role
from reviewapp.cohorts.outcomes.importing import import_outcomes
from reviewapp.cohorts.outcomes.mapping import make_mapping
from reviewapp.cohorts.outcomes.proposing import propose
from reviewapp.cohorts.outcomes.reading import open_outcomes
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.example.audit import add_audit
from reviewapp.example.benchmark import add_benchmark
from reviewapp.example.checks import add_checks
from reviewapp.example.edits import add_edits
from reviewapp.example.histories import Wording
from reviewapp.example.outcomes import Course
from reviewapp.example.results import request_results
from reviewapp.example.reuse import add_reusing_runs
from reviewapp.example.reviewers import SimulatedReviewer, review_in_turn, settle_all
from reviewapp.example.running import finish
from reviewapp.example.stability import add_experiment
from reviewapp.example.synthetic import SyntheticCase, make_cases
from reviewapp.example.trial import add_trial
from reviewapp.files.content import read_whole
from reviewapp.files.reports import read_reports
from reviewapp.files.rows import Row
from reviewapp.files.saving import save
from reviewapp.files.sources import File
from reviewapp.files.writing import Table, csv_lines
from reviewapp.references.operations import freeze_reference
from reviewapp.reviews.models import Method
from reviewapp.reviews.rounds import close_round, open_round
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.models import PATTERNS, Run
from reviewapp.runs.operations import start_run
from reviewapp.studies.importing import import_reports
from reviewapp.studies.models import Study
from reviewapp.studies.operations import add_member, create_study

NAME = "Head and neck example"
FOLLOW_UP = "Follow-up example"
WITH_A_HISTORY = 12
SEED = 2026
CLOSED_CASES, OPEN_CASES = 20, 3
CERTIFIED_FIELDS = ("sex", "perineural_invasion", "smoking_history", "charlson_score")
PASSWORD_LENGTH = 16


@dataclass(frozen=True)
class Visitor:
    name: str
    role: Role
    purpose: str


VISITORS = {
    "coordinator": Visitor("Example coordinator", Role.COORDINATOR, "runs the study"),
    "reviewer": Visitor("Example reviewer", Role.REVIEWER, "is the open round's third reviewer"),
    "analyst": Visitor("Example analyst", Role.ANALYST, "reads values and results"),
}
ADMINISTRATOR = "administrator"
PURPOSES = {name: visitor.purpose for name, visitor in VISITORS.items()} | {
    ADMINISTRATOR: "manages accounts, and sees the installation's health"
}


def exists() -> bool:
    return Study.objects.filter(name=NAME).exists()


@transaction.atomic
def build(size: int) -> Study:
    study = create_study(actor=SYSTEM, name=NAME, is_synthetic=True)
    cases, reports, outcomes = _synthetic(size)
    _import(study, list(read_reports(reports)))
    run = _extract(study)
    mapping = make_mapping(propose(open_outcomes(outcomes)))
    import_outcomes(
        actor=SYSTEM, study=study, rows=open_outcomes(outcomes, mapping), mapping=mapping
    )

    visitors = {
        key: _add(study, key, visitor.name, visitor.role) for key, visitor in VISITORS.items()
    }
    truth = {case.case_id: case.truth for case in cases}
    experiment = add_experiment(study, truth, SEED)
    add_reusing_runs(study)
    registry = add_benchmark(run, truth, seed=SEED)
    for tried in add_trial(registry):
        finish(tried)
    add_audit(study, truth, seed=SEED)
    # A version on either side of the review and the edits, whose differences show what they did.
    freeze_dataset(actor=SYSTEM, study=study)
    _review(run, truth, visitors["reviewer"])
    abstractor = _add(study, "simulated-abstractor", "Simulated abstractor", Role.COORDINATOR)
    _new_password(abstractor)
    add_checks(study, abstractor, visitors["coordinator"], truth)
    add_edits(abstractor, study, truth)
    request_results(study, experiment)
    freeze_dataset(actor=SYSTEM, study=study)
    _follow_up(cases[:WITH_A_HISTORY])
    return study


def _follow_up(cases: list[SyntheticCase]) -> None:
    """Apart from the others, whose survival analysis would otherwise start at a landmark."""
    schema = built_in_source("follow_up")
    study = create_study(actor=SYSTEM, name=FOLLOW_UP, schema_source=schema, is_synthetic=True)
    wording = Wording.load(settings.ASSETS / "fixtures" / "example" / "histories.toml")
    import_reports(actor=SYSTEM, study=study, rows=list(wording.rows(cases, seed=SEED)))
    _extract(study)
    for key in ("coordinator", "analyst"):
        _add(study, key, VISITORS[key].name, VISITORS[key].role)


def write_files(size: int, folder: Path) -> None:
    """Its reports and outcomes, for a visitor to start a study of their own with."""
    _, *files = _synthetic(size)
    folder.mkdir(exist_ok=True)
    for file in files:
        save(folder / file.name, read_whole(file.stream))


def _import(study: Study, rows: list[Row]) -> None:
    """The first report came as a draft before, so that its case has an earlier version to show."""
    first = rows[0]
    *begun, _ = first["text"].splitlines()
    draft = {**first.cells, "text": "\n".join([*begun, "Preliminary: the rest is to follow."])}
    import_reports(actor=SYSTEM, study=study, rows=[Row(first.place, draft)])
    import_reports(actor=SYSTEM, study=study, rows=rows, if_unsure="replace")


def _synthetic(size: int) -> tuple[list[SyntheticCase], File, File]:
    folder = settings.ASSETS / "fixtures" / "example"
    course = Course.load(folder / "outcomes.toml")
    cases = make_cases(size, seed=SEED, phrases=folder, facts=course.facts)
    rows = ([case.case_id, report.kind, report.text] for case in cases for report in case.reports)
    reports = "".join(csv_lines(Table(["case_id", "kind", "text"], rows)))
    return cases, File.of("reports.csv", reports.encode()), course.table(cases, seed=SEED)


def _review(run: Run, truth: Mapping[str, Mapping[str, str]], visitor: User) -> None:
    """A round that has its reference, one that waits for the visitor, and one that certifies."""
    study, size = run.study, len(truth)
    simulated = [
        SimulatedReviewer(
            _add(study, f"simulated-{letter}", f"Simulated reviewer {letter}", Role.REVIEWER),
            truth,
            overlooks=overlooks,
            doubts=doubts,
        )
        for letter, overlooks, doubts in [("A", 0.3, 0.005), ("B", 0.1, 0.015), ("C", 0.05, 0.04)]
    ]

    first = open_round(
        actor=SYSTEM,
        run=run,
        name="Round 1 (simulated panel)",
        panel=[reviewer.user for reviewer in simulated],
        sampling=Sampling(size=min(size, CLOSED_CASES), seed=SEED),
    )
    second = open_round(
        actor=SYSTEM,
        run=run,
        name="Round 2",
        panel=[simulated[0].user, simulated[1].user, visitor],
        sampling=Sampling(size=min(size, OPEN_CASES), seed=SEED + 1),
    )
    for reviewer in simulated:
        _new_password(reviewer.user)  # or the pages would ask for their invitation to be sent
    review_in_turn(simulated, first)
    review_in_turn(simulated, second)
    close_round(actor=SYSTEM, round_=first)
    adjudicator = _add(study, "simulated-adjudicator", "Simulated adjudicator", Role.COORDINATOR)
    _new_password(adjudicator)
    settle_all(adjudicator, first, truth)
    freeze_reference(actor=adjudicator, round_=first, name="Simulated panel")

    certifying = open_round(
        actor=SYSTEM,
        run=run,
        name="Certificates (simulated panel)",
        panel=[reviewer.user for reviewer in simulated],
        sampling=Sampling(method=Method.CERTIFYING, fields=CERTIFIED_FIELDS, seed=SEED),
    )
    review_in_turn(simulated, certifying)
    close_round(actor=SYSTEM, round_=certifying)
    settle_all(adjudicator, certifying, truth)


@transaction.atomic
def add_administrator() -> None:
    """In no study, so that it shows what an administrator cannot read."""
    if not User.objects.filter(username__iexact=ADMINISTRATOR).exists():
        user = create_invited_account(
            actor=SYSTEM, username=ADMINISTRATOR, name="Example administrator", uses_directory=False
        )
        make_administrator(actor=SYSTEM, user=user)


def new_passwords() -> dict[str, str]:
    """Of the visitors' accounts, less any that the administrator has renamed or deactivated."""
    users = User.objects.filter(is_active=True).in_bulk(PURPOSES, field_name="username")
    return {name: _new_password(users[name]) for name in PURPOSES if name in users}


def _new_password(user: User) -> str:
    password = get_random_string(PASSWORD_LENGTH)
    set_password(actor=SYSTEM, user=user, password=password)
    return password


def _extract(study: Study) -> Run:
    return finish(start_run(actor=SYSTEM, study=study, name="Baseline", model=PATTERNS))


def _add(study: Study, username: str, name: str, role: Role) -> User:
    return add_member(actor=SYSTEM, study=study, username=username, name=name, roles=[role])
