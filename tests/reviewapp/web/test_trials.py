"""Trying a draft on a reference's cases."""

from dataclasses import replace

import pytest
from django.urls import reverse

from extraction.editing.fields import FieldEdit, save_field
from extraction.schema import parse_schema
from reviewapp.access.actors import SYSTEM
from reviewapp.benchmarking.trials import compare, start_trial, why_outdated
from reviewapp.errors import Refused
from reviewapp.experiments.splits import make_splits
from reviewapp.privacy.erasure import erase_case
from reviewapp.studies import schemas
from tests import factories, references
from tests.commands import command
from tests.extraction.llm.answers import on_seeing

pytestmark = pytest.mark.django_db
NUMBER = (
    '[[fields]]\nkey = "{0}"\nlabel = "{0}"\ntype = "number"\ndefinition = "It."\ncues = ["{0}"]\n'
)
SOURCE = 'name = "s"\ntitle = "S"\n' + NUMBER.format("size") + NUMBER.format("depth")
TEXTS = {"C1": "Size 3.", "C2": "Diameter 4.", "C3": "Diameter 9. Size 5.", "C4": "Width 6."}


def changed(source=SOURCE, **settings):
    edit = replace(FieldEdit.of(parse_schema(source).by_key["size"]), **settings)
    return save_field(source, "size", edit).source


DRAFT = changed(key="extent", cues=("size", "diameter"))


@pytest.fixture
def reference():
    study = factories.study(cases=0, name="s", schema_source=SOURCE)
    for case_id, text in TEXTS.items():
        factories.reports(study, case_id, pathology=text)
    right = {(case_id, "size"): size for case_id, size in zip(TEXTS, "3456", strict=True)}
    return references.reference(study, right | {("C1", "depth"): "1"})


def tried(reference, source=DRAFT, model="patterns", **options):
    trial = start_trial(actor=SYSTEM, reference=reference, source=source, model=model, **options)
    factories.work()
    return trial


def turns(trial):
    names = dict(trial.study.cases.values_list("pk", "identifier"))
    return {names[row.case]: row.turn for row in compare(trial)}


def test_only_the_changed_field_is_read_and_each_answer_is_told_what_became_of_it(reference):
    trial = tried(reference)
    assert (trial.before.field_keys, trial.after.field_keys) == (["size"], ["extent"])
    assert turns(trial) == {
        "C1": "still right",
        "C2": "became right",
        "C3": "became wrong",
        "C4": "still wrong",
    }
    study = reference.study
    assert study.schema_version.source == SOURCE
    assert not study.runs.without_tryouts().exists()
    assert not any(run.adoptions.exists() for run in trial.runs)


def test_a_model_is_asked_with_each_definition(reference, stand_in):
    stand_in.answers["size"] = on_seeing(Size=["3"])
    trial = tried(reference, changed(definition="The widest."), stand_in.model, limit=1)
    prompts = [request["messages"][0]["content"] for request in stand_in.requests]
    assert {"The widest." in prompt for prompt in prompts} == {True, False}
    assert turns(trial) == {"C1": "still right"}


def test_a_holdout_is_not_read_and_takes_no_case_that_was(reference):
    study = reference.study
    (holdout,) = make_splits(actor=SYSTEM, study=study, sizes={"H": 1}, holdouts=["H"])
    trial = tried(reference)
    assert turns(trial).keys() == TEXTS.keys() - {holdout.cases.get().identifier}
    assert not holdout.cases.filter(pk__in=trial.before.cases.values("case")).exists()
    with pytest.raises(Refused, match="try-out has read"):
        make_splits(actor=SYSTEM, study=study, sizes={"I": 1}, holdouts=["I"])


def test_a_draft_that_changes_nothing_is_refused(reference):
    with pytest.raises(Refused, match="nothing to compare"):
        tried(reference, changed(group="Other"))


def test_a_result_goes_out_of_date_and_loses_an_erased_case(reference):
    study, trial = reference.study, tried(reference)
    assert why_outdated(trial, DRAFT) == []
    assert why_outdated(trial, SOURCE) == ["The draft has changed since."]
    factories.reports(study, "C1", pathology="Size 8.")
    assert why_outdated(trial, DRAFT) == ["Some of the cases' reports have changed."]
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="C3"))
    trial = study.draft_trials.get()
    assert turns(trial).keys() == {"C1", "C2", "C4"}
    assert "The reference was withdrawn when a case was erased." in why_outdated(trial, DRAFT)


def test_the_page_shows_the_evidence_and_outlives_the_draft(client, reference):
    study, trial = reference.study, tried(reference)
    client.force_login(factories.member(study, "coordinator"))
    page = client.get(reverse("trial", args=[study.pk, trial.pk])).text
    assert "<mark>Diameter 9</mark>" in page
    assert "Out of date" in page
    assert client.get(reverse("tryout", args=[study.pk, trial.after_id])).status_code == 404
    assert client.get(reverse("run", args=[study.pk, trial.after_id])).status_code == 200


@pytest.mark.django_db(transaction=True)  # the command reads in threads of its own
def test_the_commands(reference, tmp_path):
    (tmp_path / "draft.toml").write_text(DRAFT)
    (row,), _ = command("try_schema", "s", tmp_path / "draft.toml", "--reference", "Registry")
    assert list(row.values()) == ["extent", "4", "2", "2", "1", "1"]
    assert command("library", "her2")[0][0]["key"] == "her2_status"
    command("library", "--add", "psa,cea", "--to", "s")
    study = type(reference.study).objects.get()
    assert list(study.schema_version.schema.by_key) == ["size", "depth", "psa", "cea"]
    assert schemas.draft_of(study) is None
