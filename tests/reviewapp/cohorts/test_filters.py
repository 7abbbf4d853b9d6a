"""A saved filter can be changed, means the same after a rename, and is never a dead end."""

import pytest
from django.core.management import CommandError

from extraction.editing.fields import FieldEdit, save_field
from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.filters import Condition, change_filter, store_filter
from reviewapp.errors import Refused
from reviewapp.privacy.erasure import erase_case
from reviewapp.studies.operations import publish_schema
from tests import factories
from tests.commands import command
from tests.reviewapp.analyses import studies
from tests.reviewapp.analyses.studies import address, cohort
from tests.reviewapp.cohorts.test_renames_and_bounds import rename

pytestmark = pytest.mark.django_db
SCHEMA = """
name = "colours"
title = "Colours"

[[fields]]
key = "colour"
label = "Colour"
type = "choice"
definition = "The colour."
options = [{ value = "red" }, { value = "green" }, { value = "blue" }]

[[fields]]
key = "marks"
label = "Marks"
type = "multiple_choice"
definition = "The marks."
options = [{ value = "spots" }, { value = "stripes" }]

[[fields]]
key = "note"
label = "Note"
type = "text"
definition = "A note."
"""
RED = Condition(on="colour", label="Colour", levels=("red",))


@pytest.fixture
def study():
    made = factories.study(cases=0, schema_source=SCHEMA)
    written = {
        "C1": {"colour": "red", "marks": "spots", "note": "Rare words"},
        "C2": {"colour": "green", "marks": "stripes", "note": "None like it"},
        "C3": {"colour": "green", "marks": "stripes", "note": "None like it"},
    }
    factories.values(made, written)
    outcomes = "C1,1,1,red,east,50\nC2,2,0,green,west,60\nC3,3,1,green,west,70"
    factories.outcomes(made, f"id,os_months,os_event,Colour,ward,years\n{outcomes}")
    return made


def saved(study, *conditions):
    return store_filter(actor=SYSTEM, study=study, conditions=conditions, name="Mine")


def admitted(filter_):
    ids = factories.ids(filter_.study)
    return [ids[case] for case in cohort(filter_.study, filter_).cases]


def drop_red(study):
    version = study.schema_version
    edit = FieldEdit.of(version.schema.by_key["colour"])
    edit = FieldEdit(**vars(edit) | {"options": edit.options[1:]})
    source = save_field(version.source, "colour", edit).source
    publish_schema(actor=SYSTEM, study=study, source=source)


@pytest.mark.parametrize(
    "condition",
    [
        RED,
        Condition(on="colour", label="Colour", contains="red"),
        Condition(on="marks_spots", label="Marks: spots", levels=("Yes",)),
        Condition(on="note", label="Note", contains="rare"),
    ],
    ids=str,
)
@pytest.mark.parametrize("is_of_release_0_1_0", [False, True])
def test_a_filter_follows_renamed_fields_and_options(study, condition, is_of_release_0_1_0):
    filter_ = saved(study, condition)
    if is_of_release_0_1_0:
        filter_.schema_version = None
    rename(study, "colour", to="hue", options={"red": "crimson"})
    rename(study, "marks", to="pattern", options={"spots": "dots"})
    rename(study, "note", to="remark")
    assert admitted(filter_) == ["C1"]


def test_a_filter_keeps_its_cases_when_another_option_takes_its_name(study):
    filter_ = saved(study, RED)
    rename(study, "colour", options={"red": "crimson"})
    rename(study, "colour", options={"green": "red"})
    assert admitted(filter_) == ["C1"]


def test_a_filter_on_the_outcomes_follows_a_respelling_and_never_empties_silently(study):
    filter_ = saved(study, Condition(on="column:ward", label="ward", levels=("east",)))
    factories.outcomes(study, "id,os_months,os_event,ward\nC1,1,1,East")
    assert admitted(filter_) == ["C1"]
    factories.outcomes(study, "id,os_months,os_event,ward\nC1,1,1,E")
    with pytest.raises(Refused, match="no longer has the level “east”"):
        admitted(filter_)


def test_a_filter_that_cannot_be_applied_is_mended_on_the_cohorts_page(study, client):
    filter_ = saved(study, RED, Condition(on="column:years", label="years", high=65))
    drop_red(study)
    with pytest.raises(CommandError, match="no longer has the level “red”"):
        command("export", study, "cohort", "--filter", "Mine")
    assert "“red”" in command("filters", study, "list")[0][0]["problem"]

    client.force_login(factories.member(study, "analyst"))
    page = client.get(address("survival", study, filter=filter_.pk), follow=True)
    assert "This filter cannot be applied" in page.text
    assert 'value="65.0"' in page.text
    mended = {"colour-levels": "green", "column:years-high": 65, "change": filter_.pk}
    client.post(address("cohort", study, filter=filter_.pk), mended)
    assert admitted(study.filters.get(name="Mine")) == ["C2"]
    assert "1 of 3 cases" in client.get(address("cohort", study, filter=filter_.pk)).text
    stale = client.post(address("cohort", study, filter=filter_.pk), mended)
    assert "Someone has changed" in stale.text


def test_a_changed_filter_leaves_its_results_as_they_were(study):
    filter_ = saved(study, RED)
    analysis = studies.described(study, "ward", filter_=filter_)
    for levels in [("green",), ("green", "red")]:
        conditions = [RED.model_copy(update={"levels": levels})]
        filter_ = change_filter(actor=SYSTEM, filter_=filter_, conditions=conditions)
    assert len(factories.analyses.finish(analysis).cases) == 1
    rows, _ = command("analyze", study, "again", analysis.pk)
    assert rows[0]["n"] == "3"


def test_filters_are_saved_changed_and_deleted_by_command(study):
    def save(*conditions):
        (row,), _ = command("filters", study, "save", "Mine", *conditions)
        return row["conditions"], row["cases"]

    assert save("--where", "ward=West", "--where", "years=..65") == (
        "ward: west; years: up to 65",
        "1",
    )
    assert save("--mentions", "note=like") == ("Note mentions “like”", "2")
    for wrong, message in [("ward=north", "east, west"), ("years=old", "one range")]:
        with pytest.raises(CommandError, match=message):
            save("--where", wrong)
    assert command("filters", study, "delete", "Mine")[0] == []


def test_erasure_finds_a_patients_words_in_a_filter_on_a_renamed_field(study):
    rename(study, "note", to="remark")
    saved(study, Condition(on="remark", label="Note", contains="rare"))
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C1"))
    assert not study.filters.exists()
