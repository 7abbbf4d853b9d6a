import pytest
from django.core.management import CommandError

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.benchmark.operations import rank_benchmark
from reviewapp.analyses.work import finish
from reviewapp.benchmarking.operations import start_benchmark
from reviewapp.errors import Refused
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.selection import Selection
from tests import factories, needs, references
from tests.commands import command, read_csv
from tests.reviewapp.reviews.panels import agree_with_all, vote
from tests.stand_in import EMBEDDING_MODEL, cut_off

pytestmark = pytest.mark.django_db
EMBEDDED = ("--embedding-model", EMBEDDING_MODEL)


def compared(pairs):
    """A study with the reference "Registry" and the run "tool", from (field, right, given)."""
    study = factories.study(cases=0)
    references.reference(study, {(f"C{at}", each[0]): each[1] for at, each in enumerate(pairs)})
    given = {f"C{at}": {each[0]: each[2]} for at, each in enumerate(pairs)}
    factories.values(study, given, name="tool")
    return study


def benchmark(study, *more, runs=("tool",), reference="Registry"):
    rows, said = command(
        "analyze", study, "benchmark", "--reference", reference, "--run", *runs, *more
    )
    return {(row["run"], row["field"]): row for row in rows}, said


def mistakes(study):
    rows = study.analyses.first().table("mistakes").records
    return {study.cases.get(pk=row["case"]).identifier: row["why"] for row in rows}


def test_every_shared_comparison_holds():
    rows = read_csv(needs.shared("cases/comparisons.csv"))
    study = compared([(row["field"], row["reference"], row["candidate"]) for row in rows])
    table, _ = benchmark(study)
    assert list(table["tool", "all"])[:5] == ["run", "field", "n", "correct", "accuracy"]
    assert table["tool", "all"]["n"] == str(len(rows))
    assert set(mistakes(study)) == {f"C{at}" for at, row in enumerate(rows) if row["match"] == "no"}


def test_a_registry_checks_the_parts_that_it_gives_and_a_panel_the_whole_stage():
    stage = "pathological_tnm"
    study = compared([(stage, "N1", "T2N1"), (stage, "T2N1", "T2N1MX"), (stage, "T2N1", "T2")])
    benchmark(study)
    assert set(mistakes(study)) == {"C2"}

    for case in study.cases.all():
        factories.reports(study, case.identifier, pathology="Seen.")
    seed = factories.values(study, {"C0": {stage: "N1"}, "C1": {stage: "T2N1"}})
    references.frozen(factories.close(agree_with_all(factories.open_round(seed))), name="Panel")
    benchmark(study, reference="Panel")
    assert set(mistakes(study)) == {"C0"}


def test_nomics_model_gets_its_task_before_every_piece_of_text(stand_in, monkeypatch):
    def sent(*flags):
        stand_in.log.clear()
        benchmark(study, *flags)
        bodies = [body for path, _, body in stand_in.log if path == "/api/embed"]
        return {text.startswith("search_document: ") for body in bodies for text in body["input"]}

    monkeypatch.setattr("tests.stand_in.EMBEDDING_MODEL", "nomic-embed-text:latest")
    study = compared([("presenting_symptoms", "a neck mass", "a mass that hurts " * 100)])
    assert sent() == {True}
    assert sent("--as-published") == {False}


def test_free_text_needs_embeddings_which_are_cached_and_never_excuse_a_negation(stand_in):
    field, right = "presenting_symptoms", "painful mass in the left upper neck"
    given = [
        "mass in the left upper neck that is painful",
        "painful mass in the right upper neck",
        "no painful mass in the left upper neck",
        "hoarse voice",
    ]
    study = compared([*((field, right, each) for each in given), ("sex", "male", "M")])
    table, said = benchmark(study)
    assert [table["tool", field][each] for each in ("n", "accuracy", "note")] == [
        "0",
        "",
        "not scored",
    ]
    assert table["tool", "all"]["n"] == "1"
    assert "needs an embedding model" in said

    table, _ = benchmark(study, *EMBEDDED)
    assert table["tool", field]["correct"] == "1"
    assert mistakes(study) == {"C1": "side", "C2": "negation", "C3": "dissimilar"}
    table, _ = benchmark(study, *EMBEDDED, "--threshold", 0.99)
    assert table["tool", field]["correct"] == "0"
    assert [path for path, *_ in stand_in.log].count("/api/embed") == 1
    with pytest.raises(CommandError, match="has no model 'absent'"):
        benchmark(study, "--embedding-model", "absent")


def test_a_value_that_a_tool_left_out_counts_against_it_and_a_case_is_named():
    study = factories.study(cases=0)
    keys = ("sex", "ecog_status")
    references.reference(study, {(case, key): "Not inferred" for case in "ABC" for key in keys})
    silent = dict.fromkeys(keys, "Not inferred")
    factories.values(study, {"A": silent, "B": {"sex": "male"}}, name="tool")
    table, said = benchmark(study)
    assert [table["tool", "all"][each] for each in ("n", "correct", "failed")] == ["4", "2", "1"]
    assert "2 of the reference's 3 cases" in said


def test_models_get_the_same_prompts_and_reports_and_the_seeding_one_is_marked(stand_in):
    stand_in.other_models, stand_in.answers["sex"] = ["rival:1b"], ["female", [1]]
    study, only = factories.study(cases=3), Selection(kinds=("consultation",))
    seed = factories.run(study, model=stand_in.model, fields=["sex"], selection=only)
    reference = references.frozen(factories.close(agree_with_all(factories.open_round(seed))))
    factories.reports(study, "later", consultation="Not in the reference.")
    stand_in.requests.clear()
    models = [stand_in.model, "rival:1b", "patterns"]
    made = start_benchmark(actor=SYSTEM, reference=reference, name="B", models=models, limit=2)
    factories.work(made.runs.get(model=stand_in.model))
    stand_in.script = [None, cut_off]  # after the trial
    factories.work()

    asked = [str(each["messages"]) for each in stand_in.requests if "61-year" in str(each)]
    assert len(set(asked)) == 1
    assert "glossectomy" not in asked[0]
    ranking = finish(rank_benchmark(actor=SYSTEM, benchmark=made)).table("ranking").records
    assert [(row["model"], row["correct"], row["failed"], row["favoured"]) for row in ranking] == [
        (stand_in.model, 2, 0, True),
        ("patterns", 2, 0, False),
        ("rival:1b", 1, 1, False),
    ]
    assert ranking[0]["output_tokens_per_case"] > 0
    assert ranking[1]["seconds_per_case"] is None


def test_a_missing_model_starts_nothing(stand_in):
    reference = references.reference(factories.study(cases=1), {("C1", "sex"): "female"})
    with pytest.raises(Refused, match="ollama pull absent"):
        start_benchmark(actor=SYSTEM, reference=reference, name="B", models=["patterns", "absent"])
    assert not reference.study.runs.exists()


def test_as_published_scores_against_what_was_reviewed_and_sweeps(stand_in, tmp_path):
    study = factories.study(cases=3)
    size = "primary_tumor_size"
    seen = {case_id: {size: "20.5 mm"} for case_id in ("C1", "C2", "C3")}
    round_ = agree_with_all(factories.open_round(factories.values(study, seen, name="seed")))
    vote(round_, "C3", size, "30 mm", "30 mm")
    references.frozen(factories.close(round_), name="Panel")
    given = seen | {"C2": {size: "60.5 mm"}, "C3": {size: "Not inferred"}}
    factories.values(study, given, name="tool")
    with pytest.raises(CommandError, match="needs an embedding model"):
        benchmark(study, "--as-published", reference="Panel")
    flags = ("--as-published", *EMBEDDED, "--threshold", 0.6, "--out", tmp_path)
    table, _ = benchmark(study, *flags, reference="Panel", runs=["seed", "tool"])
    assert (table["seed", "all"]["correct"], table["tool", "all"]["correct"]) == ("2", "3")

    scenarios = read_csv(tmp_path / "scenarios-as-published.csv")
    counted = {
        (row["run"], row["scenario"]): row["count"] for row in scenarios if row["count"] != "0"
    }
    assert counted == {
        ("seed", "A"): "2",
        ("seed", "B"): "1",
        ("tool", "A"): "2",
        ("tool", "F"): "1",
    }
    calibration = read_csv(tmp_path / "calibration-as-published.csv")
    assert [row["falsely_matched"] for row in calibration] == list("111100000")
    assert {(row["panel_f1"], row["gap"]) for row in calibration} == {("0.8", "0.0")}
    assert (tmp_path / "sweep-as-published.svg").exists()


def test_the_study_report_is_filled_from_the_records_and_names_no_patient(stand_in, tmp_path):
    study = factories.study(cases=0, name="<b>Tongue</b>")
    for case_id in ("MRN-1", "MRN-2"):
        factories.reports(study, case_id, consultation=factories.CONSULTATION)
    run = factories.run(study, model=stand_in.model, fields=["sex"])
    round_ = factories.close(agree_with_all(factories.open_round(run, seed=4321)))
    reference = references.frozen(round_)
    start_benchmark(actor=SYSTEM, reference=reference, name="B", runs=[run])
    rows, _ = command("analyze", study, "report", "--out", tmp_path)
    assert len(rows) == 2
    page = (tmp_path / "study-report.html").read_text()
    facts = [
        stand_in.digest,
        reference.digest,
        "seed 4321",
        "A panel of 3",
        "temperature 0",
        "pandas 2.",
    ]
    for fact in [*facts, "System message", "data:image/svg+xml", "&lt;b&gt;Tongue"]:
        assert fact in page
    for secret in ["MRN-", "61-year-old", round_.panel[0].name, "://", "<b>"]:
        assert secret not in page


def test_a_benchmark_of_existing_runs_scores_only_so_many_cases():
    study = factories.study(cases=5)
    reference = references.reference(study, {(f"C{n}", "sex"): "female" for n in range(1, 6)})
    run = factories.run(study, fields=["sex"])

    def rank(name, **options):
        made = start_benchmark(actor=SYSTEM, reference=reference, name=name, runs=[run], **options)
        factories.work()
        return finish(rank_benchmark(actor=SYSTEM, benchmark=made))

    some = rank("Some", limit=2)
    assert some.table("ranking").records[0]["n"] == 2
    assert "2 of the reference's 5 cases that were drawn at random" in str(some.notes)
    assert rank("All").table("ranking").records[0]["n"] == 5
    assert rank("More than there are", limit=9).table("ranking").records[0]["n"] == 5
    mixed = rank("With a new run", models=["patterns"], limit=3)
    assert [row["n"] for row in mixed.table("ranking").records] == [3, 3]


def test_a_stratified_rounds_reference_is_weighted_to_the_cohort():
    """Ten cases have a grade and two lack one. Two of each are drawn."""
    study = factories.study(cases=0)
    for at in range(12):
        factories.reports(study, f"C{at}", pathology=f"Report {at}.")
    grades = {f"C{at}": "poor" if at < 10 else "Not inferred" for at in range(12)}
    run = factories.values(
        study, {case: {"tumor_differentiation": grades[case]} for case in grades}
    )
    round_ = factories.open_round(run, sampling=Sampling(size=4, seed=1))
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer)
    references.frozen(factories.close(round_), "Panel")
    factories.values(study, {case: {"tumor_differentiation": "poor"} for case in grades}, "tool")
    table, said = benchmark(study, runs=("tool", run.name), reference="Panel")
    row = table["tool", "all"]
    assert (row["correct"], row["n"]) == ("2", "4")
    assert float(row["accuracy"]) == pytest.approx(10 / 12)
    assert "weighted to the cohort" in said
