"""A second file of a registry's answers."""

import pytest
import tomlkit

from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.references.extracts import import_extract
from reviewapp.references.samples import sample_of
from reviewapp.studies.operations import publish_schema
from tests import factories, references
from tests.commands import command

pytestmark = pytest.mark.django_db
FIRST = {("C1", "sex"): "male", ("C2", "sex"): "male", ("C1", "pack_years"): "30"}


@pytest.fixture
def study():
    return factories.study(cases=4, name="s")


def again(study, values, **options):
    rows = references.extract_rows(values)
    return import_extract(actor=SYSTEM, study=study, name="Registry", rows=rows, **options)


def latest(study):
    answers = study.references.first().answers.values_list("case__identifier", "field", "value")
    return {(case_id, key): value for case_id, key, value in answers}


def test_it_adds_and_corrects_and_drops_the_rest_only_when_asked(study, tmp_path):
    references.reference(study, FIRST)
    (file := tmp_path / "more.csv").write_text("case_id,sex\nC2,female\nC3,male\n")
    more = {("C2", "sex"): "female", ("C3", "sex"): "male"}
    for told in ("1 new, 0 unchanged, 1 changed", "0 new, 2 unchanged, 0 changed"):
        assert told in command("import_reference", "s", file, "--reference", "Registry")[1]
        assert (latest(study), study.references.count()) == (FIRST | more, 2)
    command("import_reference", "s", file, "--reference", "Registry", "--replace")
    assert latest(study) == more


def test_earlier_answers_follow_a_rename_and_those_that_no_longer_fit_are_named(study):
    def publish(*fields):
        tables = [
            {"key": key, "label": label, "definition": f"{label}.", "type": "choice"}
            | {"options": [{"value": option} for option in options]}
            for key, label, options in fields
        ]
        source = tomlkit.dumps({"format": 1, "name": "t", "title": "T", "fields": tables})
        publish_schema(actor=SYSTEM, study=study, source=source)

    publish(("side", "Side", ["left", "right", "both"]), ("grade", "Grade", ["low", "high"]))
    first = {("C1", "side"): "left", ("C2", "side"): "both", ("C3", "side"): "both"}
    references.reference(study, first | {("C1", "grade"): "low"})
    publish(("laterality", "Side", ["left", "right"]))
    done = again(study, {("C3", "laterality"): "right"})
    assert latest(study) == {("C1", "laterality"): "left", ("C3", "laterality"): "right"}
    assert [(row.case_id, row.cause.split()[-1]) for row in done.set_aside] == [
        ("C1", "grade"),
        ("C2", "side"),
    ]


@pytest.mark.parametrize("was_drawn", [False, True])
def test_further_cases_do_not_pass_for_one_random_sample(study, was_drawn):
    references.reference(study, FIRST, random_sample=was_drawn)
    with pytest.raises(Refused, match="not be one random sample"):
        again(study, {("C3", "sex"): "male"}, random_sample=True)


def test_a_random_sample_can_be_corrected_in_part(study):
    references.reference(study, FIRST, random_sample=True)
    done = again(study, {("C2", "sex"): "female"}, random_sample=True)
    assert list(sample_of(done.reference).weights.values()) == [2, 2]
