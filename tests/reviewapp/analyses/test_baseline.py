import pytest

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.outdated import why_outdated
from reviewapp.analyses.work import finish
from tests import factories
from tests.commands import command
from tests.reviewapp.analyses import studies

pytestmark = pytest.mark.django_db

OUTCOMES = """id,os_months,os_event,years,ward,arm
A,10,0,40,east,{a}|b
B,20,1,50,east,{a}|b
C,30,0,,west,{a}|b
D,40,0,60,west,other
E,50,1,70,,other
F,60,0,80,west,other
G,-1,0,90,east,"""
ASKED = ["baseline", "--variables", "years,ward,arm", "--by", "arm"]


@pytest.fixture
def study():
    made = factories.study(cases=0)
    factories.outcomes(made, OUTCOMES)
    return made


def test_table_1_has_medians_shares_missing_counts_differences_and_follow_up(study):
    rows, _ = command("analyze", study, *ASKED)
    months = "Months, median (quartiles)"
    assert [list(row.values()) for row in rows] == [
        ["Cases", "", "7", "3", "3", "1", ""],
        [
            *("years", "Median (quartiles)", "65 (52.5 to 77.5)", "70 (65 to 75)"),
            *("45 (42.5 to 47.5)", "90 (90 to 90)", "2.89"),
        ],
        ["", "Missing", "1", "0", "1", "0", ""],
        ["ward", "east", "3 (50.0%)", "0 (0.0%)", "2 (66.7%)", "1 (100.0%)", "2.00"],
        ["", "west", "3 (50.0%)", "2 (100.0%)", "1 (33.3%)", "0 (0.0%)", ""],
        ["", "Missing", "1", "1", "0", "0", ""],
        ["Follow-up for OS", months, "40 (30 to 60)", "60 (40 to 60)", "30 (10 to 30)", "–", ""],
        ["", "Events", "2 (33.3%)", "1 (33.3%)", "1 (33.3%)", "0", ""],
        ["", "Missing", "1", "0", "0", "1", ""],
    ]


def test_it_is_out_of_date_after_new_outcomes_even_if_only_its_follow_up_rests_on_them():
    study = studies.study()
    command("analyze", study, "baseline", "--variables", "sex", "--by", studies.PNI)
    studies.outcomes(study, deaths=10)
    old = study.analyses.get()
    assert why_outdated(old) == ["Newer outcomes have been imported."]
    renewed = finish(compute_again(actor=SYSTEM, analysis=old))
    assert renewed.table("baseline").records[-1]["Perineural invasion = Present"] == "10 (50.0%)"


def test_the_page_makes_it_for_the_analysed_cases_with_their_flow(study, client):
    client.force_login(factories.member(study, "analyst"))
    address = studies.address("tabulate_baseline", study)
    assert "no variable gone" in client.post(address, {"by": "gone"}, follow=True).text
    result = client.post(
        address, {"by": "column:arm", "endpoint": "OS", "variables": "column:ward"}
    ).url
    analysis = finish(study.analyses.get(), figures=True)
    page = client.get(result).text
    assert "arm = {a}|b" in page
    assert analysis.request.variables == ("column:ward",)
    assert "From imported to analysed cases, for OS" in page
    assert [(row["step"], row["remaining"]) for row in analysis.table("flow").records] == [
        ("All cases", 7),
        ("Outcome set aside on import", 6),
    ]
    assert analysis.table("baseline").records[0]["All cases"] == "6"


def test_by_default_it_starts_with_age_and_has_no_variable_twice_and_none_that_is_empty():
    study = factories.study(cases=0)
    read = {"sex": "male", "perineural_invasion": "absent", "hpv_status": "Not inferred"}
    factories.values(study, {"A": read})
    factories.outcomes(study, "id,OS days,OS,Sex,Age\nA,10,1,male,50\nB,20,0,female,60")
    rows, _ = command("analyze", study, "baseline")
    names = [row["variable"] for row in rows if row["variable"]]
    assert names == ["Cases", "Age", "Sex", "Perineural invasion", "Follow-up for OS"]
