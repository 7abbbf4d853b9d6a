"""A word that two options share is refused, and in a stored schema it means neither."""

from dataclasses import replace

import pytest

from extraction.editing.fields import FieldEdit, OptionEdit, save_field
from extraction.editing.publishing import check_fields
from extraction.parsing import parse_value
from extraction.patterns.reader import read_case
from extraction.schema import built_in_names, built_in_schema, parse_schema
from extraction.schema.mistakes import Mistakes
from extraction.values import Report, State
from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.studies.operations import publish_schema
from tests import factories

SHARED = """
name = "grades"
title = "Grades"

[[fields]]
key = "grade"
label = "Grade"
type = "choice"
definition = "The grade."
cues = ["grade"]
options = [
    { value = "low", synonyms = ["mild", "Borderline"] },
    { value = "high", synonyms = ["borderline"] },
]
"""


@pytest.mark.django_db
@pytest.mark.parametrize("word", ["borderline", "LOW"])
def test_publishing_refuses_it(word):
    study = factories.study(cases=0)
    with pytest.raises(Refused, match="would mean both “low” and “high”"):
        publish_schema(actor=SYSTEM, study=study, source=SHARED.replace("borderline", word))


def test_the_editor_refuses_it_beside_the_options_and_lets_a_stored_one_be_mended():
    edit = FieldEdit.of(parse_schema(SHARED).fields[0])
    with pytest.raises(Mistakes) as raised:
        save_field(SHARED, "grade", edit)
    assert [mistake.setting for mistake in raised.value.mistakes] == ["options"]
    mended = replace(edit, options=(edit.options[0], OptionEdit("high", was="high")))
    field = parse_schema(save_field(SHARED, "grade", mended).source).fields[0]
    assert parse_value(field, "borderline").text == "low"


@pytest.mark.django_db
def test_a_stored_schema_that_has_it_can_be_published_with_other_changes():
    study = factories.study(cases=0)
    study.schema_versions.create(number=2, source=SHARED)
    retitled = SHARED.replace('"Grades"', '"Grading"')
    assert publish_schema(actor=SYSTEM, study=study, source=retitled).number == 3


@pytest.mark.parametrize("kind", ["choice", "multiple_choice"])
def test_in_a_stored_schema_it_is_read_as_neither_option(kind):
    schema = parse_schema(SHARED.replace('"choice"', f'"{kind}"'))
    assert parse_value(schema.fields[0], "borderline").state is State.UNREADABLE
    assert parse_value(schema.fields[0], "mild").text == "low"
    assert not read_case(schema, [Report("note", "Grade: borderline.")])["grade"].found
    assert read_case(schema, [Report("note", "Grade: mild.")])["grade"].text == "low"


@pytest.mark.parametrize("name", built_in_names())
def test_no_built_in_schema_has_one(name):
    assert check_fields(built_in_schema(name).fields) is None
