import pytest
from django.core.exceptions import PermissionDenied

from extraction.values import Span
from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import Stale, history_of, undo_edit
from reviewapp.datasets.values import read_dataset
from reviewapp.errors import Refused
from tests import factories, references
from tests.datasets import edit, line, value

pytestmark = pytest.mark.django_db
SIZE, CONDITIONS, SCORE = "primary_tumor_size", "prior_conditions", "charlson_score"
FOUR = "COPD; diabetes; heart failure; dementia"


@pytest.fixture
def study():
    made = factories.study(cases=2)
    factories.run(made)
    return made


def undo(study, key):
    undo_edit(actor=SYSTEM, case=study.cases.get(identifier="C1"), key=key, stamp=None)


def test_edits_outlive_new_runs_and_are_undone_one_by_one(study):
    edit(study, SIZE, "30")
    pinned = Dataset.current(study).pinned
    edit(study, SIZE, "Not inferred")
    adopt(actor=SYSTEM, source=factories.values(study, {"C1": {SIZE: "50"}}))
    assert value(study, SIZE) == ("Not inferred", "edited")
    undo(study, SIZE)
    assert value(study, SIZE) == ("30", "edited")
    undo(study, SIZE)
    assert value(study, SIZE) == ("50", "raw")
    with pytest.raises(Refused, match="no edit to undo"):
        undo(study, SIZE)
    case = study.cases.get(identifier="C1")
    assert len(history_of(Dataset.current(study), case)[SIZE]) == 4
    assert read_dataset(Dataset.from_pinned(study, pinned))[SIZE][case.pk].content.text == "30"


def test_a_stale_page_is_refused_and_a_replayed_request_is_not(study):
    seen = line(study, SIZE).stamp
    first = edit(study, SIZE, "30", stamp=seen)
    assert edit(study, SIZE, "30", stamp=seen) == first
    with pytest.raises(Stale, match="now “30 mm”"):
        edit(study, SIZE, "35", stamp=seen)


def test_an_edit_needs_a_readable_value_a_reason_and_a_passage_of_its_own_case(study):
    other = study.cases.get(identifier="C2").reports.first()
    for wrong, words in [
        ({"answer": "large"}, "cannot be read"),
        ({"answer": "3", "reason": " "}, "reason"),
        ({"answer": "3", "evidence": Span(other.pk, 0, 4)}, "not in this case"),
    ]:
        with pytest.raises(Refused, match=words):
            edit(study, SIZE, **wrong)
    assert not study.edits.exists()


def test_invariant_4_a_reviewer_edits_unless_on_an_open_panel_and_an_analyst_never(study):
    reviewer = factories.member(study, "reviewer")
    assert edit(study, SIZE, "30", actor=reviewer).author == reviewer
    factories.open_round(study.runs.get(), [reviewer, factories.member(study, "reviewer")])
    for person in (reviewer, factories.member(study, "analyst")):
        with pytest.raises(PermissionDenied):
            edit(study, SIZE, "31", actor=person)


def test_charlson_follows_the_conditions_up_down_and_back(study):
    assert value(study, SCORE) == ("1", "corrected")
    edit(study, CONDITIONS, FOUR)
    assert (value(study, SCORE), value(study, SCORE, "C2")[0]) == (("4", "corrected"), "1")
    assert "dementia" in line(study, SCORE).reason.casefold()
    edit(study, CONDITIONS, "none")
    assert value(study, SCORE)[0] == "0"
    undo(study, CONDITIONS)
    undo(study, CONDITIONS)
    assert value(study, SCORE) == ("1", "corrected")


def test_a_result_that_people_gave_is_flagged_and_not_changed(study):
    edit(study, SCORE, "2")
    edit(study, CONDITIONS, FOUR)
    assert value(study, SCORE) == ("2", "edited")
    assert ["other values give 4" in flag.message for flag in line(study, SCORE).flags] == [True]


def test_rules_follow_a_registry_and_another_run(study):
    given = {("C1", "anatomic_site"): "oropharynx", ("C1", "p16_status"): "positive"}
    adopt(actor=SYSTEM, source=references.reference(study, given))
    assert value(study, "hpv_status") == ("positive", "corrected")
    adopt(actor=SYSTEM, source=factories.values(study, {"C1": {"ecog_status": "3"}}))
    assert value(study, "karnofsky_status") == ("40", "corrected")
    edit(study, "anatomic_site", "larynx")
    assert value(study, "hpv_status") == ("Not inferred", "raw")


def test_another_tool_s_score_gives_way_to_edited_conditions():
    study = factories.study(cases=1)
    factories.values(study, {"C1": {CONDITIONS: FOUR, SCORE: "2 [COPD 1, diabetes 1]"}})
    assert value(study, SCORE) == ("2", "raw")
    edit(study, CONDITIONS, FOUR)
    assert value(study, SCORE) == ("4", "corrected")
