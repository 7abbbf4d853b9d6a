"""A value means the same after a rename, and keeps its bound and prefixes everywhere."""

import io
import json
import zipfile
from dataclasses import replace

import pytest

from extraction.editing.fields import FieldEdit, save_field
from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.sources import Sources
from reviewapp.references.adjudication import disputes_of, settle
from reviewapp.runs.candidates import candidates_of
from reviewapp.runs.rules import reapply_rules
from reviewapp.studies.operations import publish_schema
from tests import factories, references
from tests.commands import command

pytestmark = pytest.mark.django_db
STAGE = "pT2 cN0 cM0"


def rename(study, key, *, to=None, options=None):
    version = study.schema_version
    edit = FieldEdit.of(version.schema.by_key[key])
    renamed = [
        replace(one, value=(options or {}).get(one.value, one.value)) for one in edit.options
    ]
    edit = replace(edit, key=to or key, options=tuple(renamed))
    publish_schema(actor=SYSTEM, study=study, source=save_field(version.source, key, edit).source)


def cohort_row(study):
    [row], _ = command("export", study.name, "cohort")
    return row


def exported(study, tmp_path, form, *what):
    command("export", study.name, *what, "--format", form, "--out", tmp_path / "out.zip")
    with zipfile.ZipFile(io.BytesIO((tmp_path / "out.zip").read_bytes())) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.slow
def test_rules_still_read_a_renamed_field():
    study = factories.study(cases=1)
    run = factories.run(study)
    rename(study, "prior_conditions", to="comorbidities")
    reapply_rules(actor=SYSTEM, run=run)
    row = cohort_row(study)
    assert (row["comorbidities"], row["charlson_score"]) == ("COPD; hypertension", "1")


@pytest.mark.slow
def test_rules_and_exports_follow_a_renamed_option(tmp_path):
    study = factories.study(cases=1)
    written = {"anatomic_site": "tonsil", "p16_status": "positive", "hpv_status": "Not inferred"}
    run = factories.values(study, {"C1": written})
    rename(study, "anatomic_site", options={"oropharynx": "oropharyngeal"})
    reapply_rules(actor=SYSTEM, run=run)
    row = cohort_row(study)
    assert (row["anatomic_site"], row["hpv_status"]) == ("oropharyngeal", "positive")
    assert "oropharyngeal" in exported(study, tmp_path, "redcap", "cohort")["dictionary.csv"]


@pytest.mark.slow
def test_a_run_is_ranked_against_a_reference_from_before_a_rename():
    study = factories.study(cases=1)
    references.reference(study, {("C1", "anatomic_site"): "oral_cavity"})
    rename(study, "anatomic_site", to="site", options={"oral_cavity": "mouth"})
    factories.run(study, name="Later")
    rows, _ = command(
        "analyze", study.name, "benchmark", "--reference", "Registry", "--run", "Later"
    )
    assert [(row["correct"], row["n"]) for row in rows if row["field"] == "all"] == [("1", "1")]


def test_an_adjudicated_bound_and_a_registry_s_prefixes_reach_pages_and_exports(client, tmp_path):
    study = factories.study(cases=1)
    run = factories.values(study, {"C1": {"pack_years": "30", "pet_suv": "<1"}})
    round_ = factories.open_round(run)
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer, disagree={("C1", "pack_years")})
    [dispute] = disputes_of(actor=SYSTEM, round_=factories.close(round_))
    settle(actor=SYSTEM, item=dispute.item, answer="more than 40", revision=0)
    references.frozen(round_)
    references.adopted(study, {("C1", "pathological_tnm"): STAGE})

    row = cohort_row(study)
    assert (row["pack_years"], row["pack_years_group"], row["pet_suv"]) == (">40", "Over 40", "<1")
    assert (row["pathological_tnm"], row["pathological_tnm_in_full"]) == ("T2N0M0", STAGE)
    client.force_login(factories.member(study, "analyst"))
    page = client.get(f"/studies/{study.pk}/cohort/cases/{study.cases.get().pk}/").text
    assert all(shown in page for shown in ("&gt;40", "&lt;1", STAGE))
    observations = exported(study, tmp_path, "fhir", "cohort")["Observation.ndjson"].splitlines()
    values = [json.loads(line).get("valueCodeableConcept", {}) for line in observations]
    assert [value["text"] for value in values if value] == STAGE.split()


def test_a_run_keeps_what_each_report_gave(client):
    study = factories.study(cases=0)
    factories.reports(
        study, "C1", pathology="Tumor size: 2.5 cm.", radiology="The tumor measures 3 cm."
    )
    run = factories.run(study)
    run_case = run.cases.get()
    kept = candidates_of(run_case)["primary_tumor_size"]
    assert {(one.source.kind, one.value.text) for one in kept} == {
        ("pathology", "25"),
        ("radiology", "30"),
    }
    client.force_login(factories.member(study, "analyst"))
    page = client.get(f"/studies/{study.pk}/runs/{run.pk}/cases/{run_case.pk}/").text
    assert "Radiology: 30 mm" in page


def test_a_variable_that_has_its_fields_label_follows_it_and_answers_to_both():
    study = factories.study(cases=0)
    factories.values(study, {"C1": {"perineural_invasion": "present", "smoking_history": "never"}})
    for key, label in [("perineural_invasion", "Nerves"), ("smoking_history", "Tobacco")]:
        version = study.schema_version
        edit = replace(FieldEdit.of(version.schema.by_key[key]), label=label)
        source = save_field(version.source, key, edit).source
        publish_schema(actor=SYSTEM, study=study, source=source)
    cohort = Cohort(SYSTEM, Sources.current(study))
    assert cohort.named("Perineural invasion").label == "Nerves"
    assert cohort.named("Smoking").label == "Tobacco"
    assert cohort.named("Nerves").cell(study.cases.get().pk) == "Present"
