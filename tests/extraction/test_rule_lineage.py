from dataclasses import replace

from extraction.editing.changes import Change, changes
from extraction.editing.fields import FieldEdit, save_field
from extraction.schema import built_in_source, parse_schema
from extraction.schema.rule_lineage import have_same_rules, keys_within_reach
from tests.small_schema import SMALL

SECOND_STAIN = """
[[fields]]
key = "p16"
id = "second"
label = "Second stain"
type = "choice"
definition = "Another stain."
options = [{ value = "positive" }, { value = "negative" }]
"""


def test_a_renamed_field_is_told_as_that_and_nothing_else():
    source = built_in_source("head_and_neck")
    old = parse_schema(source)
    edit = replace(FieldEdit.of(old.by_key["p16_status"]), key="p16_ihc", label="p16 stain")
    new = parse_schema(save_field(source, "p16_status", edit).source)
    assert have_same_rules(old, new)
    assert keys_within_reach(old, new) == set()
    assert [one.what for one in changes(old, new)] == [
        "Key, its name in tables",
        "Short key, for a model's replies",
        "Label",
    ]


def test_an_option_that_a_rule_knows_by_its_first_name_is_the_same():
    source = SMALL.replace('{ value = "tonsil" }', '{ value = "oropharynx", id = "tonsil" }')
    assert have_same_rules(parse_schema(SMALL), parse_schema(source))


def test_another_field_under_the_same_key_is_a_change():
    source = SMALL.replace('key = "p16"', 'key = "first"\nid = "p16"') + SECOND_STAIN
    old, new = parse_schema(SMALL), parse_schema(source)
    assert not have_same_rules(old, new)
    assert keys_within_reach(old, new) == {"hpv"}
    assert changes(old, new)[-1] == Change(
        "Rule “HPV”", "Field that it takes for “p16”", "p16 (first)", "Second stain (p16)"
    )


def test_a_change_reaches_whatever_another_rule_makes_of_its_field():
    chained = SMALL + '[rules.performance]\necog = "score"\nkarnofsky = "scale"\n'
    chained += '[[fields]]\nkey = "scale"\nlabel = "Scale"\ntype = "number"\ndefinition = "It."\n'
    other = chained.replace("points = 1", "points = 3")
    assert keys_within_reach(parse_schema(chained), parse_schema(other)) == {"score", "scale"}
