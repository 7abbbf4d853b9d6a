from dataclasses import replace

import pytest

from extraction.editing.fields import FieldEdit, save_field
from reviewapp.access.actors import SYSTEM
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.changes import (
    Mark,
    cases_to_read_again,
    read_again,
    redefined_fields,
    settled_and_marked,
)
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.wording import provenance
from reviewapp.errors import Refused
from reviewapp.references.adjudication import disputes_of, settle
from reviewapp.runs.operations import cancel_run
from reviewapp.runs.progress import progress_of
from reviewapp.studies.corrections import restore_report, withdraw_report
from reviewapp.studies.operations import publish_schema
from tests import factories, references
from tests.commands import command
from tests.datasets import edit, line, value

pytestmark = pytest.mark.django_db
SIZE = "primary_tumor_size"


@pytest.fixture
def study():
    made = factories.study(cases=2)
    factories.run(made, name="First")
    return made


def correct(study):
    factories.reports(study, "C1", pathology=factories.PATHOLOGY.replace("2.5 cm", "3.5 cm"))


def redefine(study, key):
    version = study.schema_version
    change = replace(FieldEdit.of(version.schema.by_key[key]), definition="Something else.")
    publish_schema(actor=SYSTEM, study=study, source=save_field(version.source, key, change).source)


def reviewed(study, disagree=()):
    round_ = factories.open_round(study.runs.get())
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer, disagree=disagree)
    return factories.close(round_)


def test_a_corrected_case_is_marked_and_keeps_its_values_until_it_alone_is_read_again(study):
    run, before = study.runs.get(), Dataset.current(study).pinned
    correct(study)
    assert [line(study, SIZE, case).marks for case in ("C1", "C2")] == [(Mark.REPORTS,), ()]

    assert [read_again(actor=SYSTEM, study=study) for _ in range(2)] == [1, 0]
    assert (value(study, SIZE), Dataset.current(study).pinned) == (("25", "raw"), before)
    assert (progress_of(run).total, progress_of(run).left) == (2, 1)
    factories.work()
    assert (value(study, SIZE), line(study, SIZE).marks) == (("35", "raw"), ())
    assert (run.cases.count(), progress_of(run).finished) == (3, 2)
    assert Dataset.current(study).pinned != before


def test_added_and_withdrawn_reports_are_changes_too(study):
    factories.reports(study, "C1", radiology="PET: the tumour has an SUV max of 12.4.")
    for report in study.cases.get(identifier="C2").reports.all():
        withdraw_report(actor=SYSTEM, report=report)
    assert list(map(len, cases_to_read_again(Dataset.current(study)).values())) == [2]
    read_again(actor=SYSTEM, study=study)
    factories.work()
    assert (value(study, "pet_suv")[0], value(study, SIZE, "C2")[0]) == ("12.4", "Not inferred")


@pytest.mark.django_db(transaction=True)
def test_the_command_that_made_a_run_reads_its_changed_cases(study):
    correct(study)
    said = provenance(Dataset.current(study))[1]
    assert "since they were read: 1. Runs that have yet to read them again: “First”." in said
    command("extract", study, "--run", "First", "--model", "patterns")
    assert value(study, SIZE) == ("35", "raw")


def test_a_run_that_a_later_one_has_replaced_is_not_asked_again(study):
    later = factories.run(study)
    adopt(actor=SYSTEM, source=later)
    correct(study)
    assert list(cases_to_read_again(Dataset.current(study))) == [later]
    cancel_run(actor=SYSTEM, run=later)
    with pytest.raises(Refused, match="Start a new run"):
        read_again(actor=SYSTEM, study=study)


@pytest.mark.slow
def test_what_people_gave_is_marked_when_its_reports_or_its_definition_change(study):
    def marked():
        found = settled_and_marked(Dataset.current(study))
        return [one.marks for one in found if one.field.key in (SIZE, "sex")]

    references.frozen(reviewed(study))
    edit(study, SIZE, "26")
    assert marked() == []
    redefine(study, SIZE)
    assert marked() == [(Mark.DEFINITION,), (Mark.DEFINITION,)]
    assert [fields[0].key for _, fields in redefined_fields(Dataset.current(study))] == [SIZE]
    edit(study, SIZE, "25", "C2")
    correct(study)
    assert marked() == [(Mark.REPORTS,), (Mark.REPORTS, Mark.DEFINITION)]
    edit(study, SIZE, "35")
    assert marked() == [(Mark.REPORTS,)]
    earlier = study.cases.get(identifier="C1").reports.get(is_current=False)
    restore_report(actor=SYSTEM, report=earlier)
    assert line(study, SIZE).marks == (Mark.REPORTS,)


@pytest.mark.slow
def test_a_reference_says_wherever_it_is_offered_that_its_round_has_newer_decisions(study, client):
    round_ = reviewed(study, disagree={("C1", SIZE)})
    [dispute] = disputes_of(actor=SYSTEM, round_=round_)
    settle(actor=SYSTEM, item=dispute.item, answer="30", revision=0)
    reference = references.frozen(round_, "Panel")
    client.force_login(factories.member(study, "coordinator"))

    def says_so():
        pages = ["references/", f"references/{reference.pk}/", "benchmarks/new/", "cohort/"]
        texts = [client.get(f"/studies/{study.pk}/{page}").text for page in pages]
        texts.append(command("export", study, "reference", "--reference", "Panel")[1])
        return {"newer decisions" in text for text in texts}

    assert says_so() == {False}
    settle(actor=SYSTEM, item=dispute.item, answer="31", revision=1)
    assert says_so() == {True}
    assert not references.frozen(round_).has_newer_decisions
    assert value(study, SIZE) == ("31", "reviewed")


@pytest.mark.slow
def test_one_page_lists_what_changed_and_one_action_reads_it_again(study, client):
    def page(**headers):
        return client.get(f"/studies/{study.pk}/dataset/changes/", headers=headers).text

    client.force_login(factories.member(study, "coordinator"))
    assert "Nothing needs another look" in page()
    edit(study, "charlson_score", "3", "C2")
    edit(study, "prior_conditions", "asthma", "C2")
    correct(study)
    redefine(study, SIZE)
    factories.reports(study, "C3", pathology=factories.PATHOLOGY)
    assert (
        "1 case with changed reports, 1 case not read yet, 1 field with a new definition, "
        "1 edited or reviewed value to check." in page(hx_request="true")
    )
    assert "The other values give 1." in page()
    form = client.get(f"/studies/{study.pk}/runs/new/?field={SIZE}").context["form"]
    assert form["field_keys"].value() == [SIZE]
    case = study.cases.get(identifier="C1")
    shown = client.get(f"/studies/{study.pk}/dataset/cases/{case.pk}/").text
    assert "have changed since they were read" in shown
    assert Mark.DEFINITION in shown

    client.post(f"/studies/{study.pk}/dataset/changes/read/")
    factories.work()
    assert value(study, SIZE) == ("35", "raw")
    edit(study, "charlson_score", "3", "C2")
    assert "have changed since" not in page()
    assert "The other values" not in page()
