"""The study report follows the study, offers every model, and says what was really done."""

import html
import re

import pytest

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.outdated import as_result
from reviewapp.analyses.report import results_to_report, write_report
from reviewapp.analyses.report_runs import grouped
from reviewapp.analyses.rounds.operations import analyze_round
from reviewapp.analyses.stability.operations import find_consensus
from reviewapp.analyses.work import finish
from reviewapp.cohorts.endpoints import endpoints_in_words
from reviewapp.datasets.adopting import adopt
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.operations import freeze_reference
from reviewapp.studies.operations import publish_schema
from tests import factories, references
from tests.commands import command
from tests.datasets import edit
from tests.reviewapp.analyses import studies
from tests.reviewapp.analyses.studies import PNI, address
from tests.reviewapp.datasets.test_certificates import certify
from tests.reviewapp.datasets.test_freezing import SCHEMA, freeze

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("without_figures")]
MODEL = ["survival", "--base", "years", "--added", PNI]


@pytest.fixture
def study():
    return studies.study()


def words(page):
    return " ".join(
        html.unescape(re.sub(r"<style.*?</style>|<[^>]*>", " ", page, flags=re.S)).split()
    )


def counts(report):
    """The cases and deaths in its table of the two models."""
    return re.search(r"The two models.*? OS (\d+) (?:of )?(\d+)", report).groups()


def downloaded(client, study):
    page = client.get(address("study_report", study)).text
    ticked = re.findall(r'name="analysis" value="(\d+)" checked', page)
    reply = client.post(address("study_report", study), {"analysis": ticked})
    return words(reply.getvalue().decode())


def test_an_old_survival_result_and_the_report_follow_a_new_run_and_new_outcomes_on_the_pages(
    study, client
):
    client.force_login(factories.member(study, "analyst"))
    form = {"endpoints": "OS", "base": "column:years", "added": PNI, "seed": 0, "do": "survival"}
    old = client.post(address("survival", study), form).url
    factories.work()
    assert "p < 0.001" in words(client.get(old).text)

    later = factories.values(study, studies.values(4), name="Second")
    page = words(client.get(old).text)
    assert "Out of date" not in page
    assert "the run “First”. Newer runs that are not in it: “Second”." in page
    adopt(actor=SYSTEM, source=later)
    assert "Out of date. The run “Second” has been adopted." in words(client.get(old).text)
    button = address("compute_again", study, study.analyses.get().pk)
    new = client.post(button, follow=True).request["PATH_INFO"]
    factories.work()
    page = words(client.get(new).text)
    assert not re.search("Out of date|p < 0.001", page)
    assert "the run “Second”" in page
    assert "30" in counts(downloaded(client, study))

    studies.outcomes(study, deaths=35)
    report = downloaded(client, study)
    assert "Newer outcomes have been imported." in report
    assert report.count("Out of date Table") == len(re.findall(r"Table \d", report)) > 0
    client.post(address("study_report", study), {"do": "again"})
    factories.work()
    report = downloaded(client, study)
    assert ("35" in counts(report), "ut of date" in report) == (True, False)


def test_an_old_survival_result_and_the_report_follow_a_new_run_and_new_outcomes_by_command(
    study, tmp_path
):
    (first,), _ = command("analyze", study, *MODEL)
    number = study.analyses.get().pk
    factories.values(study, studies.values(4), name="Second")
    assert "Newer runs that are not in it: “Second”." in command("analyze", study, *MODEL)[1]
    command("adopt", study, "--run", "Second")
    (shown,), said = command("analyze", study, "show", number)
    assert (shown, "is out of date. The run “Second” has been adopted." in said) == (first, True)
    (second,), said = command("analyze", study, "again", number)
    assert float(first["lrt_p"]) < 0.001 < float(second["lrt_p"])
    assert "out of date" not in said

    studies.outcomes(study, deaths=35)
    file = tmp_path / "study-report.html"
    (row,), _ = command("analyze", study, "report", "--out", tmp_path, "--result", number)
    assert (row["state"], "Out of date" in file.read_text("utf-8")) == ("out of date", True)
    command("analyze", study, "show", number, "--out", tmp_path)
    assert (tmp_path / "survival-out-of-date.csv").exists()
    (row,), said = command("analyze", study, "report", "--out", tmp_path)
    report = words(file.read_text("utf-8"))
    assert (row["state"], "35" in counts(report), "ut of date" in report) == (
        "current",
        True,
        False,
    )


def test_every_model_is_offered_even_with_the_same_title(study):
    models = [studies.model(study), studies.model(study, "ward"), studies.model(study, penalizer=1)]
    assert len({model.title for model in models}) == 1
    offered = results_to_report(actor=SYSTEM, study=study)
    assert [result.analysis for result in offered] == models
    assert len({result.details for result in offered}) == 3


def test_invariant_13_no_report_holds_an_unfinished_result_unmarked():
    study = factories.study(cases=2)
    factories.run(study, finish=False)
    references.adopted(study, {("C1", "sex"): "male"})
    analysis = finish(studies.described(study, "sex"), figures=True)
    report = words(write_report(actor=SYSTEM, study=study, analyses=[analysis]))
    assert "has read only 0 of its 2 cases" in report
    assert "Unfinished Table 1" in report


@pytest.mark.slow
def test_invariant_13_the_report_says_what_the_dataset_is_now_and_which_certificates_hold(client):
    def result_of(round_):
        return finish(analyze_round(actor=SYSTEM, round_=round_), figures=True)

    def written(*analyses):
        return words(write_report(actor=SYSTEM, study=study, analyses=analyses)).split(" Methods ")

    study = factories.study(cases=4, schema_source=SCHEMA)
    given = {f"C{number}": {"grade": "low", "size": "4"} for number in range(1, 5)}
    run = factories.values(study, given, name="First")
    first = certify(run, name="One")
    stored = result_of(first)
    opening, rest = written(stored)
    assert "8 values of 2 fields in 4 cases" in opening
    assert "Edited Reviewed Registry By a rule Extracted Values 0 0 0 0 8" in opening
    assert "No version has been frozen." in opening
    assert (opening.count("Certified at least 60%"), rest.count("Holds")) == (2, 2)

    freeze_reference(actor=SYSTEM, round_=first)
    edit(study, "grade", "high")
    version = freeze(study)
    opening, _ = written(stored)
    edited, reviewed, *_, raw = map(int, re.search(r"Values ([\d ]+)", opening)[1].split())
    assert (edited, reviewed >= 5, reviewed + raw) == (1, True, 7)
    assert re.search(f"It is version 1, .*{version.digest}", opening)

    second = certify(run, "grade", name="Two")
    assert "The certificates have changed since version 1" in written(stored)[0]
    adopt(actor=SYSTEM, source=factories.values(study, {case: {"size": "5"} for case in given}))
    source = SCHEMA.replace('key = "grade"', 'key = "level"\nid = "grade"')
    publish_schema(actor=SYSTEM, study=study, source=source.replace('"Grade"', '"Level"'))
    opening, rest = written(stored, result_of(second))
    assert "worked on since version 1" in opening
    assert re.search("Level Certified at least .* Two Size The round judged .* Outdated", opening)
    assert "Does not hold The dataset goes by “Two” for this field. It is now called Level." in rest
    assert "Does not hold The round judged the run “First”, which is not the one adopted" in rest
    assert rest.count("Holds") == rest.count("Holds It is now called Level.") == 1
    client.force_login(factories.member(study, "analyst"))
    pages = [client.get(address("results", study, one.pk)).text for one in (first, second)]
    assert [page.count("Does not hold now") for page in pages] == [2, 0]

    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C1"))
    opening, _ = written(result_of(second))
    assert "6 values of 2 fields in 3 cases" in opening
    assert "Version 1 of the dataset was withdrawn" in opening


def test_methods_name_the_references_and_intervals_of_that_very_analysis(study):
    used = references.adopted(study, {("C1", PNI): "present"})
    unused = [
        references.reference(study, {("C1", PNI): "absent"}),
        references.adopted(study, {("C1", "sex"): "male"}, name="Other"),
    ]
    analysis = finish(studies.model(study, as_published=True), figures=True)
    report = words(write_report(actor=SYSTEM, study=study, analyses=[analysis]))
    assert [one.digest in report for one in (used, *unused)] == [True, False, False]
    assert "percentile of the resampled models" in report
    assert re.search(f"from the reference “{used}” and the run “.+?”, in that order of", report)
    assert "location-shifted" not in report
    assert "OS was the time in “os_months”, in months" in report
    assert "“1” means dead (30 rows)" in report
    studies.outcomes(study, deaths=35)
    assert "(30 rows)" in " ".join(as_result(analysis).methods)


def test_what_runs_have_in_common_is_said_once():
    study = factories.study(cases=2)
    one, both = {"C1": {"sex": "male"}}, {"C1": {"sex": "male"}, "C2": {"sex": "male"}}
    runs = [factories.values(study, given) for given in (one, both, {"C1": {PNI: "absent"}})]
    alike, other = grouped(runs)
    assert ("Schema" in alike.shared, "Cases" in alike.headings, other.headings) == (True, True, [])
    assert [(run, facts[-1][0]) for run, facts in alike.rows] == [(runs[0], "1"), (runs[1], "2")]


def test_methods_count_every_run_of_a_grid_and_give_the_seed_once():
    study = factories.study(cases=2)
    given = {"C1": {PNI: "present"}, "C2": {PNI: "absent"}}
    runs = [factories.values(study, given, name=f"Tool, try {n}") for n in range(3)]
    runs += [factories.run(study, name=f"Rules {n}", fields=[PNI]) for n in range(3)]
    analysis = finish(find_consensus(actor=SYSTEM, runs=runs), figures=True)
    report = words(write_report(actor=SYSTEM, study=study, analyses=[analysis, analysis]))
    assert "6 runs of the same fields" in report
    assert "The other 2 runs repeated these" in report
    assert "They came from “Tool, try 0”, “Tool, try 1”, " in report
    assert report.count("seed was 0") == 1


def test_endpoints_are_described_from_the_files_that_gave_them():
    def said(*endpoints):
        return " ".join(endpoints_in_words(study.outcome_tables.first(), endpoints))

    study = factories.study(cases=0)
    events = {
        "death": {"date": "died", "status": "status", "yes": ["0"]},
        "distant": {"date": "spread"},
    }
    factories.outcomes(
        study,
        "id,RT start,seen,died,status,spread\n"
        "C1,2015-01-01,2016-01-01,2016-01-01,0,\nC2,2015-01-01,2017-01-01,,1,2016-05-01",
        **{"origin": "RT start", "last_seen": "seen", "events": events, "times": {}},
    )
    assert "OS ran from “RT start” to death (“died”)." in said("OS")
    assert "censored at its last follow-up (“seen”)" in said("OS")
    assert "“0” means dead" in said("OS")
    assert "unless death came first as a competing event" in said("DistFS")
    factories.outcomes(study, "id,os_months,os_event\nC1,3,1")
    assert re.search("“os_months”.*a later file lacked.*“RT start”", said("OS"))
    assert "os_months" not in said("DistFS")
    factories.outcomes(study, "id,os_months,os_event\nC1,4,1\nC2,5,0")
    assert "RT start" not in said("OS")
