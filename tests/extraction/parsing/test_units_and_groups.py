import pytest

from extraction.parsing import parse_value
from extraction.schema import built_in_schema
from extraction.values import State

FIELDS = built_in_schema().by_key


def read(key, written):
    value = parse_value(FIELDS[key], written)
    return value.content.stored if value.state is State.FOUND else None


@pytest.mark.parametrize(
    ("written", "sex"),
    [
        *[(text, None) for text in ("46 ℃, 10 µm, 52 ㎡, № 90", "1.8 m", "2 m", "98.6 F", "99 ℉")],
        *[(text, None) for text in ("75 mg/m2", "T2 N0 M0")],
        *[(text, "male") for text in ("m", "52 M", "52M", "52/M", "52 yo m", "M, 1.8 m")],
        ("F (1.6 m)", "female"),
        ("woman, 1.6 m", "female"),
    ],
)
def test_a_unit_is_not_the_option_that_shares_its_letter(written, sex):
    assert read("sex", written) == sex


@pytest.mark.parametrize(
    ("key", "written", "number"),
    [
        ("pack_years", "1 200", "1200"),
        ("pack_years", "about 1\u202f200 pack-years", "1200"),
        ("pack_years", "1'200", "1200"),
        ("primary_tumor_size", "1 200 µm", "1.2"),
        ("primary_tumor_size", "1 200", None),
        ("primary_tumor_size", "size 1 120 mm", None),
        ("primary_tumor_size", "pT2 120 mm", "120"),
    ],
)
def test_digits_in_groups_are_one_number_or_none(key, written, number):
    assert read(key, written) == number
