import hashlib
import json
from unittest.mock import Mock

import numpy as np
import pytest
from django.core.management import CommandError
from django.urls import reverse

from extraction.schema import built_in_schema, built_in_source
from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.benchmark.operations import rank_benchmark
from reviewapp.analyses.requests.present import Present
from reviewapp.analyses.run_grid import RunGrid
from reviewapp.analyses.stability.figures import draw
from reviewapp.analyses.stability.operations import measure_stability
from reviewapp.analyses.work import finish
from reviewapp.benchmarking.operations import start_benchmark
from reviewapp.errors import Refused
from reviewapp.experiments import operations
from reviewapp.experiments.design import Design
from reviewapp.experiments.progress import progress_of
from reviewapp.experiments.repair.operations import start_repair
from reviewapp.experiments.splits import make_splits
from reviewapp.experiments.variants import FLAG_SOURCE, flag_differences
from reviewapp.reviews.models import Item, Method
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.operations import try_out
from reviewapp.runs.planning import ModelOptions
from reviewapp.studies.models import Study
from tests import factories, lab, needs, references
from tests.commands import command, read_csv
from tests.stand_in import cut_off

pytestmark = pytest.mark.django_db


@pytest.fixture
def ollama(stand_in):
    lab.plant(stand_in)
    stand_in.other_models = ["other:1b"]
    return stand_in


def test_the_built_in_schemas_have_what_the_papers_describe(schema):
    discharge, mobility = built_in_schema("discharge"), built_in_schema("mobility")
    assert sum(field.option_values == ("yes", "no") for field in discharge.fields) == 17
    tags, dominant = (discharge.by_key[key].option_values for key in lab.FIELDS[:2])
    assert (len(tags), dominant) == (47, tags)
    assert [1 + len(each.variants) for each in (schema, discharge, mobility)] == [4, 3, 10]


def test_not_documented_is_not_inferred_and_a_dominant_tag_joins_the_tags():
    study = lab.study(cases=0)
    written = {
        "admission_reasons": "sepsis",
        "dominant_reason": "aki",
        "lives_alone": "not_documented",
    }
    run = factories.values(study, {"A": written})
    tags, dominant, flag = command("export", study, "values", "--run", run)[0]
    assert (tags["value"], tags["original"], flag["state"]) == (
        "sepsis; aki",
        "sepsis",
        "not_inferred",
    )
    assert "not among" in dominant["flags"]


def test_a_grid_is_priced_run_a_model_at_a_time_and_shares_no_reply(ollama):
    study = lab.study(cases=2)
    design = Design(
        models=[ollama.model, "other:1b"],
        variants=lab.VARIANTS[:2],
        temperatures=[0.7, 0],
        repeats=2,
    )
    proposal = operations.propose_experiment(actor=SYSTEM, study=study, name="E", design=design)
    assert (proposal.cost.runs, proposal.cost.calls, len(proposal.cost.untimed)) == (16, 32, 2)
    assert (ollama.requests, study.runs.count()) == ([], 0)

    experiment = operations.begin(actor=SYSTEM, proposal=proposal)
    operations.pause_experiment(actor=SYSTEM, experiment=experiment)
    factories.work()
    assert (progress_of(experiment).status, ollama.requests) == ("paused", [])
    operations.resume_experiment(actor=SYSTEM, experiment=experiment)
    factories.work()
    asked = [each for each in ollama.requests if "Stay number" in str(each)]
    assert len({json.dumps(each) for each in asked}) == len(asked) == 32
    assert [each["model"] for each in asked] == [f"{ollama.model}:local"] * 16 + [
        "other:1b:local"
    ] * 16

    factories.reports(study, "C0", discharge="A later version of the note.")
    more = Design(models=[ollama.model], temperatures=[0], repeats=3)
    extension = operations.propose_extension(actor=SYSTEM, experiment=experiment, more=more)
    assert (extension.cost.runs, extension.cost.untimed) == (8, [])
    operations.begin(actor=SYSTEM, proposal=extension)
    factories.work()
    assert progress_of(experiment).finished == 48
    assert "later version" not in str(ollama.requests)


def test_the_planted_wording_effect_is_the_verdict_and_goes_to_review(ollama, tmp_path):
    study = lab.study(cases=8)
    experiment = lab.experiment(study, ollama, temperatures=[0, 0.5], repeats=2)
    references.reference(study, {("C1", "aki_present"): "yes", ("C2", "aki_present"): "yes"})
    flags = ["--experiment", experiment, "--reference", "Registry", "--out", tmp_path]
    rows, said = command("analyze", study, "stability", *flags)
    assert list(rows[0])[:3] == ["field", "items", "fleiss_kappa"]
    assert [(row["field"], row["verdict"]) for row in rows] == list(
        zip(lab.FIELDS, ["wording", "stable", "stable", "rare"], strict=True)
    )
    assert "Stable does not mean right" in said
    assert "paired bootstrap" in study.analyses.get().methods[0]
    f1 = {
        row["f1"]
        for row in read_csv(tmp_path / "reproducibility.csv")
        if row["field"] == "aki_present"
    }
    assert list(map(float, f1)) == pytest.approx([2 / 3])
    assert [row["share"] for row in read_csv(tmp_path / "catch-all.csv")] == ["0.0", "0.5", "0.0"]
    rows, _ = command(
        "analyze", study, "stability", "--experiment", experiment, "--fewest-positives", 0
    )
    assert rows[-1]["verdict"] == "wording"

    run = flag_differences(actor=SYSTEM, experiment=experiment, model=ollama.model)
    sampling = Sampling(size=99, seed=1, method=Method.FLAGGED, flag_source=FLAG_SOURCE)
    factories.open_round(run, sampling=sampling)
    assert (
        sorted(Item.objects.values_list("value__field", flat=True))
        == ["admission_reasons"] * 8 + ["lives_alone"] * 8
    )


def test_heat_maps_name_tags_and_options_in_words(ollama):
    experiment = lab.experiment(lab.study(cases=2), ollama)
    analysis = measure_stability(actor=SYSTEM, runs=experiment.runs, fewest_positives=0)
    labels = {
        label.get_text()
        for each in draw(factories.analyses.finish(analysis))
        for label in each.figure.axes[0].get_yticklabels()
    }
    assert labels >= {"infection other", "not documented"}
    assert "_" not in "".join(labels)


def test_any_runs_can_be_compared_and_a_lacking_value_is_missing():
    study = factories.study(cases=0)
    for name, given in {"a": "MMFF", "b": "MMFM", "c": "MMF"}.items():
        factories.values(
            study, {f"C{at}": {"sex": each} for at, each in enumerate(given)}, name=name
        )
    (row,), _ = command("analyze", study, "stability", "--run", "a", "b", "c")
    chance = 0.625**2 + 0.375**2
    assert (row["items"], float(row["fleiss_kappa"])) == (
        "4",
        pytest.approx((0.75 - chance) / (1 - chance)),
    )
    assert "paired bootstrap" not in study.analyses.get().methods[0]


def test_reviewers_see_the_definition_that_the_variant_gave_the_model(stand_in, client):
    study = factories.study(cases=1, schema_source=built_in_source("mobility"))
    run = factories.run(study, model=stand_in.model, options=ModelOptions(variant="paraphrase_2"))
    round_ = factories.open_round(run)
    client.force_login(factories.panel(round_)[0])
    page = client.get(reverse("review", args=[round_.panel[0].assignments.get().pk])).text
    own = built_in_schema("mobility").variants["paraphrase_2"].definitions["walking"]
    assert own in page
    assert own in stand_in.requests[-1]["messages"][0]["content"]


def test_a_run_takes_a_majority_and_keeps_its_share(stand_in):
    study, said = (
        factories.study(cases=1),
        iter(["male", "male", "female", "male", "female", "female"]),
    )
    stand_in.answers["sex"] = lambda _: [next(said), [1]]
    with pytest.raises(Refused, match="At temperature 0"):
        factories.run(study, model=stand_in.model, options=ModelOptions(votes=3, temperature=0))
    run = factories.run(study, model=stand_in.model, fields=["sex"], options=ModelOptions(votes=5))
    (row,), _ = command("export", study, "values", "--run", run)
    assert (row["value"], row["vote_share"]) == ("female", "0.6")
    assert [each["options"]["seed"] for each in stand_in.requests[1:]] == [0, 1, 2, 3, 4]
    assert {each["options"]["temperature"] for each in stand_in.requests[1:]} == {0.7}

    stand_in.answers["sex"], stand_in.script = ["male", [1]], [None, cut_off, None, cut_off]
    run = factories.run(
        study, model=stand_in.model, fields=["sex"], options=ModelOptions(votes=3, temperature=0.7)
    )
    assert command("export", study, "values", "--run", run)[0][0]["state"] == "failed"


def test_no_run_is_scored_on_a_holdout_before_its_one_use(ollama):
    study = factories.study(cases=6)
    runs = [factories.run(study, fields=["sex"]) for _ in range(2)]
    [holdout] = make_splits(actor=SYSTEM, study=study, sizes={"test": 2}, holdouts=["test"])
    misread = dict.fromkeys(holdout.cases.all(), "male")
    answers = {(case.identifier, "sex"): misread.get(case, "female") for case in study.cases.all()}
    reference = references.reference(study, answers)
    benchmark = start_benchmark(actor=SYSTEM, reference=reference, name="B", runs=runs)

    def scored():
        ranking = finish(rank_benchmark(actor=SYSTEM, benchmark=benchmark))
        grid = RunGrid(measure_stability(actor=SYSTEM, runs=runs, reference=reference), Mock())
        best = ranking.table("ranking").records[0]
        return ranking, (best["correct"], best["n"], grid.answers[0].truth.known.sum())

    ranking, counts = scored()
    assert counts == (4, 4, 4)
    assert "holdout has not been used yet: 2" in " ".join(ranking.notes)
    lab.experiment(study, ollama, split=holdout, fields=("sex",), variants=("standard",), repeats=2)
    assert "holdout" in " ".join(ranking.request.changes(Present(study)))
    assert scored()[1] == (4, 6, 6)


def test_a_holdout_is_used_once_and_never_for_tuning(ollama, tmp_path):
    study = lab.study(cases=6)
    rows, _ = command("split", study, "--split", "tune=3", "--holdout", "test=2", "--out", tmp_path)
    manifest = json.loads(next(tmp_path.glob("*-test.json")).read_text())
    listed = "".join(f"{each}\n" for each in manifest["case_ids"])
    assert hashlib.sha256(listed.encode()).hexdigest() == manifest["sha256"] == rows[1]["sha256"]
    holdout = study.splits.get(name="test")

    at_random = lab.experiment(study, ollama)
    assert not at_random.runs.filter(cases__case__splits=holdout).exists()
    with pytest.raises(Refused, match="A holdout takes no case"):
        make_splits(actor=SYSTEM, study=study, sizes={"late": 1}, holdouts=["late"])
    with pytest.raises(Refused, match="not for tuning"):
        try_out(
            actor=SYSTEM, case=holdout.cases.first(), source=built_in_source(), model="patterns"
        )

    test = lab.experiment(study, ollama, split=holdout)
    holdout.refresh_from_db()
    with pytest.raises(Refused, match="A second use"):
        lab.experiment(study, ollama, split=holdout)
    with pytest.raises(CommandError, match="A second use"):
        command("experiment", study, "--experiment", test, "--models", "other:1b")
    with pytest.raises(Refused, match="not for tuning"):
        start_repair(
            actor=SYSTEM,
            experiment=test,
            model=ollama.model,
            variant="brief",
            rewriter=ollama.model,
        )


@pytest.mark.parametrize("few_rows", [1, 5000])
def test_codes_that_a_case_has_stay_in_a_short_file_or_a_long_one(few_rows, tmp_path, monkeypatch):
    monkeypatch.setattr("reviewapp.studies.cases.FEW_ROWS", few_rows)
    study, file = lab.study(), tmp_path / "codes.csv"
    file.write_text("case_id,code\nC2,I10")
    command("import_codes", study, file)
    file.write_text("case_id,code\nC1,N17\nC1,I10\nC2,I10\nX,I10")
    (counts,), _ = command("import_codes", study, file)
    assert (counts["new"], counts["unchanged"], counts["set_aside"]) == ("2", "1", "1")


def test_codes_patterns_and_variants_vote_and_the_odd_variant_comes_last(ollama, tmp_path):
    study = lab.study()
    (tmp_path / "codes.csv").write_text(
        "Patient ID;ICD code\nC1;n17.9\nC2;N179, I10\nC3;584.9\nX;N17"
    )
    (counts,), said = command("import_codes", study, tmp_path / "codes.csv")
    assert (counts["new"], counts["set_aside"]) == ("3", "2")
    experiment = lab.experiment(study, ollama)
    rows, said = command(
        "analyze", study, "consensus", "--experiment", experiment, "--out", tmp_path
    )
    assert rows[-1]["function"] == "brief"
    assert "not accuracy" in said
    overlaps = {
        (row["one"], row["other"]): row
        for row in read_csv(tmp_path / "overlaps.csv")
        if row["field"] == "aki_present"
    }
    assert [
        overlaps["standard", "ICD-10 codes"][each] for each in ("both", "only_one", "only_other")
    ] == ["1", "2", "1"]
    assert overlaps["standard", "patterns"]["kappa"] == "1.0"


def test_snorkel_weighs_patterns_and_simulated_votes_on_tcga():
    pytest.importorskip("snorkel", reason="needs the snorkel extra")
    folder, field = needs.shared("data/tcga-hnsc"), "perineural_invasion"
    command("import_reports", "tcga", folder / "reports.csv")
    study = Study.objects.get()
    factories.run(study, name="rules", fields=[field])
    truth = {
        row["case_id"]: row["value"] == "present"
        for row in read_csv(folder / "registry.csv")
        if row["field"] == field
    }
    rng, slips = np.random.default_rng(0), {"good": 0.05, "fair": 0.3, "poor": 0.45}
    for name, share in slips.items():
        said = {
            case: {field: "present" if real != (rng.random() < share) else "absent"}
            for case, real in truth.items()
        }
        factories.values(study, said, name=name)

    def wrong(*flags):
        rows, _ = command("analyze", study, "consensus", "--run", "rules", *slips, *flags)
        assert [row["function"] for row in rows] == list(slips)
        chances = {
            row["case"]: row["consensus"] for row in study.analyses.first().table("labels").records
        }
        cases = study.cases.filter(identifier__in=truth)
        return sum((chances.get(case.pk, 0) > 0.5) != truth[case.identifier] for case in cases)

    assert wrong("--label-model") < wrong()


def test_a_field_on_which_every_call_failed_is_not_called_rare(ollama):
    study = lab.study(cases=2)
    ollama.behaviour = cut_off
    for name in "ab":
        run = factories.run(study, name=name, model=ollama.model, finish=False)
        study.runs.update(passed_trial=True)
        factories.work(run)
    rows, _ = command("analyze", study, "stability", "--run", "a", "b")
    assert {row["reading"] for row in rows} == {"Not judged"}
    assert any("Retry" in row["advice"] for row in rows)
