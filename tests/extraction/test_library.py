import zipfile

import pytest

from extraction.editing.drafts import blank_source, read_draft
from extraction.editing.fields import FieldEdit, remove_field, save_field
from extraction.editing.library import add_entry
from extraction.patterns.reader import read_case
from extraction.schema import Schema, built_in_schema, library, parse_schema
from extraction.schema.mistakes import Mistakes
from extraction.values import Report
from tests import needs

REPORT = Report("pathology", "Metastasis in 2 of 28 lymph nodes. No perineural invasion. Size 3.")


def added(*keys, source=""):
    source = source or blank_source("Trial")
    for key in keys:
        source = add_entry(source, key).source
    return source


def read(source):
    return {key: value.text for key, value in read_case(parse_schema(source), [REPORT]).items()}


@pytest.mark.parametrize("key", library.entries())
def test_an_entry_stands_alone(key):
    schema = Schema.model_validate({"name": "s", "title": "S"} | library.entry_data(key))
    assert list(schema.by_key) == [key]


@pytest.mark.parametrize(
    ("query", "first"),
    [("nodes exam", "examined_lymph_nodes"), ("LVI", "lymphovascular_invasion")],
)
def test_a_search_puts_the_best_first(query, first):
    assert library.search(query)[0].key == first


def test_a_search_knows_both_spellings_and_may_find_nothing():
    assert library.search("tumor deposits") == library.search("tumour deposits") != []
    assert library.search("zebra (") == []


def test_an_added_field_is_read_and_merged_as_in_a_built_in_schema():
    source = added("examined_lymph_nodes", "perineural_invasion")
    assert read(source) == {"examined_lymph_nodes": "28", "perineural_invasion": "absent"}
    own, built_in = parse_schema(source), built_in_schema("colorectal")
    for field in own.fields:
        assert own.policy(field) == built_in.policy(built_in.by_key[field.key])
        assert own.cohort.reading(field.key) == built_in.cohort.reading(field.key)
    assert "gleason" not in own.patterns.terms
    assert "\\\\b" not in source


def test_a_rule_comes_with_the_last_field_that_it_needs_and_follows_a_rename():
    source = added("ecog_status")
    assert read_draft(source).rules.performance is None
    edit = FieldEdit(**vars(FieldEdit.of(read_draft(source).fields[0])) | {"key": "ps"})
    edited = add_entry(save_field(source, "ecog_status", edit).source, "karnofsky_status")
    assert read_draft(edited.source).rules.performance.ecog == "ps"
    assert edited.notes == ("Rule “performance” now reads “Karnofsky”.",)


def test_a_rule_takes_in_a_later_field():
    rule = read_draft(added("pack_years", "smoking_history")).rules.pack_years
    assert (rule.pack_years, rule.smoking) == ("pack_years", "smoking_history")


def test_a_term_of_the_drafts_own_keeps_its_meaning():
    own = blank_source("Trial") + (
        '[[fields]]\nkey = "it"\nlabel = "It"\ntype = "number"\ndefinition = "It."\n'
        "[patterns.terms]\ncount = 'size'\n"
        "[[patterns.fields.it.mentions]]\nfind = '{count} (?P<value>\\d)'\n"
    )
    edited = add_entry(own, "examined_lymph_nodes")
    assert read(edited.source) == {"it": "3", "examined_lymph_nodes": "28"}
    assert "more of a report's headings" in edited.notes[0]


def test_a_field_joins_the_schema_of_an_earlier_release():
    with zipfile.ZipFile(needs.ROOT / "tests/released/0.1.0/reference.zip") as file:
        released = file.read("schema.toml").decode()
    after = read(added("examined_lymph_nodes", source=released))
    assert after == read(released) | {"examined_lymph_nodes": "28"}


def test_a_field_is_added_once_and_again_after_its_removal():
    source = added("laterality")
    with pytest.raises(Mistakes, match="already has that field"):
        add_entry(source, "laterality")
    with pytest.raises(Mistakes, match="has no field"):
        add_entry(source, "../patterns")
    again = added("laterality", source=remove_field(source, "laterality").source)
    assert parse_schema(again).model_dump() == parse_schema(source).model_dump()
