import pytest
from django.core.management import CommandError

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.outdated import why_outdated
from reviewapp.audit.models import Event
from reviewapp.privacy.erasure import erase_case
from tests import factories
from tests.commands import command
from tests.datasets import edit
from tests.reviewapp.analyses import studies
from tests.reviewapp.analyses.studies import address
from tests.reviewapp.cohorts.test_renames_and_bounds import rename

pytestmark = pytest.mark.django_db
NODES = "positive_lymph_nodes"
OUTCOMES = "id,os_months,os_event,examined,ward\n"


@pytest.fixture
def study():
    study = factories.study(cases=0)
    values = [("3", "larynx", "40"), ("0", "hypopharynx", ">40"), ("6", "oropharynx", "<40")]
    values.append(("Not inferred", "skin", "41"))
    keys = (NODES, "anatomic_site", "pack_years")
    factories.values(
        study, {f"C{at}": dict(zip(keys, own, strict=True)) for at, own in enumerate(values, 1)}
    )
    factories.outcomes(
        study, OUTCOMES + "C1,5,1,30,east\nC2,6,1,0,east\nC3,7,0,12,west\nC4,8,1,9,annex"
    )
    return study


def make(study, *arguments):
    return command("variables", study, *arguments)[0]


def cells(study, name):
    rows, _ = command("export", study, "cohort")
    return [row[f"{name} (made)"] for row in rows]


def test_a_ratio_takes_the_numbers_behind_levels_and_can_itself_be_cut(study):
    make(study, "ratio", "Node ratio", "--of", NODES, "--over", "examined")
    listed = make(study, "cut", "High ratio", "--of", "node ratio", "--at", "0.1")
    assert cells(study, "Node ratio") == ["0.1", "In no group", "0.5", "Not inferred"]
    assert cells(study, "High ratio") == ["Up to 0.1", "In no group", "Over 0.1", "Not inferred"]
    assert [(row["recipe"], row["cases"]) for row in listed] == [
        ("Positive lymph nodes divided by examined", "2"),
        ("Node ratio, cut at 0.1", "2"),
    ]
    with pytest.raises(CommandError, match="High ratio is made from Node ratio"):
        make(study, "delete", "Node ratio")
    with pytest.raises(CommandError, match="only from older variables"):
        make(study, "cut", "Node ratio", "--of", "Node ratio", "--at", "1")
    assert cells(study, "Node ratio")[0] == "0.1"


def test_a_bound_goes_on_its_own_side_of_a_cut(study):
    make(study, "cut", "Heavy", "--of", "pack_years", "--at", "40")
    assert cells(study, "Heavy") == ["Up to 40", "Over 40", "Up to 40", "Over 40"]


@pytest.mark.slow
def test_variables_and_filters_on_them_follow_renamed_fields_and_options(study):
    make(study, "regroup", "Subsite", "--of", "site", "--group", "Low=larynx,Hypopharynx")
    make(study, "cut", "Heavy", "--of", "pack_years", "--at", "40")
    command("filters", study, "save", "Low", "--where", "Subsite=low")
    before = cells(study, "Subsite"), cells(study, "Heavy")
    assert before[0] == ["Low", "Low", "Oropharynx", "Skin"]
    assert studies.cohort(study).named("Subsite").model_levels[0] == "Oropharynx"
    rename(study, "anatomic_site", to="place", options={"larynx": "voice_box"})
    rename(study, "pack_years", to="packs")
    assert (cells(study, "Subsite"), cells(study, "Heavy")) == before
    assert command("filters", study, "list")[0][0]["cases"] == "2"


def test_a_corrected_file_keeps_the_groups_or_says_what_is_gone(study):
    make(study, "regroup", "Wing", "--of", "ward", "--group", "Old=east,annex")
    lines = "C1,5,1,3,EAST\nC2,6,1,3,north\nC3,7,0,3,EAST\nC4,8,1,3,west"
    factories.outcomes(study, OUTCOMES + lines)
    assert cells(study, "Wing") == ["Old", "north", "Old", "west"]
    factories.outcomes(study, "id,os_months,os_event\nC1,5,1", replace=True)
    assert "no longer has a variable" in make(study, "list")[0]["problem"]


def test_erasure_takes_a_level_that_only_that_patient_had_out_of_every_recipe(study):
    make(study, "regroup", "Wing", "--of", "ward", "--group", "annex=east", "--reference", "annex")
    make(study, "regroup", "Wing", "--of", "ward", "--group", "Old=east,annex")
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C4"))
    assert "annex" not in str(list(study.made_variables.values()))
    assert cells(study, "Wing") == ["Old", "Old", "west"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["cut", "X", "--of", "ward", "--at", "1"], "ward is not a number"),
        (["cut", "X", "--of", "examined", "--at", "1,nan"], "numbers to cut at"),
        (["cut", "Ward", "--of", "examined", "--at", "1"], "already has a variable ward"),
        (["regroup", "X", "--of", "examined"], "no levels to regroup"),
        (["regroup", "X", "--of", "ward", "--group", "A=south"], "no level “south”"),
        (["regroup", "X", "--of", "ward", "--group", "A=east,west,annex"], "leaves one group"),
        (["regroup", "X", "--of", "ward", "--group", "No value=east"], "cannot be called"),
    ],
)
def test_a_recipe_that_makes_no_sense_is_refused(study, arguments, words):
    with pytest.raises(CommandError, match=words):
        make(study, *arguments)
    assert not study.made_variables.exists()


@pytest.mark.slow
def test_every_analysis_takes_one_and_goes_out_of_date_with_it_or_its_source():
    study = studies.study()
    make(study, "regroup", "Nerves", "--of", studies.PNI, "--group", "Invaded=Present")
    make(study, "cut", "Older", "--of", "years", "--at", "60")
    for kind in ("cohort", "curves", "univariate", "baseline"):
        rows, _ = command("analyze", study, kind, "--variables", "Nerves")
        assert "Invaded" in str(rows), kind
    rows, _ = command("analyze", study, "cox", "--variables", "Nerves", "--strata", "Older")
    assert rows[0]["term"] == "Nerves: Invaded vs Absent"
    model = study.analyses.first()
    assert "Older was years, cut at 60." in model.methods
    assert model.runs == [study.runs.get().pk]
    command("analyze", study, "survival", "--base", "Older", "--added", "Nerves")
    assert study.analyses.first().table("refits").rows

    make(study, "cut", "Older", "--of", "years", "--at", "50,70")
    assert why_outdated(model) == ["The variable “Older” has been changed."]
    curves = study.analyses.get(kind="curves")
    assert not why_outdated(curves)
    again, _ = command("analyze", study, "again", model.pk)
    assert again[0]["hr"] != rows[0]["hr"]
    edit(study, studies.PNI, "absent")
    assert why_outdated(curves) == ["Values of Perineural invasion have been edited."]


def test_the_page_makes_changes_and_deletes_one(client, study):
    client.force_login(factories.member(study, "coordinator"))
    page = address("made_variables", study, of="column:examined")
    form = {"do": "cut", "cut-name": "<Yield>", "cut-points": "ten"}
    assert "numbers to cut at" in client.post(page, form).text
    listed = client.post(page, form | {"cut-points": "10"}, follow=True).text
    assert "&lt;Yield&gt;" in listed
    assert "Up to 10: 2; Over 10: 2" in listed

    change = address("made_variables", study, change=study.made_variables.get().pk)
    assert 'value="10"' in client.get(change).text
    client.post(change, form | {"cut-name": "Yield", "cut-points": "20"})
    assert "meanwhile" in client.post(change, form | {"cut-points": "5"}).text
    assert cells(study, "Yield") == ["Over 20", "Up to 20", "Up to 20", "Up to 20"]
    client.post(address("delete_variable", study, study.made_variables.get(is_current=True).pk))
    assert make(study, "list") == []
    assert Event.objects.filter(action__startswith="variable.").count() == 3
