import pytest

from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.sources import Sources
from reviewapp.datasets.adopting import adopt, if_adopted, newer_runs, undo_adoption
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.differences import differences
from reviewapp.errors import Refused
from reviewapp.runs.operations import add_new_cases, cancel_run
from tests import factories, references
from tests.datasets import edit, line, value

pytestmark = pytest.mark.django_db
SIZE = "primary_tumor_size"


@pytest.fixture
def study():
    made = factories.study(cases=2)
    factories.run(made)
    return made


@pytest.mark.slow
def test_an_edit_outranks_a_panel_which_outranks_a_registry_which_outranks_the_run(study):
    assert value(study, SIZE) == ("25", "raw")
    round_ = factories.open_round(study.runs.get())
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer)
    adopt(actor=SYSTEM, source=references.reference(study, {("C1", SIZE): "30"}))
    assert value(study, SIZE) == ("30", "registry")
    references.frozen(factories.close(round_))
    adopt(actor=SYSTEM, source=references.reference(study, {("C1", SIZE): "31"}))
    assert value(study, SIZE) == ("25", "reviewed")
    edit(study, SIZE, ">4 cm")
    assert value(study, SIZE) == (">40", "edited")


def test_a_later_round_outranks_an_earlier_one_that_is_frozen_after_it(study):
    def judged(run):
        round_ = factories.open_round(run)
        factories.review_all(round_)
        return factories.close(round_)

    earlier = judged(factories.values(study, {"C1": {SIZE: "25"}, "C2": {SIZE: "26"}}))
    references.frozen(judged(factories.values(study, {"C1": {SIZE: "52"}})))
    references.frozen(earlier)
    assert value(study, SIZE) == ("52", "reviewed")
    assert value(study, SIZE, "C2") == ("26", "reviewed")


def test_invariant_11_a_registry_or_another_run_changes_nothing_until_it_is_adopted(study):
    before = Sources.current(study).pinned
    registry = references.reference(study, {("C1", SIZE): "30", ("Foreign", SIZE): "9"})
    run = factories.values(study, {"C1": {SIZE: "50"}, "Other": {SIZE: "8"}})
    assert Sources.current(study).pinned == before
    assert [case.identifier for case in Sources.current(study).cases] == ["C1", "C2"]
    assert list(newer_runs(Dataset.current(study))) == [run]

    changes = differences(Dataset.current(study), if_adopted(registry))
    sizes = [change for change in changes if change.field.key == SIZE]
    assert [(c.before and c.before.content.text, c.after.content.text) for c in sizes] == [
        ("25", "30"),
        (None, "9"),
    ]
    adoption = adopt(actor=SYSTEM, source=registry)
    assert Sources.current(study).cases.count() == 3
    undo_adoption(actor=SYSTEM, adoption=adoption)
    assert Sources.current(study).pinned == before
    with pytest.raises(Refused, match="already"):
        undo_adoption(actor=SYSTEM, adoption=adoption)


def test_a_corrected_registry_replaces_its_earlier_version_only_once_adopted(study):
    adopt(
        actor=SYSTEM, source=references.reference(study, {("C1", SIZE): "30", ("C2", SIZE): "31"})
    )
    corrected = references.reference(study, {("C1", SIZE): "32"})
    assert value(study, SIZE) == ("30", "registry")
    adopt(actor=SYSTEM, source=corrected)
    assert [value(study, SIZE, case) for case in ("C1", "C2")] == [
        ("32", "registry"),
        ("25", "raw"),
    ]


def test_one_field_of_a_run_leaves_the_other_fields_and_cases_as_they_were(study):
    run = factories.values(study, {"C1": {SIZE: "50", "sex": "male"}})
    adopt(actor=SYSTEM, source=run, fields=[SIZE])
    assert [value(study, SIZE, case)[0] for case in ("C1", "C2")] == ["50", "25"]
    assert value(study, "sex") == ("female", "raw")
    assert len(Dataset.current(study).fields) == 30
    with pytest.raises(Refused, match="no field pack_years"):
        adopt(actor=SYSTEM, source=run, fields=["pack_years"])


def test_each_part_of_a_stage_has_its_true_source(study):
    adopt(actor=SYSTEM, source=references.reference(study, {("C1", "pathological_tnm"): "N1"}))
    held = line(study, "pathological_tnm").held
    assert (held.content.text, held.origin) == ("T2N1", "raw")
    assert held.part_origins == "T: raw; N: registry"


def test_a_model_s_first_full_run_takes_over_from_patterns_by_itself(study, stand_in):
    def adopted():
        return [share.source.name for share in Dataset.current(study).runs][1:]

    factories.run(study, model=stand_in.model, name="One field", fields=["sex"])
    trial = factories.run(study, model=stand_in.model, name="Trial", limit=1)
    assert adopted() == []
    add_new_cases(actor=SYSTEM, run=trial)
    factories.run(study, model=stand_in.model, name="Second")
    assert adopted() == ["Trial"]


def test_a_patterns_run_that_someone_chose_stays(study, stand_in):
    adopt(actor=SYSTEM, source=study.runs.get())
    factories.run(study, model=stand_in.model)
    assert [share.source.model for share in Dataset.current(study).runs] == ["patterns"]


def test_a_full_run_stays_newer_when_a_later_run_of_one_field_is_adopted(study):
    full = factories.run(study)
    adopt(actor=SYSTEM, source=factories.run(study, fields=["sex"]))
    cancel_run(actor=SYSTEM, run=factories.run(study, finish=False))
    assert list(newer_runs(Dataset.current(study))) == [full]
