import pytest

from extraction.fields import Field
from extraction.parsing import parse_value
from extraction.patterns.reader import read_case
from extraction.schema import Schema
from extraction.values import Report


def read(text, **settings):
    field = Field(key="it", label="It", definition="The thing.", **settings)
    schema = Schema(name="colorectal", title="Colorectal cancer", fields=(field,))
    return read_case(schema, [Report("pathology", text)])["it"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pathologic stage (AJCC 8): pT4a pN2b", "T4aN2b"),
        ("TNM 8: pT3 N0 Mx.", "T3N0MX"),
        ("Stage: ypT2N1aM0.", "yT2N1aM0"),
        ("Stage IIIB (pT3, pN1b)", "T3N1b"),
        ("Stage:\npT3 pN1 (2/14) cM0", "T3N1M0"),
        ("Stage pTisN0, tissue sent for testing.", "TisN0"),
        ("Stage T3-4 N0.", ""),
        ("Stage T3 or T4.", ""),
        ("Her father had stage T3N1 disease.", ""),
        ("At this stage tissue is awaited.", ""),
        ("A T2 bright lesion.", ""),
    ],
)
def test_a_stage_after_a_cue(text, expected):
    assert read(text, type="tnm", cues=("stage", "TNM")).text == expected


def test_a_prefix_as_the_cue_tells_the_pathological_stage_from_the_clinical():
    text = "Pt was cT4 N2 on MRI. Primary tumour: ypT2. Regional nodes: ypN0."
    assert read(text, type="tnm", cues=("pT", "pN")).text == "yT2N0"
    assert read(text, type="tnm", cues=("cT",)).text == "T4N2"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Reported 2018-03-01. Date of surgery: 2018-02-21", "2018-02-21"),
        ("Resection on the 3rd of May 2017.", "2017-05-03"),
        ("Resection (Apr 02, 2016)", "2016-04-02"),
        ("Resection in March 2016.", "2016-03"),
        ("Date of surgery: 21/02/2018", "2018-02-21"),
        ("Date of surgery: 21-Feb-2018", "2018-02-21"),
        ("Date of surgery: 03/04/2018", ""),
        ("Resection specimen 2018 was reviewed.", ""),
        ("Mother: resection in May 2001.", ""),
    ],
)
def test_a_date_after_a_cue(text, expected):
    assert read(text, type="date", cues=("date of surgery", "resection")).text == expected


def test_two_dates_are_flagged():
    value = read("Resection 2018-02-21. Resection 2019-01-05.", type="date", cues=("resection",))
    assert [flag.message for flag in value.flags] == [
        "The case also gave 2019-01-05; the first was kept."
    ]


@pytest.mark.parametrize(
    ("said", "number"),
    [("<0.5 ng/mL", "0.5"), (">100 ng/mL", "100"), (">=5", "5"), ("≥ 5", "5"), ("at least 7", "7")],
)
def test_a_bound_after_a_cue_is_kept(said, number):
    value = read(f"CEA {said}.", type="number", unit="ng/mL", cues=("CEA",))
    assert (value.text, value.detail) == (number, said.lower())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- pMMR.", "proficient"),
        ("The tumour is dMMR", "deficient"),
        ("The tumour is not dMMR.", ""),
        ("dMMR: not tested.", ""),
        ("Offer immunotherapy if dMMR.", ""),
    ],
)
def test_a_synonym_that_is_also_a_cue_is_read_by_itself(text, expected):
    options = (
        {"value": "proficient", "synonyms": ("pMMR",)},
        {"value": "deficient", "synonyms": ("dMMR",)},
    )
    assert read(text, type="choice", options=options, cues=("pMMR", "dMMR")).text == expected


@pytest.mark.parametrize("size", ["3.5*2.0 cm", "3.5 x 2 x 1 (cm)", "3.5 x 2 x 1 x 0.5 cm"])
def test_the_unit_after_the_last_dimension_holds_for_all(size):
    settings = {"type": "number", "unit": "mm", "of_several": "greatest", "cues": ("size",)}
    assert read(f"Size: {size}", **settings).text == "35"


@pytest.mark.parametrize(
    "name", ["Carcinoma of no special type", "Sarcoma, not otherwise specified"]
)
def test_a_name_with_no_or_not_in_it_is_no_denial(name):
    assert read(f"Histology: {name}", type="text", cues=("histology",)).text.endswith(name)


NODES = {"type": "number", "integer": True, "cues": ("lymph node",), "of_several": "sum"}


@pytest.mark.parametrize(
    ("text", "part", "whole"),
    [
        ("Carcinoma in 2 of 28 lymph nodes.", "2", "28"),
        ("Two of twenty-eight regional lymph nodes are involved (2/28).", "2", "28"),
        ("None of the 12 lymph nodes holds tumour.", "0", "12"),
        ("Lymph nodes: 2/28", "2", "28"),
        ("Lymph nodes, pericolic, negative for tumour (0/9).", "0", "9"),
        ("Twelve lymph nodes, negative for tumour (0/12).", "0", "12"),
        ("A. Left lymph nodes: 1/4.\nB. Right lymph nodes: 1/4.", "2", "8"),
        ("A. Left lymph nodes: 1/4.\nB. Right lymph nodes: 2/5.\nLymph nodes: 3/9", "3", "9"),
        ("Lymph nodes examined: 28\nLymph nodes involved: 2\nApical lymph nodes: 1/3", "2", "28"),
        ("Positive lymph nodes: 2", "2", ""),
        ("There are 3 positive lymph nodes.", "3", ""),
        ("Lymph node biopsy (03/12/2019).", "", ""),
        ("Her sister had 2 of 28 lymph nodes involved.", "", ""),
        ("Possibly 2 of 28 lymph nodes.", "", ""),
    ],
)
def test_either_side_of_a_count_is_added_up_over_specimens(text, part, whole):
    assert read(text, **NODES).text == part
    assert read(text, **NODES, of_ratio="whole").text == whole


@pytest.mark.parametrize(
    ("label", "expected"), [("Nodes examined", "28"), ("Positive nodes of those examined", "2")]
)
def test_the_label_tells_which_side_of_a_count_is_meant(label, expected):
    field = Field(key="it", label=label, definition="Nodes.", **NODES)
    values = read_case(
        Schema(name="s", title="S", fields=(field,)), [Report("pathology", "2/28 lymph nodes")]
    )
    assert values["it"].text == parse_value(field, "2 of 28").text == expected


@pytest.mark.parametrize(
    ("said", "expected"),
    [("3 + 4 = 7", "7"), ("4+5", "9"), ("7 (3+4)", "7"), ("3+4=7/10", "7"), ("3 + 4 = 8", "")],
)
def test_a_sum_gives_its_total_unless_it_is_wrong(said, expected):
    settings = {"type": "number", "integer": True, "cues": ("Gleason",)}
    assert read(f"Gleason score {said}.", **settings).text == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ER: 90%", "90"),
        ("ER: positive (90%)", "90"),
        ("ER is strongly positive in about 80 percent of cells.", "80"),
        ("70% of the tumour cells are positive for ER.", "70"),
        ("ER negative, PR 40%.", ""),
        ("PR 40% ER negative.", ""),
    ],
)
def test_a_percentage_near_a_cue(text, expected):
    assert read(text, type="number", unit="%", cues=("ER",)).text == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tumour size:\nGreatest dimension: 4.5 cm", "45"),
        ("Tumour size (invasive component): 12 mm", "12"),
        ("Tumour size, greatest dimension (cm): 3", "30"),
        ("Tumour size .......... 2 cm", "20"),
        ("Tumour size (greatest, in cm): 3", ""),
        ("Tumour size:\nDistance to margin: 3 mm", ""),
    ],
)
def test_the_line_of_a_form(text, expected):
    assert read(text, type="number", unit="mm", cues=("tumour size",)).text == expected


def test_a_choice_on_the_line_of_a_form():
    options = ({"value": "positive"}, {"value": "negative"})
    settings = {"type": "choice", "options": options, "cues": ("HER2",)}
    assert read("HER2 by immunohistochemistry: negative", **settings).text == "negative"
    assert read("HER2 control: positive", **settings).text == ""
