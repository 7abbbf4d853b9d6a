"""Any state of the workflow, built through the operations."""

import itertools

from reviewapp.access.actors import SYSTEM
from reviewapp.access.operations import set_password
from reviewapp.access.roles import Role
from reviewapp.analyses import work as analyses  # noqa: F401
from reviewapp.cohorts.outcomes.importing import import_outcomes
from reviewapp.cohorts.outcomes.mapping import make_mapping
from reviewapp.cohorts.outcomes.proposing import propose
from reviewapp.cohorts.outcomes.reading import open_outcomes
from reviewapp.experiments.design import Design
from reviewapp.experiments.operations import begin, propose_experiment
from reviewapp.files.choices import Choices
from reviewapp.files.reports import read_reports
from reviewapp.files.rows import Row
from reviewapp.files.sources import File, unpacked
from reviewapp.jobs.working import work_through
from reviewapp.reviews import rounds
from reviewapp.reviews.sampling import Sampling
from reviewapp.reviews.verdicts import give_own_answer, save_verdict, submit_case
from reviewapp.reviews.visibility import assignments_of
from reviewapp.runs.importing import import_values
from reviewapp.runs.models import RunCase
from reviewapp.runs.operations import start_run
from reviewapp.runs.work import CaseJobs
from reviewapp.studies import importing, operations
from reviewapp.tasks import JOB_KINDS

PASSWORD = "three unrelated words"
PATHOLOGY = (
    "Left oral tongue, partial glossectomy: invasive squamous cell carcinoma, moderately "
    "differentiated.\nTumor size: 2.5 cm.\nPerineural invasion: present.\n"
    "Lymphovascular invasion: not identified.\nPathologic stage: pT2 pN0."
)
CONSULTATION = (
    "This 61-year-old woman has a carcinoma of the oral tongue.\nPast medical history: COPD, "
    "hypertension.\nSocial history: She smokes one pack a day for 30 years.\nECOG 1."
)
_numbers = itertools.count(1)


def study(cases=3, *, name=None, schema_source=None):
    """Cases C1, C2, ... each with a pathology report and a consultation."""
    made = operations.create_study(
        actor=SYSTEM, name=name or f"Study {next(_numbers)}", schema_source=schema_source
    )
    for number in range(1, cases + 1):
        reports(made, f"C{number}", pathology=PATHOLOGY, consultation=CONSULTATION)
    return made


def reports(study, case_id, **text_by_kind):
    rows = [
        Row(kind, {"case_id": case_id, "kind": kind, "text": text})
        for kind, text in text_by_kind.items()
    ]
    return importing.import_reports(actor=SYSTEM, study=study, rows=rows, if_unsure="replace")


def history(study, case_id, notes, index_date=None):
    """Dated reports, as tests.histories makes them."""
    rows = [
        Row(
            f"row {number}",
            {"case_id": case_id, "kind": note.kind, "text": note.text, "date": str(note.date or "")}
            | {"index_date": str(index_date or note.index_date or "")},
        )
        for number, note in enumerate(notes, 1)
    ]
    return importing.import_reports(actor=SYSTEM, study=study, rows=rows, if_unsure="replace")


def rows_of(data, name="reports.csv", **choices):
    with unpacked(File.of(name, data), choices.get("encoding")) as source:
        return list(read_reports(source, Choices(**choices)))


def upload(study, content, name="reports.csv", **options):
    data = content.encode() if isinstance(content, str) else content
    rows = rows_of(data, name)
    return importing.import_reports(actor=SYSTEM, study=study, rows=rows, **options)


def member(study, *roles, name=None):
    number = next(_numbers)
    user = operations.add_member(
        actor=SYSTEM,
        study=study,
        username=f"person{number}",
        name=name or f"Person {number}",
        roles=[Role(role) for role in roles],
    )
    set_password(actor=SYSTEM, user=user, password=PASSWORD)
    return user


def ids(study):
    """Its cases' ids, by primary key."""
    return dict(study.cases.values_list("pk", "identifier"))


def work(run=None):
    """Do all the work that can be done now, in this thread."""
    for kind in [CaseJobs(only=run)] if run else JOB_KINDS.values():
        work_through(kind)


def run(study, *, model="patterns", name=None, finish=True, **options):
    made = start_run(
        actor=SYSTEM, study=study, name=name or f"Run {next(_numbers)}", model=model, **options
    )
    if finish:
        work(made)
        made.refresh_from_db()
    return made


def values(study, written, name=None):
    """An imported run of `{case_id: {field: what was written}}`."""
    rows = [
        Row("a row", {"case_id": case_id, "field": field, "value": value})
        for case_id, fields in written.items()
        for field, value in fields.items()
    ]
    name = name or f"Run {next(_numbers)}"
    return import_values(actor=SYSTEM, study=study, name=name, rows=rows).run


def outcomes(study, content, replace=False, **mapping):
    """A CSV file, under the mapping that its headings suggest unless told otherwise."""
    file = File.of("outcomes.csv", content.encode())
    whole = make_mapping(propose(open_outcomes(file)) | mapping)
    rows = open_outcomes(file, whole)
    return import_outcomes(actor=SYSTEM, study=study, rows=rows, mapping=whole, replace=replace)


def experiment(study, *, name=None, split=None, finish=True, **design):
    proposal = propose_experiment(
        actor=SYSTEM,
        study=study,
        name=name or f"Experiment {next(_numbers)}",
        design=Design(**design),
        split=split,
    )
    made = begin(actor=SYSTEM, proposal=proposal)
    if finish:
        work()
    return made


def open_round(run, panel=None, *, size=None, name=None, seed=1, sampling=None, **options):
    """By default on every finished case, with nothing answered first, planted or carried."""
    size = size or run.current_cases.filter(status=RunCase.Status.DONE).count()
    return rounds.open_round(
        actor=SYSTEM,
        run=run,
        name=name or f"Round {next(_numbers)}",
        panel=panel or [member(run.study, "reviewer") for _ in range(3)],
        sampling=sampling or Sampling(size=size, seed=seed),
        **{"answer_first_share": 0, "planted_share": 0, "carry": False} | options,
    )


def panel(round_):
    return [seat.reviewer for seat in round_.panel]


def review(round_, reviewer, *, disagree=(), submit=True, catches=True):
    """Agree with every value except those in `disagree`, a collection of (case id, field key).

    It says how many cases were waiting. With `catches`, planted values get a Disagree.
    """
    waiting = list(assignments_of(reviewer).filter(seat__round=round_, submitted_at=None))
    for assignment in waiting:
        planted = {plant.item_id for plant in assignment.plants.filter(is_revealed=False)}
        _judge(assignment, assignment.verdicts.all(), disagree, planted if catches else ())
        if submit and not submit_case(actor=reviewer, assignment=assignment):
            _judge(assignment, assignment.verdicts.filter(agrees=None), disagree, ())
            submit_case(actor=reviewer, assignment=assignment)
    return len(waiting)


def _judge(assignment, verdicts, disagree, caught):
    reviewer, case_id = assignment.seat.reviewer, assignment.case.run_case.case.identifier
    for verdict in verdicts.select_related("item__value"):
        agrees = (case_id, verdict.item.value.field) not in disagree
        agrees = agrees and verdict.item_id not in caught
        if verdict.item.answer_first and not verdict.own_answer:
            shown = verdict.item.shown
            answer = shown.text if agrees and shown.state == "found" else "Not inferred"
            give_own_answer(actor=reviewer, verdict=verdict, answer=answer)
        save_verdict(actor=reviewer, verdict=verdict, agrees=agrees, revision=verdict.revision)


def review_all(round_, *, disagree=()):
    """The whole panel in turn, until nobody has a case."""
    reviewers = panel(round_)
    while sum(review(round_, reviewer, disagree=disagree) for reviewer in reviewers):
        pass
    return round_


def close(round_):
    rounds.close_round(actor=SYSTEM, round_=round_)
    return round_
