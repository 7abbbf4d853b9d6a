import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.rules.apply import apply_rules
from extraction.schema import SchemaError, built_in_source, parse_schema
from extraction.values import NOT_INFERRED, Basis, State
from tests import needs
from tests.extraction.rules.cases import FAILED, SCHEMA, Ruled, value

HPV, COUNT = "hpv_status", "positive_lymph_nodes"


def test_every_shared_case_comes_right():
    with needs.shared("cases/values.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    got = [Ruled(imported=True, **{row["field"]: row["value"]})[row["field"]] for row in rows]
    assert rows
    assert got == [row["expected"] for row in rows]


@pytest.mark.parametrize(
    ("hpv", "p16", "site", "expected", "flagged"),
    [
        ("", "positive", "oropharynx", "positive", False),
        ("", "negative", "unknown_primary", "negative", False),
        ("", "equivocal", "oropharynx", NOT_INFERRED, False),
        ("", "positive", "larynx", NOT_INFERRED, False),
        ("negative (ISH)", "positive", "oropharynx", "negative", True),
        ("positive", "positive", "larynx", "positive", False),
        ("positive (based on p16)", "positive", "larynx", NOT_INFERRED, False),
        ("positive (by p16 and PCR)", "positive", "larynx", "positive", False),
        (value(HPV, "positive", basis=Basis.INFERRED), "positive", "larynx", NOT_INFERRED, False),
        (value(HPV, "positive", basis=Basis.INFERRED), "negative", "oropharynx", "negative", False),
        (value(HPV, "positive", basis=Basis.INFERRED), "positive", FAILED, "positive", True),
    ],
)
def test_hpv(hpv, p16, site, expected, flagged):
    case = Ruled(hpv_status=hpv, p16_status=p16, anatomic_site=site)
    assert (case[HPV], HPV in case.flags) == (expected, flagged)


@pytest.mark.parametrize("hpv", ["", "negative"])
def test_as_published_copies_p16_at_every_site(hpv):
    case = Ruled(as_published=True, hpv_status=hpv, p16_status="positive", anatomic_site="larynx")
    assert case[HPV] == "positive"


@pytest.mark.parametrize(
    ("ecog", "upper", "lower"),
    [(0, 100, 90), (1, 80, 70), (2, 60, 50), (3, 40, 30), (4, 20, 10), (5, 0, 0)],
)
def test_ecog_and_karnofsky_fill_each_other(ecog, upper, lower):
    filled = Ruled(ecog_status=str(ecog), karnofsky_status="").corrections["karnofsky_status"].value
    assert (filled.text, filled.detail) == (str(upper), f"converted from ECOG {ecog}")
    for karnofsky in (upper, lower):
        assert Ruled(ecog_status="", karnofsky_status=str(karnofsky))["ecog_status"] == str(ecog)


def test_stated_performance_is_flagged_when_over_a_step_apart_and_never_changed():
    assert not Ruled(ecog_status="1", karnofsky_status="90").flags
    case = Ruled(ecog_status="2", karnofsky_status="90")
    assert (case.corrections, set(case.flags)) == ({}, {"ecog_status", "karnofsky_status"})


def test_a_models_wrong_conversion_is_corrected():
    inferred = value("ecog_status", "2", basis=Basis.INFERRED)
    assert Ruled(ecog_status=inferred, karnofsky_status="90")["ecog_status"] == "0"


@pytest.mark.parametrize(
    ("count", "stage", "status", "expected", "flagged"),
    [
        ("0", "T1NX", "", NOT_INFERRED, False),
        ("2 (on CT)", "", "present", NOT_INFERRED, False),
        ("2 (on CT, no biopsy)", "", "", NOT_INFERRED, False),
        ("2", "", "suspected", NOT_INFERRED, False),
        ("2", FAILED, "suspected", "2", True),
        ("2/30", "", "present (CT)", "2", False),
        ("2 (PET, then neck dissection)", "", "present", "2", False),
        ("2", "T2N0", "", "2", True),
        ("2", "", "absent", "2", True),
        ("0", "T2N1", "", "0", True),
        ("0", "T2N0", "absent", "0", False),
    ],
)
def test_node_count(count, stage, status, expected, flagged):
    case = Ruled(positive_lymph_nodes=count, pathological_tnm=stage, lymph_node_status=status)
    assert (case[COUNT], COUNT in case.flags) == (expected, flagged)


@pytest.mark.parametrize(
    ("others", "flagged"),
    [
        ({COUNT: "0"}, True),
        ({COUNT: ""}, True),
        ({COUNT: "1"}, False),
        ({COUNT: FAILED}, False),
        ({}, False),
    ],
)
def test_extranodal_extension_needs_a_positive_node(others, flagged):
    assert bool(Ruled(extranodal_extension="present", **others).flags) == flagged


@pytest.mark.parametrize(
    ("stage", "size", "site", "flagged"),
    [
        ("T1N0", "21", "oral_cavity", True),
        ("T1N0", "20", "oral_cavity", False),
        ("T2", "4.1 cm", "salivary_gland", True),
        ("T3", "10", "oropharynx", False),
        ("T1a", "30", "larynx", False),
        ("ypT1", "30", "oropharynx", False),
    ],
)
def test_a_stage_too_low_for_the_size_is_flagged_and_kept(stage, size, site, flagged):
    case = Ruled(pathological_tnm=stage, primary_tumor_size=size, anatomic_site=site)
    assert (case.corrections, "pathological_tnm" in case.flags) == ({}, flagged)


def test_a_second_primary_is_flagged():
    assert Ruled(anatomic_site="larynx (second primary: tonsil)").flagged("anatomic_site")
    assert not Ruled(anatomic_site="larynx (no second primary)").flags


_PIECES = (
    "0 1 2 30 90 ( ) [ ] ; , : = / - . no not and or with point points for COPD gout cancer tonsil "
    "metastatic diabetes AIDS ppd half pack years ago from to age 1990 never positive oropharynx "
    "T1 NX N0 present suspected CT as mother Fabry"
)
_written = st.lists(st.sampled_from(_PIECES.split()), max_size=12).map(" ".join)
_READ = sorted({key for _, rule in SCHEMA.rules if rule for key, *_ in rule.needs()})


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.dictionaries(st.sampled_from(_READ), _written | st.just(FAILED), min_size=6), st.booleans()
)
def test_corrections_are_real_canonical_changes_to_values_that_did_not_fail(answers, imported):
    case = Ruled(imported=imported, **answers)
    for key in {*case.corrections, *case.flags}:
        assert case.values[key].state is not State.FAILED
    for key, correction in case.corrections.items():
        old, new = case.values[key], correction.value
        assert (new.state, new.text) != (old.state, old.text)
        assert new.basis is Basis.COMPUTED
        assert value(key, new.text).text == new.text


_OTHER_DISEASE = """
name = "lung"
title = "Lung"
fields = [{ key = "exposure", label = "Exposure", type = "number", definition = "Pack-years." }]
"""


def test_another_disease_can_use_one_rule_or_none():
    values = {"exposure": value("pack_years", "2 ppd for 4 years")}
    assert not apply_rules(parse_schema(_OTHER_DISEASE), values).corrections
    schema = parse_schema(_OTHER_DISEASE + '[rules.pack_years]\npack_years = "exposure"')
    assert apply_rules(schema, values).corrections["exposure"].value.text == "8"


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('ecog = "ecog_status"', 'ecog = "who"', "field 'who', which is not in the schema"),
        ('ecog = "ecog_status"', 'ecog = "sex"', "field 'sex', which must be of type number"),
        ('surrogate_sites = ["', 'surrogate_sites = ["x', "field 'anatomic_site', which has no"),
        ('"CKD",', '"CKD", "Gout",', "'Gout' is in both non_scoring and renal_disease"),
        ('replaces = "diabetes"', 'replaces = "sugar"', "replaces 'sugar'"),
    ],
)
def test_a_mistake_in_the_rules_is_named(right, wrong, message):
    with pytest.raises(SchemaError, match=message):
        parse_schema(built_in_source().replace(right, wrong))
