"""Other people, amendments and other languages, in any schema."""

import sqlite3
import zipfile
from contextlib import closing
from datetime import date

import pytest

from extraction.patterns.reader import read_case
from extraction.schema import built_in_schema, parse_schema
from extraction.values import Report, State
from tests.extraction.patterns.reading import quoted, read
from tests.needs import ROOT

FRENCH = "Carcinome épidermoïde de la langue. Pas d'invasion périneurale."


def read_flag(text, patterns="", label="Thrombosis", cues='["thrombosis"]'):
    schema = parse_schema(f"""
        name = "own"
        title = "Own"
        [[fields]]
        key = "it"
        label = "{label}"
        type = "choice"
        definition = "It."
        cues = {cues}
        options = [{{ value = "yes" }}, {{ value = "no" }}]
        {patterns}
    """)
    return read_case(schema, [Report("note", text)])["it"].text


PLAIN = "[patterns.fields.it]\nmentions = [{ find = 'thrombosis', value = 'yes' }]"


@pytest.mark.parametrize("text", ["Her niece had a thrombosis.", "Call if there is thrombosis."])
def test_any_schemas_patterns_leave_out_what_is_not_the_patients_own(text):
    assert read_flag("She had a thrombosis.", PLAIN) == "yes"
    assert read_flag(text, PLAIN) == ""
    assert read_flag(text, f"{PLAIN}\nkeep = ['someone_else', 'hypothetical']") == "yes"


def test_a_field_about_relatives_reads_them():
    text = "Her mother had a thrombosis."
    assert read_flag(text, PLAIN, label="Family history of thrombosis") == "yes"
    asking = "[{ find = 'thrombosis', readings = [{ before = 'mother had a ', value = 'yes' }] }]"
    assert read_flag(text, f"[patterns.fields.it]\nmentions = {asking}") == "yes"


def test_a_schemas_own_term_takes_the_place_of_the_shared_one():
    patterns = """[patterns.fields.it]
    mentions = [{ find = 'thrombosis', readings = [{ before = '{denial} ', value = 'no' }] }]
    """
    own = f"[patterns.terms]\ndenial = 'nix'\n{patterns}"
    assert [read_flag("No thrombosis", patterns), read_flag("Nix thrombosis", patterns)] == [
        "no",
        "",
    ]
    assert [read_flag("No thrombosis", own), read_flag("Nix thrombosis", own)] == ["", "no"]


def test_the_schema_of_the_first_release_works_with_its_own_lists(tmp_path):
    with zipfile.ZipFile(ROOT / "tests" / "released" / "0.1.0" / "backup.zip") as backup:
        database = backup.extract("database", tmp_path)
    with closing(sqlite3.connect(database)) as connection:
        (source,) = connection.execute("SELECT source FROM studies_schemaversion").fetchone()
    assert "of_a_relative" in source
    text = "No perineural invasion. His nephew had a p16 positive cancer. He is an ex-smoker."
    values = read_case(parse_schema(source), [Report("consultation", text)])
    keys = ("perineural_invasion", "p16_status", "smoking_history")
    assert [values[key].text for key in keys] == ["absent", "", "former"]


def test_patterns_that_look_for_a_tick_still_see_it():
    patterns = r"""[patterns.fields.it]
    mentions = [{ find = 'thrombosis \[x\]', value = 'yes' }]"""
    assert read_flag("Thrombosis [x]", patterns) == "yes"


def test_a_discharge_flag_is_denied_and_a_relatives_is_left_out():
    text = "No shock or acute kidney injury. His grandma has dementia. No family support."
    values = read_case(built_in_schema("discharge"), [Report("discharge", text)])
    keys = ("aki_present", "cognitive_impairment", "social_support_absent")
    assert [values[key].text for key in keys] == ["no", "", "yes"]


def test_a_report_in_another_language_is_not_read_and_the_value_says_why():
    value = read("perineural_invasion", FRENCH)
    assert value.state is State.NOT_INFERRED
    assert "seems to be in French" in value.detail
    assert [flag.message for flag in value.flags] == [value.detail]


def test_a_scan_that_came_out_as_nonsense_is_called_garbled():
    scraps = " ".join(f"{one}l'{other}Ii{one}" for one in "bcfgkqr" for other in "mnpvwxz")
    assert "is garbled, as by a poor scan" in read("perineural_invasion", scraps).detail


def test_the_english_reports_of_a_case_are_still_read(schema):
    reports = [Report("pathology", FRENCH), Report("consultation", "He is a former smoker.")]
    value = read_case(schema, reports)["smoking_history"]
    assert value.text == "former"
    assert "The pathology report seems to be in French" in value.flags[0].message


def test_patterns_that_were_written_for_a_language_read_it():
    text = "Une thrombose est présente dans la veine."
    silent = "[patterns.fields.it]\nmentions = [{ find = 'thrombose', value = 'yes' }]"
    telling = silent.replace(
        "value =", "readings = [{ before = 'sans ', skip = true }, {}], value ="
    )
    assert read_flag(text, silent) == ""
    assert read_flag(text, f"[patterns]\nlanguages = ['French']\n{silent}") == "yes"
    assert read_flag(text, telling) == "yes"


def test_the_evidence_of_an_amended_value_is_the_amendment():
    text = "p16: negative.\nAmended report: p16 is positive."
    value = read("p16_status", text)
    assert (quoted(value, text), value.flags) == (["p16 is positive"], ())


def test_an_amendment_may_be_a_report_of_its_own(schema):
    first = Report("pathology", "Resection. Perineural invasion is present. Tumor size: 2 cm.")
    notice = Report("pathology", "Corrected report: perineural invasion is not identified.")
    values = read_case(schema, [first, notice])
    assert (values["perineural_invasion"].text, values["primary_tumor_size"].text) == (
        "absent",
        "20",
    )


@pytest.mark.parametrize("kind", ["pathology", "Pathology amendment", "correction"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_amendment_holds_however_it_is_filed(schema, kind, order):
    first = Report("pathology", "Glossectomy: carcinoma, pT2 pN1. Perineural invasion is present.")
    notice = Report(kind, "Corrected report: pN0. Perineural invasion is not identified.")
    values = read_case(schema, [first, notice][::order])
    stage, invasion = values["pathological_tnm"], values["perineural_invasion"]
    assert (stage.text, invasion.text, invasion.flags) == ("T2N0", "absent", ())


def test_an_amendment_does_not_replace_a_later_report(schema):
    notice = Report("pathology", "Corrected report: p16 is negative.", date(2021, 3, 1))
    later = Report("pathology", "Resection. p16 is positive.", date(2021, 4, 1))
    value = read_case(schema, [later, notice])["p16_status"]
    assert value.text == "positive"
    assert value.flags


def test_an_amended_count_replaces_only_that_of_its_specimen():
    text = (
        "A. Metastatic carcinoma in 2 of 20 lymph nodes.\nB. Metastatic carcinoma in 1 of 7 lymph "
        "nodes.\nAmendment: metastatic carcinoma in 4 of 20 lymph nodes."
    )
    assert read("positive_lymph_nodes", text).text == "5"


def test_an_addendum_on_a_few_slides_replaces_nothing():
    text = (
        "Metastatic carcinoma in 5 of 42 lymph nodes.\nAddendum: slide 7 shows benign lymph nodes."
    )
    assert read("lymph_node_status", text).text == "present"
