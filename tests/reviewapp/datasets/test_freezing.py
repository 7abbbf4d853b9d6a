import pytest
from django.core.exceptions import PermissionDenied

from extraction.values import Span
from reviewapp.access.actors import SYSTEM
from reviewapp.datasets import snapshots
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.comparing import changes_between, changes_in_shape
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.datasets.snapshots import Current, Frozen
from reviewapp.errors import Refused
from reviewapp.privacy.erasure import erase_case
from reviewapp.studies.corrections import move_report
from reviewapp.studies.models import Report
from reviewapp.studies.operations import publish_schema
from tests import factories, references
from tests.datasets import edit
from tests.reviewapp.privacy.marked import tables_holding

pytestmark = pytest.mark.django_db
SIZE = "primary_tumor_size"
SCHEMA = """
name = "small"
title = "Small"
[[fields]]
key = "grade"
label = "Grade"
type = "choice"
definition = "The grade."
options = [{ value = "low" }, { value = "high" }]
[[fields]]
key = "size"
label = "Size"
type = "number"
unit = "mm"
definition = "The size."
"""


@pytest.fixture
def study():
    made = factories.study(cases=3)
    factories.run(made)
    return made


def freeze(study):
    return freeze_dataset(actor=SYSTEM, study=study).version


def now(study):
    return Current(Dataset.current(study))


def listed(older, newer):
    return [(c.case_id, c.field.key, c.kind) for c in changes_between(older, newer)]


def test_a_version_holds_what_the_dataset_held_whatever_happens_later(study, monkeypatch):
    monkeypatch.setattr(snapshots, "CASES_AT_ONCE", 2)
    references.adopted(study, {("C1", "pathological_tnm"): "ycN1"})
    adopt(actor=SYSTEM, source=factories.values(study, {"C2": {SIZE: "big", "ecog_status": "<2"}}))
    edit(study, SIZE, ">40")
    factories.reports(study, "Unread", pathology="A tumour.")
    held = list(now(study).records())
    version = freeze(study)
    edit(study, SIZE, "12")
    factories.reports(study, "C4", pathology="A tumour.")
    adopt(actor=SYSTEM, source=factories.run(study))
    assert list(Frozen(study.dataset_versions.get(pk=version.pk)).records()) == held
    assert [record.case_id for record in held] == ["C1", "C2", "C3", "Unread"]


def test_an_unchanged_dataset_gives_the_same_version_and_other_sources_a_new_one(study):
    editor = factories.member(study, "coordinator")
    edit(study, SIZE, "30", actor=editor)
    first = freeze(study)
    factories.run(study, name="Same again")
    references.reference(study, {("Foreign", SIZE): "9"})
    editor.name = "Renamed"
    editor.save()
    assert freeze_dataset(actor=SYSTEM, study=study) == (first, False)

    adopt(actor=SYSTEM, source=study.runs.get(name="Same again"))
    second = freeze(study)
    assert (second.number, second.digest) == (2, first.digest)
    edit(study, "sex", "female")
    third = freeze(study)
    assert third.digest != first.digest
    assert listed(Frozen(second), Frozen(third)) == [("C1", "sex", "source")]


def test_differences_follow_renamed_fields_and_options():
    study = factories.study(cases=0, schema_source=SCHEMA)
    factories.values(study, {"C1": {"grade": "low", "size": "4"}, "C2": {"grade": "low"}})
    first = Frozen(freeze(study))
    renamed = SCHEMA.replace('key = "grade"', 'key = "level"\nid = "grade"')
    renamed = renamed.replace('value = "low"', 'value = "mild", id = "low"')
    publish_schema(actor=SYSTEM, study=study, source=renamed)
    assert listed(first, now(study)) == []
    assert "The field grade became level." in changes_in_shape(first, now(study))

    edit(study, "level", "high", "C2")
    edit(study, "size", "5", "C2")
    publish_schema(actor=SYSTEM, study=study, source=renamed.replace('"mm"', '"cm"'))
    edit(study, "size", "0.4")
    second = Frozen(freeze(study))
    assert listed(first, second) == [
        *(("C1", "size", "added"), ("C1", "size", "removed"), ("C2", "level", "value"))
    ]
    assert listed(second, first)[-1] == ("C2", "grade", "value")
    assert next(first.records()).entries["grade"].content.answer == "low"


def test_erasing_a_case_takes_it_from_every_version_and_withdraws_only_those(study):
    without = freeze(study)
    factories.reports(study, "C4", pathology="A tumour.")
    edit(study, "pathology_details", "zebra one", "C4")
    freeze(study)
    edit(study, "pathology_details", "zebra two", "C4")
    freeze(study)
    assert "FrozenCase" in tables_holding("zebra")
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C4"))
    assert not tables_holding("zebra")
    third, second, first = study.dataset_versions.all()
    assert third.withdrawn_at
    assert second.withdrawn_at
    assert not first.withdrawn_at
    assert listed(Frozen(third), now(study)) == []
    assert "withdrawn" in " ".join(Frozen(third).notes())
    fourth = freeze(study)
    assert (fourth.number, fourth.digest) == (4, without.digest)


def test_what_was_read_from_an_erased_patients_misfiled_report_goes_too(study):
    version = freeze(study)
    report = Report.objects.get(case__identifier="C1", kind="pathology")
    move_report(actor=SYSTEM, report=report, case_id="Owner", may_create=True)
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="Owner"))
    version.refresh_from_db()
    assert version.withdrawn_at
    assert [record.case_id for record in Frozen(version).records()] == ["C2", "C3"]


def test_so_does_an_edit_that_rested_on_such_a_report_though_no_run_read_it(study):
    factories.reports(study, "C1", scan="A zebra.")
    report = Report.objects.get(kind="scan")
    edit(study, "pathology_details", "zebra", evidence=Span(report.pk, 2, 7))
    freeze(study)
    move_report(actor=SYSTEM, report=report, case_id="Owner", may_create=True)
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="Owner"))
    assert not tables_holding("zebra")


def test_an_empty_or_half_read_dataset_is_not_frozen_and_only_a_coordinator_freezes():
    study = factories.study(cases=1)
    with pytest.raises(Refused, match="no values"):
        freeze(study)
    factories.run(study, finish=False)
    with pytest.raises(Refused, match="still reading"):
        freeze(study)
    with pytest.raises(PermissionDenied):
        freeze_dataset(actor=factories.member(study, "analyst"), study=study)
