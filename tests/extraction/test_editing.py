import tomllib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.editing.changes import Change, changes
from extraction.editing.drafts import blank_source, describe, read_draft, suggest_key
from extraction.editing.fields import FieldEdit, OptionEdit, move_field, remove_field, save_field
from extraction.editing.layout import rewrite
from extraction.editing.terms import file_terms
from extraction.fields import FieldType
from extraction.parsing import parse_value
from extraction.patterns.reader import read_case
from extraction.rules.apply import apply_rules
from extraction.schema import built_in_source, parse_schema
from extraction.schema.mistakes import Mistakes
from extraction.values import Report

SOURCE = """\
# A small schema.
name = "small"
title = "Small"

# About invasion.
[[fields]]
key = "invasion"  # stays
label = "Invasion"
group = "Tumour"
type = "choice"
definition = "Invasion."
aliases = ["PNI"]

[[fields.options]]
value = "present"
hints = ["seen"]
if_hedged = "suspected"

# Doubt.
[[fields.options]]
value = "suspected"
overrides = ["present", "seen"]

[[fields.options]]
value = "absent"

# About size.
[[fields]]
key = "size"
label = "Size"
group = "Tumour"
type = "number"
definition = "Size."
unit = "mm"
of_several = "greatest"
asides = ["specimen"]

[[fields]]
key = "smoking"
label = "Smoking"
group = "Habits"
type = "choice"
definition = "Smoking."
options = [{ value = "ever" }, { value = "never" }]

[[fields]]
key = "packs"
label = "Packs"
group = "Habits"
type = "number"
definition = "Pack-years."

# Merging.

[merging.invasion]
rule = "worst"  # the gravest
order = ["present", "suspected", "absent"]

[merging.size]
rule = "highest"
prefer = ["pathology"]

[patterns.readings]
finding = [
    # Denial first.
    { before = "no ", value = "absent" },
    { before = "possible ", value = "suspected" },
    { value = "present" },
]

# Invasion is named outright.
[[patterns.fields.invasion.mentions]]
find = "invasion"
readings = ["finding"]

[patterns.fields.size]
mentions = [{ find = '(?P<value>\\d+ mm)' }]

[rules.pack_years]
pack_years = "packs"
smoking = "smoking"

[rules.charlson]
score = "packs"
non_scoring = [
    # Common ones.
    "gout",
]

[rules.charlson.categories.lung]
label = "lung disease"
points = 1
terms = ["COPD"]
headings = ["lung disease"]
"""
INLINE = """\
name = "inline"
title = "Inline"
fields = [
  {key="a", label="A", type="choice", definition="A.", options=[{value="x"}, {value="y"}]},
  { key = "b", label = "B", type = "number", definition = "B." },
]
merging.b.rule = "sum"
merging.a = { rule = "worst", order = ["y", "x"] }
patterns.fields.a.mentions = [{ find = "x", value = "x" }]
rules = { pack_years = { pack_years = "b" } }"""
INTERLEAVED = """\
name = "mixed"
title = "Mixed"
[[fields]]
  key = "a"
  label = "A"
  type = "number"
  definition = "A."
[merging.a]
  rule = "sum"
[[patterns.fields.a.mentions]]
  find = "1"
[[fields]]
  key = "b"
  label = "B"
  type = "number"
  definition = "B."
[merging.b]
  rule = "sum"
[[patterns.fields.b.mentions]]
  find = "2"
[patterns.fields.a]
  pick = "sum"
"""


def change(source, of, **settings):
    return save_field(source, of, replace(FieldEdit.of(read_draft(source).by_key[of]), **settings))


def options(*values, **renamed):
    return tuple(OptionEdit(renamed.get(value, value), was=value) for value in values)


def comments(source):
    return sorted(line[line.index("#") :] for line in source.splitlines() if "# " in line)


def read(source, text):
    return read_case(parse_schema(source), [Report("pathology", text)])


def test_an_edit_changes_only_its_own_line():
    edited = change(SOURCE, "size", definition="Greatest size.")
    assert edited.source == SOURCE.replace('"Size."', '"Greatest size."')
    assert not edited.notes


def test_saving_a_built_in_field_unchanged_changes_no_byte(schema):
    source = built_in_source()
    field = max(schema.fields, key=lambda each: len(each.options))
    assert change(source, field.key).source == source


def test_a_built_in_field_takes_a_new_key_with_all_that_names_it(schema):
    source, key = built_in_source(), schema.rules.charlson.site
    edited = change(source, key, key="renamed")
    after = parse_schema(edited.source)
    assert not edited.notes
    assert after.rules.charlson.site == after.rules.hpv.site == "renamed"
    assert after.patterns.fields["renamed"] == schema.patterns.fields[key]
    assert comments(edited.source) == comments(source)


AWKWARD = st.lists(
    st.sampled_from(['"', '"""', "'''", "\\", "\n", "\r\n", "\0", "\x1b", "\x7f", "#", "\n[x]\n"])
    | st.text(st.characters(codec="utf-8"), max_size=3),
    max_size=6,
).map(lambda parts: f"<{''.join(parts)}>")


@pytest.mark.slow
@given(AWKWARD)
@settings(max_examples=40)
def test_text_stays_text(text):
    source = describe(blank_source(text), title=text + text, guidance=text).source
    edit = FieldEdit(
        key="a",
        label=text,
        group=text,
        type="choice",
        definition=text,
        cues=(text,),
        options=(OptionEdit(text, (text,), text), OptionEdit("other", (), "other")),
    )
    added = parse_schema(save_field(source, None, edit).source)
    assert (added.title, added.guidance) == (text + text, text)
    assert FieldEdit.of(added.fields[0]) == edit
    changed = read_draft(change(SOURCE, "size", definition=text, unit=text).source).by_key["size"]
    assert changed.definition == changed.unit == text


@pytest.mark.slow
@pytest.mark.parametrize("source", [SOURCE, INLINE, INTERLEAVED], ids=["tables", "inline", "mixed"])
@given(data=st.data())
@settings(max_examples=30)
def test_no_series_of_edits_is_a_dead_end(source, data):
    for number in range(4):
        keys = list(read_draft(source).by_key)
        key = data.draw(st.sampled_from([*keys, None]))
        action = data.draw(st.sampled_from(["save", "save", "remove", "move"]))
        if key and action == "remove":
            source = remove_field(source, key).source
            assert list(read_draft(source).by_key) == [each for each in keys if each != key]
        elif key and action == "move":
            up, with_group = data.draw(st.tuples(st.booleans(), st.booleans()))
            source = move_field(source, key, up=up, with_group=with_group).source
            assert sorted(read_draft(source).by_key) == sorted(keys)
        else:
            old = read_draft(source).by_key.get(key)
            was = data.draw(st.permutations([*(old.option_values if old else ()), "", ""]))
            edit = FieldEdit(
                key=data.draw(st.sampled_from([key or f"k{number}", f"k{number}"])),
                label="Label",
                type=data.draw(st.sampled_from([old.type if old else "text", *FieldType])),
                definition="Definition.",
                options=tuple(OptionEdit(f"o{at}", was=each) for at, each in enumerate(was[:3])),
            )
            source = save_field(source, key, edit).source
            assert read_draft(source).by_key[edit.key].type == edit.type


def test_a_new_key_keeps_every_comment_and_hidden_setting():
    edited = change(SOURCE, "invasion", key="pni")
    assert comments(edited.source) == comments(SOURCE)
    assert changes(parse_schema(SOURCE), parse_schema(edited.source)) == [
        Change("Invasion", "Key, its name in tables", "invasion", "pni")
    ]
    assert read(edited.source, "No invasion.")["pni"].text == "absent"


def test_renamed_options_are_followed_everywhere():
    given = options("present", "suspected", "absent", present="yes", suspected="maybe")
    edited = change(SOURCE, "invasion", options=given)
    schema = parse_schema(edited.source)
    yes, maybe, _ = schema.by_key["invasion"].options
    assert (yes.hints, yes.if_hedged, maybe.overrides) == (("seen",), "maybe", ("yes", "seen"))
    assert schema.merging.root["invasion"].order == ("yes", "maybe", "absent")
    assert schema.patterns.readings == parse_schema(SOURCE).patterns.readings
    assert read(edited.source, "Possible invasion.")["invasion"].text == "maybe"
    assert not edited.notes
    assert comments(edited.source) == comments(SOURCE)
    smoking = change(SOURCE, "smoking", options=options("ever", "never", never="none"))
    assert parse_schema(smoking.source).rules.pack_years.never == "none"


def test_a_renamed_option_is_listed_as_renamed_and_not_as_removed():
    given = options("present", "suspected", "absent", suspected="maybe")
    listed = changes(
        parse_schema(SOURCE), parse_schema(change(SOURCE, "invasion", options=given).source)
    )
    assert Change("Invasion", "Option renamed", "suspected", "maybe") in listed
    assert not [
        told for told in listed if told.what in ("Options: removed", "Merging, order: removed")
    ]


@pytest.mark.slow
def test_the_rules_follow_the_options_that_they_name_through_renames():
    def rename(source, key, **renamed):
        values = read_draft(source).by_key[key].option_values
        edited = change(source, key, options=options(*values, **renamed))
        assert not edited.notes
        return edited.source

    source = rename(built_in_source("head_and_neck"), "hpv_status", positive="detected")
    source = rename(source, "hpv_status", detected="related")
    source = rename(source, "p16_status", positive="overexpressed")
    source = rename(source, "lymph_node_status", absent="clear")
    source = rename(source, "extranodal_extension", present="seen")
    schema = parse_schema(source)

    def ruled(**written):
        values = {key: parse_value(schema.by_key[key], text) for key, text in written.items()}
        return apply_rules(schema, values)

    tonsil = {"anatomic_site": "oropharynx", "p16_status": "overexpressed"}
    assert (
        ruled(**tonsil, hpv_status="Not inferred").corrections["hpv_status"].value.text == "related"
    )
    assert not ruled(**tonsil, hpv_status="related").flags
    assert "hpv_status" in ruled(**tonsil, hpv_status="negative").flags
    nodes = ruled(positive_lymph_nodes="2", lymph_node_status="clear", extranodal_extension="seen")
    assert nodes.flags.keys() == {"positive_lymph_nodes", "extranodal_extension"}


def test_what_read_as_a_removed_option_does_not_become_another():
    edited = change(SOURCE, "invasion", options=options("present", "absent"))
    assert edited.notes == ("Dropped the patterns that read “Invasion” as suspected.",)
    assert not read(edited.source, "Possible invasion.")["invasion"].found
    assert read(edited.source, "Invasion.")["invasion"].text == "present"


def test_a_new_option_is_told_its_place_in_merging_and_patterns():
    given = (*options("present", "suspected", "absent"), OptionEdit("focal"))
    assert change(SOURCE, "invasion", options=given).notes == (
        "Where answers differ the worst is kept, in this order: present, suspected, absent, focal.",
        "The patterns of “Invasion” were not written to find focal.",
    )


def test_a_new_type_drops_only_what_does_not_fit_and_says_so():
    edited = change(SOURCE, "size", type="text")
    assert edited.notes == (
        "Dropped “unit”, “of_several” of “Size”, which its new type does not have.",
        "Dropped the merging of “Size” by “highest”, which no longer fits.",
        "Dropped the patterns of “Size”.",
    )
    schema = parse_schema(edited.source)
    assert schema.by_key["size"].asides == ("specimen",)
    assert schema.merging.root["size"].prefer == ("pathology",)


def test_a_rule_outlives_an_optional_field_but_not_a_needed_one():
    edited = remove_field(SOURCE, "smoking")
    assert edited.notes == ("Rule “pack_years” no longer reads “Smoking”.",)
    assert parse_schema(edited.source).rules.pack_years.smoking is None
    edited = remove_field(SOURCE, "packs")
    assert [note.split(" and ")[0] for note in edited.notes] == [
        "Dropped rule “charlson”",
        "Dropped rule “pack_years”",
    ]


def test_a_removed_field_takes_its_own_comments_and_leaves_the_others():
    left = comments(remove_field(SOURCE, "invasion").source)
    assert left == [
        "# A small schema.",
        "# About size.",
        "# Common ones.",
        "# Denial first.",
        "# Merging.",
    ]


def test_fields_move_with_their_comments_and_groups_move_whole():
    moved = move_field(SOURCE, "size", up=True).source
    assert list(read_draft(moved).by_key) == ["size", "invasion", "smoking", "packs"]
    assert '# About size.\n[[fields]]\nkey = "size"' in moved
    assert move_field(moved, "size", up=False).source == SOURCE
    assert move_field(SOURCE, "size", up=False).source == SOURCE
    moved = move_field(SOURCE, "size", up=False, with_group=True).source
    assert list(read_draft(moved).by_key) == ["smoking", "packs", "invasion", "size"]
    assert moved.index("# Merging.") > moved.index('key = "size"')


def test_a_field_joins_the_end_of_its_group():
    edit = FieldEdit(label="Depth (mm)", group="Tumour", type="number", definition="Depth.")
    keys = list(read_draft(save_field(SOURCE, None, edit).source).by_key)
    assert keys == ["invasion", "size", "depth_mm", "smoking", "packs"]
    keys = list(read_draft(change(SOURCE, "invasion", group="Habits").source).by_key)
    assert keys == ["size", "smoking", "packs", "invasion"]


@pytest.mark.parametrize(
    ("label", "key"), [("Grade (Élston)", "grade_elston"), ("5-FU", "field_5_fu"), ("腫瘍", "")]
)
def test_a_key_is_suggested_from_the_label(label, key):
    assert suggest_key(label) == key


@pytest.mark.parametrize(
    ("given", "setting", "said"),
    [
        ({"key": "Big Size"}, "key", "must start with a small letter"),
        ({"key": "packs"}, "key", "“Packs” already has the key"),
        ({"key": "all"}, "key", "choose another key"),
        ({"definition": " "}, "definition", "is empty"),
        ({"minimum": 5, "maximum": 1}, "minimum", "above the maximum"),
        ({"type": "choice", "options": options("a")}, "options", "at least two"),
        ({"type": "choice", "options": options("a", "A")}, "options", "twice"),
        ({"type": "choice", "options": options("a", "not inferred")}, "options", "leave that out"),
        ({"type": "multiple_choice", "options": options("a", "b; c")}, "options", "semicolon"),
    ],
)
def test_a_mistake_names_its_field_and_setting(given, setting, said):
    with pytest.raises(Mistakes) as raised:
        change(SOURCE, "size", **given)
    (mistake,) = raised.value.mistakes
    assert mistake.setting == setting
    assert mistake.message.startswith("Field “Size”")
    assert said in mistake.message


def test_terms_are_filed_and_refiled_in_place():
    edited = file_terms(SOURCE, {"Peyronie": "non_scoring", "Gout": "lung"})
    rule = parse_schema(edited.source).rules.charlson
    assert (rule.non_scoring, rule.categories["lung"].terms) == (("Peyronie",), ("COPD", "gout"))
    assert edited.notes == ("“gout” was moved from “Does not score”.",)
    assert comments(edited.source) == comments(SOURCE)
    assert file_terms(SOURCE, {"copd": "lung"}).source == SOURCE


@pytest.mark.parametrize(
    ("term", "place", "said"),
    [
        ("no", "non_scoring", "does not name a condition"),
        ("!", "lung", "does not name a condition"),
        ("asthma", "heart", "no category"),
    ],
)
def test_a_term_that_would_harm_the_dictionary_is_refused(term, place, said):
    with pytest.raises(Mistakes, match=said):
        file_terms(SOURCE, {term: place})


def test_changes_are_told_by_field_and_rule():
    source = change(SOURCE, "size", maximum=300.0, cues=("measures",)).source
    source = file_terms(remove_field(source, "smoking").source, {"asthma": "lung"}).source
    assert changes(parse_schema(SOURCE), parse_schema(source)) == [
        Change("Size", "Cues: added", after="measures"),
        Change("Size", "Maximum", after="300"),
        Change("Smoking", "Removed", before="Smoking."),
        Change("Rule “Charlson”", "Categories, lung, terms: added", after="asthma"),
        Change("Rule “Pack-years”", "Field that it takes for “smoking”", "Smoking (smoking)"),
    ]


@pytest.mark.parametrize("source", [SOURCE, INLINE], ids=["tables", "inline"])
def test_unchanged_data_gives_the_same_text(source):
    assert rewrite(source, tomllib.loads(source)) == source
