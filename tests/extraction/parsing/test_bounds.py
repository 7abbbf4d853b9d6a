import pytest

from extraction.parsing import parse_value


@pytest.mark.parametrize(
    ("key", "written", "bound"),
    [
        ("pack_years", ">40", ">"),
        ("pack_years", "smoked > 40 pack-years", ">"),
        ("pack_years", "More than 40", ">"),
        ("pack_years", "no more than 40", "<="),
        ("pack_years", ">=20", ">="),
        ("pack_years", "40+", ">="),
        ("pack_years", "40 pack-years or more", ">="),
        ("pack_years", "less than one", "<"),
        ("primary_tumor_size", "<0,1 cm", "<"),
        ("pack_years", "40", ""),
        ("pack_years", "about 40", ""),
        ("pack_years", "30 (>40 according to his wife)", ""),
        ("pack_years", "30 pack-years over 30 years", ""),
        ("pack_years", "30 pack-years (over 30 years)", ""),
        ("primary_tumor_size", "25 mm (>2 cm)", ""),
    ],
)
def test_only_a_bound_on_the_answer_itself_counts(schema, key, written, bound):
    value = parse_value(schema.by_key[key], written)
    assert value.found
    assert value.content.bound == bound
