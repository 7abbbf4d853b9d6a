import re

import pytest

from extraction.editing.drafts import read_draft
from extraction.schema import built_in_names, built_in_source, parse_schema
from extraction.schema.mistakes import MOST_TOLD, Mistakes, SchemaError
from tests import needs

HEAD = 'name = "x"\ntitle = "X"\n'
SIZE = '[[fields]]\nkey = "size"\nlabel = "Size"\ntype = "number"\ndefinition = "Size."\n'


@pytest.mark.parametrize("name", built_in_names())
def test_a_built_in_schema_is_valid(name):
    assert parse_schema(built_in_source(name)).name == name


def test_the_example_in_the_manual_is_valid():
    _, manual = (needs.ROOT / "docs" / "schemas.md").read_text("utf-8").split("## The file")
    assert parse_schema("\n".join(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL))).fields


def test_a_draft_may_be_empty_but_a_schema_may_not():
    assert read_draft(HEAD).fields == ()
    with pytest.raises(SchemaError):
        parse_schema(HEAD)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (SIZE + "unti = 'mm'", "Field “Size”: “unti” is not a known setting; check its spelling."),
        (SIZE + "minimum = 'low'", "Field “Size”: “minimum” must be a number."),
        (SIZE + "cues = 'size'", "Field “Size”: “cues” must be a list in square brackets."),
        (SIZE + "cues = ['a', 2]", "Field “Size”: “cues no. 2” must be text in quotation marks."),
        (SIZE + "prompt = 'P3'", "Field “Size”: “prompt” must be 'P1' or 'P2'."),
        (SIZE.replace('definition = "Size."', ""), "Field “Size”: “definition” is missing."),
        ("fields = [1]", "Field no. 1: it must be a table of settings."),
        ("fields = 'size'", "The schema: “fields” must be a list in square brackets."),
        (SIZE + SIZE, "two fields have the key 'size'"),
        (SIZE + "[merging.size]\nrule = 'most'", "The merging of field “size”: “rule” must be"),
        (SIZE + "[patterns.fields.size]", "The patterns of field “size”: “mentions” is missing."),
        (SIZE + "[[patterns.fields.size.mentions]]\nfind = '('", "field 'size'"),
        (
            SIZE + "[rules.performance]\necog = 'size'",
            "Rule “performance”: “karnofsky” is missing.",
        ),
        ("[rules.pack_years]\npack_years = 'packs'", "field 'packs', which is not in the schema"),
        (SIZE + "unit = mm", "line 8"),
    ],
)
def test_a_mistake_in_a_file_is_placed_and_plainly_worded(source, said):
    with pytest.raises(Mistakes, match=re.escape(said)):
        read_draft(HEAD + source)
    with pytest.raises(SchemaError):
        parse_schema(HEAD + source)


@pytest.mark.parametrize("read", [read_draft, parse_schema])
def test_a_schema_of_a_newer_format_asks_for_an_update_and_not_for_mending(read):
    with pytest.raises(SchemaError, match=r"^A newer release .* first\.$"):
        read("format = 2\nnovelty = true")


def test_a_flood_of_mistakes_is_cut_short():
    with pytest.raises(Mistakes, match=f"There are {100 - MOST_TOLD} more"):
        read_draft(HEAD + f"fields = {[1] * 100}")


def test_endless_nesting_is_a_mistake():
    with pytest.raises(Mistakes, match="not a schema file"):
        read_draft("a = " + "[" * 5000)
