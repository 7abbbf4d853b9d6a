"""No stored result looks current after its inputs have changed, and nothing else outdates one."""

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError

from reviewapp.access.actors import SYSTEM
from reviewapp.access.tokens import create_token
from reviewapp.analyses import cohort_requests
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.benchmark.operations import rank_benchmark, remove_benchmark
from reviewapp.analyses.operations import remove_analysis
from reviewapp.analyses.outdated import as_result, why_outdated
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.analyses.stability.operations import find_consensus, measure_stability
from reviewapp.analyses.work import finish
from reviewapp.benchmarking.embeddings import Scoring
from reviewapp.benchmarking.operations import set_scoring, start_benchmark
from reviewapp.cohorts.filters import Condition, change_filter, store_filter
from reviewapp.datasets.adopting import adopt, apply_current_rules, undo_adoption
from reviewapp.datasets.editing import undo_edit
from reviewapp.errors import Refused
from reviewapp.experiments.design import Design
from reviewapp.experiments.diagnoses import import_codes
from reviewapp.experiments.operations import begin, propose_extension
from reviewapp.files.rows import Row
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.adjudication import settle
from reviewapp.runs.rules import reapply_rules
from reviewapp.studies.operations import publish_schema
from tests import factories, references
from tests.commands import command
from tests.datasets import edit
from tests.reviewapp.analyses import studies
from tests.reviewapp.analyses.studies import PNI, address, described
from tests.reviewapp.cohorts.test_renames_and_bounds import rename
from tests.reviewapp.reviews.panels import item

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("without_figures")]
WOMEN = Condition(on="sex", label="Sex", levels=("Female",))


@pytest.fixture
def study():
    return studies.study()


def why(analysis):
    analysis.refresh_from_db()
    return " ".join(why_outdated(analysis))


def again(analysis, actor=SYSTEM):
    renewed = compute_again(actor=actor, analysis=analysis)
    assert (why(renewed), renewed.kind) == ("", analysis.kind)
    assert renewed != analysis
    return renewed


def each_kind(study, filter_):
    cohort = studies.cohort(study, filter_)
    pni, years = [cohort.named(PNI)], [cohort.named("years")]
    common = {"actor": SYSTEM, "cohort": cohort}
    return [
        cohort_requests.describe_cohort(variables=pni + years, **common),
        cohort_requests.tabulate_baseline(variables=years, by=pni[0], **common),
        cohort_requests.draw_curves(variables=pni, endpoints=[], **common),
        cohort_requests.screen_variables(variables=pni, endpoints=[], **common),
        cohort_requests.measure_added_value(base=years, added=pni, endpoints=[], **common),
    ]


def change_women(study):
    both = WOMEN.model_copy(update={"levels": ("Female", "Male")})
    change_filter(actor=SYSTEM, filter_=study.filters.get(name="Women"), conditions=[both])


def erase(study):
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C2"))


CHANGES = {
    "The run “Next” has been adopted": lambda study: adopt(
        actor=SYSTEM, source=factories.values(study, studies.values(5), name="Next")
    ),
    "“Registry, version 1” has been adopted": lambda study: references.adopted(
        study, {("C2", PNI): "absent"}
    ),
    "Values of Perineural invasion have been edited": lambda study: edit(study, PNI, "absent"),
    "Values of Sex have been edited": lambda study: edit(study, "sex", "female"),
    "Newer outcomes": lambda study: studies.outcomes(study, deaths=35),
    "The filter “Women” has been changed": change_women,
    "The schema has changed": lambda study: rename(study, PNI, options={"present": "found"}),
    "had 40 cases, and now has 41": lambda study: factories.reports(study, "N", pathology="Text."),
    "erasure": erase,
}


@pytest.mark.parametrize("reason", CHANGES)
def test_invariant_13_no_stored_result_of_a_cohort_looks_current_after_its_inputs_have_changed(
    study, reason
):
    women = store_filter(actor=SYSTEM, study=study, conditions=[WOMEN], name="Women")
    stored = each_kind(study, women)
    assert list(map(why, stored)) == [""] * len(stored)
    CHANGES[reason](study)
    for analysis in stored:
        assert reason in why(analysis)
        assert as_result(again(analysis)).question == as_result(analysis).question


def test_what_a_result_did_not_use_does_not_outdate_it(study):
    analysis = described(study, PNI)
    later = factories.values(study, studies.values(5), name="Trial")
    registry = references.reference(study, {("C1", PNI): "absent", ("C1", "sex"): "female"})
    assert "Newer runs that are not in it: “Trial”." in as_result(analysis).sources
    edit(study, "sex", "female")
    edit(study, "prior_conditions", "dementia")
    adopt(actor=SYSTEM, source=later, fields=["sex"])
    adopt(actor=SYSTEM, source=registry, fields=["sex"])
    studies.outcomes(study, deaths=35)
    apply_current_rules(actor=SYSTEM, study=study)
    rename(study, "sex", options={"female": "woman"})
    rename(study, PNI, to="pni")
    assert why(analysis) == ""
    edit(study, "pni", "absent")
    assert "Perineural invasion have been edited" in why(analysis)
    assert finish(again(analysis)).table("distributions").frame["count"].max() == 21


def test_a_result_is_current_again_once_the_change_is_undone(study):
    edit(study, PNI, "absent", "C2")
    analysis = described(study, PNI)
    adoption = adopt(actor=SYSTEM, source=factories.values(study, studies.values(5)))
    made = edit(study, PNI, "absent")
    undo_adoption(actor=SYSTEM, adoption=adoption)
    undo_edit(actor=SYSTEM, case=made.case, key=PNI, stamp=None)
    assert why(analysis) == ""
    undo_edit(actor=SYSTEM, case=study.cases.get(identifier="C2"), key=PNI, stamp=None)
    assert "have been edited" in why(analysis)


def test_invariant_13_no_stored_result_looks_current_after_a_rule_has_changed_its_values():
    study = factories.study(cases=2)
    run = factories.run(study)
    analysis = described(study, "charlson_score")
    edit(study, "primary_tumor_size", "30 mm")
    edit(study, "prior_conditions", "COPD; gout")
    reapply_rules(actor=SYSTEM, run=run)
    assert why(analysis) == ""
    edit(study, "prior_conditions", "COPD; dementia")
    assert "a rule reads them" in why(analysis)
    analysis = again(analysis)
    reapply_rules(actor=SYSTEM, run=run, as_published=True)
    assert "Other rules have been applied" in why(analysis)


def test_new_index_dates_outdate_only_a_result_that_predicts(study):
    factories.upload(study, "case_id,text,date,index_date\nC1,A note.,2020-02-01,2020-01-15")
    description, model = described(study, PNI), studies.model(study)
    study.cases.filter(identifier="C1").update(index_date="2020-01-01")
    assert why(description) == ""
    assert "Index dates have changed" in why(model)


def test_a_column_of_the_outcomes_falls_behind_the_schema_that_groups_it(study):
    factories.outcomes(study, "id,os_months,os_event,Sex\nC1,1,1,female\nC2,1,1,male")
    grouped, plain = described(study, "Sex"), described(study, "ward")
    assert grouped.request.variables == ("column:Sex",)
    source = study.schema_version.source.replace('label = "Female"', 'label = "Women"')
    publish_schema(actor=SYSTEM, study=study, source=source)
    assert (why(grouped), why(plain)) == ("The schema has changed for Sex.", "")


def test_a_result_of_a_chosen_run_stays_with_that_run(study):
    chosen = factories.values(study, studies.values(5), name="Chosen")
    analysis = described(study, PNI, run=chosen)
    adopt(actor=SYSTEM, source=factories.values(study, studies.values(9)))
    assert why(analysis) == ""
    edit(study, PNI, "absent")
    assert finish(again(analysis)).table("distributions").frame["count"].max() == 36


def test_a_result_of_an_unfinished_run_says_so_and_falls_behind_it():
    study = factories.study(cases=2)
    run = factories.run(study, finish=False)
    factories.outcomes(study, "id,os_months,os_event\nC1,1,1\nC2,2,0")
    references.adopted(study, {("C1", "sex"): "male"})
    analysis = finish(described(study, "sex"))
    assert as_result(analysis).state == "unfinished"
    assert "has read only 0 of its 2 cases" in command("analyze", study, "show", analysis.pk)[1]
    factories.work(run)
    assert "has read more cases" in why(analysis)
    assert as_result(again(analysis)).unfinished == []


def test_a_model_is_not_computed_again_without_one_of_its_variables(study):
    analysis = studies.model(study)
    factories.outcomes(study, "id,os_months,os_event\nC1,1,1", replace=True)
    with pytest.raises(Refused, match="no longer has years"):
        compute_again(actor=SYSTEM, analysis=analysis)


def test_invariant_13_no_stored_result_of_a_round_looks_current_after_newer_decisions():
    study = factories.study(cases=1)
    never = {"smoking_history": "never", "pack_years": "Not inferred"}
    round_ = factories.open_round(factories.values(study, {"C1": never}))
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer, disagree={("C1", "pack_years")})
    analysis = analyze_round(actor=SYSTEM, round_=factories.close(round_))
    settle(actor=SYSTEM, item=item(round_, "C1", "pack_years"), answer="5", revision=0)
    assert "newer decisions" in why(analysis)
    again(analysis)


@pytest.fixture
def benchmark(study):
    reference = references.reference(study, {("C1", "sex"): "male", ("C2", "sex"): "male"})
    return start_benchmark(actor=SYSTEM, reference=reference, name="B", runs=list(study.runs.all()))


def test_invariant_13_no_stored_benchmark_looks_current_after_its_inputs_have_changed(
    study, benchmark, client
):
    ranking = finish(rank_benchmark(actor=SYSTEM, benchmark=benchmark))
    edit(study, "sex", "female")
    assert why(ranking) == ""
    set_scoring(actor=SYSTEM, benchmark=benchmark, scoring=Scoring(threshold=0.5))
    assert "in another way" in why(ranking)
    ranking = finish(again(ranking))

    references.reference(study, {("C1", "sex"): "male", ("C2", "sex"): "female"})
    client.force_login(analyst := factories.member(study, "analyst"))
    for page in (address("benchmarks", study), address("benchmark", study, benchmark.pk)):
        assert "there is now a version 2" in client.get(page).text
    with pytest.raises(Refused, match="Ask a coordinator"):
        compute_again(actor=analyst, analysis=ranking)
    assert finish(again(ranking)).table("ranking").records[0]["correct"] == 2
    assert "Out of date" not in client.get(address("benchmark", study, benchmark.pk)).text
    assert "Out of date" in client.get(address("stored_result", study, ranking.pk)).text


def test_invariant_13_no_stored_stability_or_consensus_looks_current_after_its_inputs_have_changed(
    stand_in,
):
    study = factories.study(cases=1)
    design = {"models": [stand_in.model], "temperatures": [0], "fields": ["sex"]}
    experiment = factories.experiment(study, repeats=2, **design)
    stability = measure_stability(actor=SYSTEM, runs=experiment.runs)
    consensus = find_consensus(actor=SYSTEM, runs=experiment.runs)
    import_codes(actor=SYSTEM, study=study, rows=[Row("row", {"case_id": "C1", "code": "J44"})])
    assert (why(stability), why(consensus)) == ("", "The study's diagnosis codes have changed.")
    more = Design(repeats=3, **design)
    begin(actor=SYSTEM, proposal=propose_extension(actor=SYSTEM, experiment=experiment, more=more))
    for analysis in (stability, consensus):
        assert "had 2 runs, and now has 3" in why(analysis)
        assert len(again(analysis).request.runs) == 3


def test_invariant_13_no_page_list_download_or_command_shows_an_outdated_result_as_current(
    study, client
):
    def marks():
        pages = [
            *(address(name, study) for name in ("survival", "stored_results", "study_report")),
            address("cohort_result", study, analysis.pk),
        ]
        table = client.get(address("analysis_table", study, analysis.pk, "distributions", "csv"))
        (listed,) = client.get(address("api_analyses", study), headers=token).json()["results"]
        return [
            *("Out of date" in client.get(page).text for page in pages),
            "out-of-date" in table["Content-Disposition"],
            listed["is_outdated"],
            bool(listed["why_outdated"]),
            "is out of date" in command("analyze", study, "show", analysis.pk)[1],
            command("analyze", study, "results")[0][0]["state"] == "out of date",
        ]

    analysis = finish(described(study, PNI), figures=True)
    client.force_login(analyst := factories.member(study, "analyst"))
    token = {"Authorization": f"Bearer {create_token(actor=analyst, name='Token')}"}
    assert not any(marks())
    edit(study, PNI, "absent")
    assert all(marks())


def test_an_erased_result_is_replaced_by_computing_it_again(study, client):
    analysis = finish(described(study, PNI))
    erase(study)
    with pytest.raises(CommandError, match=f"has been erased.*again {analysis.pk}"):
        command("analyze", study, "show", analysis.pk)
    client.force_login(factories.member(study, "analyst"))
    assert "Compute again" in client.get(address("cohort_result", study, analysis.pk)).text
    client.post(address("compute_again", study, analysis.pk))
    assert len(finish(study.analyses.get()).cases) == 39


def test_results_and_benchmarks_are_removed_from_the_pages(study, benchmark, client):
    analysis = finish(described(study, PNI))
    rank_benchmark(actor=SYSTEM, benchmark=benchmark)
    with pytest.raises(PermissionDenied):
        remove_analysis(actor=factories.member(study, "reviewer"), analysis=analysis)
    with pytest.raises(PermissionDenied):
        remove_benchmark(actor=factories.member(study, "analyst"), benchmark=benchmark)
    client.force_login(factories.member(study, "coordinator"))
    client.post(address("remove_analysis", study, analysis.pk))
    client.post(address("remove_benchmark", study, benchmark.pk))
    assert "nothing to report" in client.get(address("study_report", study)).text
    assert (study.analyses.count(), study.benchmarks.count(), study.runs.count()) == (0, 0, 1)


def test_results_and_benchmarks_are_removed_by_command(study, benchmark):
    analysis, other = described(study, PNI), described(studies.study(), PNI)
    rank_benchmark(actor=SYSTEM, benchmark=benchmark)
    with pytest.raises(CommandError, match="has no result"):
        command("analyze", study, "remove", "--result", analysis.pk, other.pk)
    assert study.analyses.count() == 2
    command("analyze", study, "remove", "--result", analysis.pk)
    command("analyze", study, "remove", "--benchmark", "B")
    assert (command("analyze", study, "results")[0], study.benchmarks.count()) == ([], 0)


def test_a_result_that_is_removed_while_it_is_computed_stores_nothing(study):
    def remove(share):
        remove_analysis(actor=SYSTEM, analysis=analysis)

    cohort = studies.cohort(study)
    analysis = cohort_requests.draw_curves(
        actor=SYSTEM, cohort=cohort, variables=[cohort.named(PNI)], endpoints=[]
    )
    with pytest.raises(Refused, match="removed"):
        finish(analysis, watch=remove)
    assert not study.analyses.exists()
