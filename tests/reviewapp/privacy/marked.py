"""A study in which one patient has a marker in every input, and the search for what is left."""

from pathlib import Path
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses import cohort_requests
from reviewapp.analyses.benchmark.operations import rank_benchmark
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.benchmarking.embeddings import choose_scoring
from reviewapp.benchmarking.operations import start_benchmark
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.filters import Condition, store_filter
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.experiments.diagnoses import import_codes
from reviewapp.experiments.splits import make_splits
from reviewapp.files.rows import Row
from reviewapp.files.sources import File
from reviewapp.references.adjudication import settle
from reviewapp.reviews.importing import import_verdicts
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.calls import calls_of
from reviewapp.runs.models import Call, RunCase
from reviewapp.studies.corrections import move_report
from reviewapp.studies.models import Report
from reviewapp.studies.uploads import keep_upload
from tests import checking, factories, jobs, references
from tests.reviewapp.reviews.panels import agree_with_all, item, vote
from tests.stand_in import EMBEDDING_MODEL

# Each use of the marker ends in a word of its own, so a failure says which input was left.
CASE, MARKER, DATE, CODE = "MRN-77123", "zebra", "1987-06-05", "Q871"
TRACES = (CASE, MARKER, DATE, CODE)
OTHERS = [f"C{number}" for number in range(1, 10)]
TEXT = "pathology_details"


def tables_holding(*texts):
    def said(row):
        return str([bytes(cell) if isinstance(cell, memoryview) else cell for cell in row]).lower()

    def rows(model):
        yield from model._base_manager.values_list()
        # A packed request cannot be searched as it lies.
        for read in RunCase.objects.filter(calls__isnull=False) if model is Call else ():
            yield [call.request for call in calls_of(read.run, read.case_id)]

    return {
        model.__name__
        for model in apps.get_models()
        for row in map(said, rows(model))
        if any(text.lower() in row for text in texts)
    }


def database_files():
    """SQLite's, with its journal. PostgreSQL's are the server's own."""
    path = Path(connection.settings_dict["NAME"])
    files = path.parent.glob(f"{path.name}*") if connection.vendor == "sqlite" else ()
    return b"".join(file.read_bytes() for file in files)


def marked_study(stand_in):
    study = factories.study(cases=0, name="s")
    _reports(study)
    factories.reports(study, "C9", **{f"{MARKER}scan": f"A {MARKER}misfiled scan."})
    stand_in.answers[TEXT] = lambda text: [f"{MARKER}reply" if MARKER in text else "plain", [1]]
    run = factories.run(study, model=stand_in.model, fields=["sex", TEXT])
    other = factories.values(study, {CASE: {TEXT: f"{MARKER}value", "sex": f"{MARKER}unreadable"}})
    checker = factories.member(study, "reviewer")
    checking.share(study, checker, fields=[TEXT])
    checking.check_all(study, checker, {(CASE, TEXT): f"{MARKER}check"}, submit=False)
    round_ = _review(run)
    misfiled = Report.objects.get(kind=f"{MARKER}scan")
    move_report(actor=SYSTEM, report=misfiled, case_id=CASE)
    references.reference(study, {(CASE, TEXT): f"{MARKER}registry", ("C1", "sex"): "female"})
    reference = references.frozen(round_)
    references.release(reference, f"{MARKER}decision")
    freeze_dataset(actor=SYSTEM, study=study)
    scoring = choose_scoring(EMBEDDING_MODEL)
    benchmark = start_benchmark(
        actor=SYSTEM, reference=reference, name="B", runs=[run, other], scoring=scoring
    )
    _outcomes(study)
    import_codes(actor=SYSTEM, study=study, rows=[Row("a row", {"case_id": CASE, "code": CODE})])
    make_splits(actor=SYSTEM, study=study, sizes={"all": len(OTHERS) + 1})
    keep_upload(actor=SYSTEM, study=study, file=File.of(f"{CASE}.csv", f"{MARKER}file".encode()))
    results = {
        "round": analyze_round(actor=SYSTEM, round_=round_),
        "benchmark": rank_benchmark(actor=SYSTEM, benchmark=benchmark),
        **_cohort_results(study, run),
    }
    for name, analysis in results.items():
        factories.analyses.finish(analysis, figures=name == "cohort")
    jobs.stock_shelves()
    return SimpleNamespace(study=study, round=round_, benchmark=benchmark, results=results)


def _reports(study):
    plain = "".join(f"{case},pathology,,,,A plain tumour.\n" for case in OTHERS)
    heading = "case_id,kind,report_id,date,index_date,text\n"
    for version in ("first", "corrected"):
        own = f"{CASE},{MARKER}kind,{MARKER}label,{DATE},{DATE},A {MARKER}{version} tumour."
        factories.upload(study, heading + plain + own)


def _review(run):
    round_ = factories.open_round(run, sampling=Sampling(seed=1, size=len(OTHERS) + 1))
    agree_with_all(round_)
    vote(round_, CASE, TEXT, f"{MARKER}proposal", f"{MARKER}rival", comment=f"{MARKER}comment")
    factories.close(round_)
    decision = {"answer": f"{MARKER}decision", "reason": f"{MARKER}reason", "revision": 0}
    settle(actor=SYSTEM, item=item(round_, CASE, TEXT), **decision)
    cells = {"case_id": CASE, "field": TEXT, "value": f"{MARKER}judged", "verdict": "agree"}
    rows = [Row(name, cells | {"reviewer": name}) for name in ("A", "B")]
    import_verdicts(actor=SYSTEM, study=run.study, name="Elsewhere", rows=rows)
    return round_


def _outcomes(study):
    heading = "id,os_months,os_event,weight,ward\n"
    others = "".join(
        f"{case},{number},{number % 2},{60 + number},{'east' if number < 6 else 'west'}\n"
        for number, case in enumerate(OTHERS, start=1)
    )
    twice = f"{CASE},1,1,70,east\n{CASE},2,1,70,east\n"
    factories.outcomes(study, heading + others + twice)
    factories.outcomes(study, heading + others + f"{CASE},{MARKER}time,1,70,east\n")
    codes = {"time": "os_months", "event": "os_event", "yes": ["1", f"{MARKER}code"], "no": ["0"]}
    own = f"{CASE},4,{MARKER}code,{MARKER}cell,{MARKER}level\n"
    factories.outcomes(study, heading + others + own, times={"OS": codes})


def _cohort_results(study, run):
    def cohort(*conditions):
        kept = conditions and store_filter(actor=SYSTEM, study=study, conditions=conditions)
        return Cohort(SYSTEM, Sources.current(study, run, kept or None))

    def by_ward(cohort):
        return {"actor": SYSTEM, "cohort": cohort, "variables": [cohort.named("ward")]}

    wards = Condition(on="column:ward", label="ward", levels=("east", f"{MARKER}level"))
    light = Condition(on="column:weight", label="weight", high=64)
    words = Condition(on=TEXT, label="Details", contains=f"{MARKER}dec")
    return {
        "cohort": cohort_requests.describe_cohort(**by_ward(cohort())),
        "curves": cohort_requests.draw_curves(**by_ward(cohort()), endpoints=()),
        # These two filters leave the patient out, and their results list the level all the same.
        "without": cohort_requests.describe_cohort(**by_ward(cohort(light))),
        "by level": cohort_requests.describe_cohort(**by_ward(cohort(wards, light))),
        "by words": cohort_requests.describe_cohort(**by_ward(cohort(words))),
    }
