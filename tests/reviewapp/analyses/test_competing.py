import pytest

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses import cohort_requests
from reviewapp.analyses.work import finish
from reviewapp.cohorts.exporting import cohort_table
from reviewapp.errors import Refused
from reviewapp.exports.outcomes import outcome_columns
from reviewapp.privacy.erasure import erase_case
from tests import factories
from tests.commands import command
from tests.reviewapp.analyses import studies

pytestmark = pytest.mark.django_db

DATES = """id,ward,Diagnosis date,Last follow-up,Death date,Local date,Distant date,Cause of death
A,east,2010-01-01,2010-03-01,2010-03-01,,,Stroke
B,east,2010-01-01,2010-06-01,2010-06-01,,2010-06-01,Cancer
C,east,2010-01-01,2016-01-01,,2010-09-01,,
D,east,2010-01-01,2010-12-01,2010-12-01,,,Cancer
E,west,2010-01-01,2016-01-01,,,,"""
TIMES = """id,ward,OS days,OS,DistFS days,DistFS
A,east,59,1,59,0
B,east,151,1,151,1
C,east,2191,0,2191,0
D,east,334,1,334,0
E,west,2191,0,2191,0"""


def made(outcomes=DATES):
    study = factories.study(cases=0)
    factories.outcomes(study, outcomes)
    return study


def curves(study, *endpoints, **options):
    of = studies.cohort(study)
    asked = {"cohort": of, "variables": [of.named("ward")], "endpoints": endpoints}
    return finish(cohort_requests.draw_curves(actor=SYSTEM, **asked), **options)


@pytest.mark.parametrize("outcomes", [DATES, TIMES])
def test_where_death_competes_curves_give_incidence(outcomes):
    rows, _ = command("analyze", made(outcomes), "curves", "--variables", "ward")
    east = {row["endpoint"]: row for row in rows if row["level"] == "east"}
    # One of four. Taking the first death as censoring would make it a third.
    assert (east["DistFS"]["incidence_60"], east["DistFS"]["at_60"]) == ("0.25", "")
    assert (east["DistFS"]["test"], east["OS"]["test"]) == ("Gray's test", "Log-rank")
    assert float(east["OS"]["at_60"]) == pytest.approx(0.25)


def test_outcomes_of_the_first_release_show_their_competing_deaths_too():
    study = made()
    for row in study.outcome_tables.get().rows.all():
        row.endpoints = {name: time[:3] for name, time in row.endpoints.items()}
        row.save()
    cohort = studies.cohort(study)
    assert list(filter(cohort.is_cause_specific, cohort.sources.endpoints)) == ["DistFS"]
    assert list(cohort.first_events("DistFS")["competing"]) == [True, False, False, True, False]


def test_the_first_event_and_the_cause_of_death_are_kept_exported_and_erased(monkeypatch):
    monkeypatch.setattr("reviewapp.analyses.curves.first_events.FEWEST_TO_NAME", 2)
    study = made()
    factories.outcomes(study, "id,PFI days,PFI\nA,30,1")
    table = cohort_table(studies.cohort(study))
    columns = dict(zip(table.columns, zip(*table.rows, strict=True), strict=True))
    assert columns["DFS_ended_by"] == ("death", "distant", "local", "death", None)
    assert columns["DistFS_ended_by"] == ("death", "distant", None, "death", None)
    assert columns["Cause of death"] == ("Stroke", "Cancer", None, "Cancer", None)
    wide = {column.name: column for column in outcome_columns(studies.cohort(study).sources)}
    assert sorted(wide["DistFS_ended_by"].cells.values()) == ["death", "death", "distant"]
    assert list(studies.cohort(study).columns) == ["column:ward"]

    def first_events():
        rows = curves(study, "DFS").table("first-events").records
        return {row["ended_by"]: round(row["incidence_24"], 2) for row in rows}

    failures = ["Distant failure", "Local or locoregional failure"]
    assert first_events() == dict.fromkeys(
        ["Death: Cancer", "Death: a rarer cause", *failures], 0.2
    )
    earlier = curves(study, "DFS")
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="A"))
    assert not earlier.tables.exists()
    assert "Stroke" not in str(list(study.outcome_tables.values_list("rows__covariates")))


def test_the_cause_of_death_can_be_named_later_and_must_exist():
    renamed = DATES.replace("Cause of death", "Why")
    study = made(renamed)
    assert "column:Why" in studies.cohort(study).columns
    factories.outcomes(study, renamed, cause_of_death="why")
    assert "column:Why" not in studies.cohort(study).columns
    with pytest.raises(Refused, match="no column Reason"):
        factories.outcomes(study, renamed, cause_of_death="Reason")


def test_a_cox_model_says_that_its_ratios_are_cause_specific():
    study = studies.study()
    rows = studies.cohort(study).first_events("OS")
    ids = factories.ids(study)
    lines = [f"{ids[case]},{months},{case % 2}" for case, months in rows["months"].items()]
    factories.outcomes(study, "\n".join(["id,PFI months,PFI", *lines]))
    rows, _ = command("analyze", study, "cox", "--endpoint", "PFI", "--variables", "years")
    assert {row["hazard"] for row in rows} == {"cause-specific"}
    assert "(cause-specific)" in study.analyses.get().table("hazard-ratios").title


def test_only_ratios_with_which_death_competes_are_labelled_cause_specific():
    arguments = ["analyze", made(TIMES), "univariate", "--variables", "ward"]
    rows, said = command(*arguments)
    assert {row["endpoint"]: row["hazard"] for row in rows} == {
        "OS": "",
        "DistFS": "cause-specific",
    }
    assert "Death competes with the event of DistFS" in said
    assert "cause-specific" not in str(command(*arguments, "--endpoint", "OS"))


def test_where_death_competes_a_reason_stands_in_place_of_a_models_risks():
    rows = ["id,years,size,OS months,OS,DistFS months,DistFS"]
    for case in range(60):
        months = 1 + case * 7 % 40
        ends = f"{months},{int(case % 3 == 0)},{months},{int(case % 3 == 1)}"
        rows.append(f"{case},{40 + case * 11 % 37},{case * 5 % 13},{ends}")
    study = made("\n".join(rows))
    asked = ["analyze", study, "survival", "--base", "years", "--added", "size"]
    (overall, distant), said = command(*asked)
    assert overall["ibs_full_corrected"]
    assert {distant[name] for name in ("ibs_full", "ibs_full_corrected", "delta_ibs")} == {""}
    assert "DistFS: Some patients died first" in said
    assert "C is cause-specific" in distant["reading"]
    assert "cause-specific" not in overall["reading"]
    calibrated = study.analyses.get().table("calibration").records
    assert {row["endpoint"] for row in calibrated} == {"OS"}
    (published,), _ = command(*asked, "--endpoint", "DistFS", "--as-published")
    assert published["ibs_full_corrected"]
