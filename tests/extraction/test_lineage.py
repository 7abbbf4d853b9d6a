from dataclasses import replace

from extraction.editing.fields import FieldEdit, OptionEdit, save_field
from extraction.schema import parse_schema
from extraction.schema.lineage import counterparts
from extraction.values import Choice, Unreadable

SOURCE = """
name = "sides"
title = "Sides"

[[fields]]
key = "side"
label = "Side"
type = "choice"
definition = "The side."
options = [{ value = "left" }, { value = "right", synonyms = ["dexter"] }]
"""


def edited(source, of, **changes):
    edit = FieldEdit.of(parse_schema(source).by_key[of])
    return save_field(source, of, replace(edit, **changes)).source


def side_in(source):
    return counterparts(parse_schema(SOURCE), parse_schema(source)).get("side")


def test_a_field_is_followed_through_renames_and_not_taken_for_one_that_gets_its_key():
    source = edited(SOURCE, "side", key="hand", label="Hand", definition="Which hand.")
    source = edited(source, "hand", key="laterality")
    other = replace(FieldEdit.of(parse_schema(SOURCE).fields[0]), definition="Of the nodes.")
    source = save_field(source, None, other).source
    assert side_in(source).field.key == "laterality"


def test_options_that_swap_names_keep_their_meaning():
    swapped = (OptionEdit("right", was="left"), OptionEdit("left", was="right"))
    assert side_in(edited(SOURCE, "side", options=swapped)).carry(Choice("left")) == Choice("right")


def test_a_removed_option_is_kept_as_written_and_never_becomes_another():
    options = (OptionEdit("midline"), OptionEdit("right", was="right"))
    assert side_in(edited(SOURCE, "side", options=options)).carry(Choice("left")) == Unreadable(
        "left"
    )


def test_a_rename_in_a_file_is_known_by_the_label_and_the_synonyms():
    side = side_in(SOURCE.replace('"side"', '"laterality"').replace('"right"', '"R"'))
    assert (side.field.key, side.carry(Choice("right"))) == ("laterality", Choice("R"))


def test_a_field_of_another_type_is_another_question():
    assert side_in(edited(SOURCE, "side", type="text")) is None
