import csv
import io
import json
import re
import subprocess
import zipfile
from importlib import import_module
from pathlib import Path

import openpyxl
import pytest
from django.core.management import CommandError
from django.urls import reverse

from extraction.schema import built_in_source, parse_schema
from reviewapp.exports.formats import FORMATS
from reviewapp.files.redcap_schemas import schema_from_dictionary
from reviewapp.files.sources import File
from reviewapp.runs.models import Flag, Value
from tests import factories, needs
from tests.commands import command

pytestmark = pytest.mark.django_db

AWKWARD = ["=x", "+ve", "@a", "3/12"]
VALUES = {
    "001017": {
        **{"sex": "F", "anatomic_site": "oral cavity", "primary_tumor_size": "2,5 cm"},
        **{"pathological_tnm": "ypT2 ypN1", "ecog_status": "1", "p16_status": "negative"},
        **{"pet_suv": "Not inferred", "pack_years": "1 or 2", "presenting_symptoms": "=pain"},
    },
    "12E3": {"sex": "M"},
}


@pytest.fixture
def export(tmp_path):
    def export(form, values=VALUES, schema="head_and_neck", thing="values"):
        study = factories.study(cases=0, name="s", schema_source=built_in_source(schema))
        factories.values(study, values, "r")
        command("export", "s", thing, "--run", "r", "--format", form, "--out", tmp_path / "out")
        return (tmp_path / "out").read_bytes()

    return export


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.slow
def test_a_list_filtered_to_19_cases_exports_19_rows_and_no_formula_or_date(client):
    study = factories.study(cases=0)
    written = {f"C{n:02}": {"presenting_symptoms": AWKWARD[n % 4]} for n in range(25)}
    run = factories.values(study, written | {"-": {"presenting_symptoms": "a"}})
    for value in Value.objects.order_by("-pk")[:19]:
        Flag.objects.create(value=value, source="test", message="Look.")
    client.force_login(factories.member(study, "analyst"))
    page = client.get(reverse("run", args=[study.pk, run.pk]), {"show": "flagged"}).text
    files = {
        form: client.get(address.replace("&amp;", "&")).getvalue()
        for address, form in re.findall(r'href="([^"]+as=(\w+))"', page)
    }
    for form in ("wide", "csv"):
        rows = rows_of(files[form])
        assert len(rows) == 19
        assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    cells = list(openpyxl.load_workbook(io.BytesIO(files["xlsx"]))["values"].iter_rows(min_row=2))
    assert len(cells) == 19
    assert {cell.data_type for row in cells for cell in row} == {"s"}
    assert {cell.value for row in cells for cell in row} >= {*AWKWARD, "-"}
    assert "REDCap cannot take “-”" in files["redcap"].decode()
    assert unzipped(files["fhir"])["Patient.ndjson"].count(b"\n") == 19


def test_ids_stay_five_cases_through_import_the_join_with_outcomes_and_export():
    study, ids = factories.study(cases=0, name="s"), ["001017", "100000", "1017", "12E3", "NA"]
    factories.upload(study, "case_id,text\n" + "".join(f"{each},Male.\n" for each in ids))
    factories.run(study)
    times = "".join(f"{each},{at},1\n" for at, each in enumerate(ids, start=1))
    factories.outcomes(study, f"case_id,os_months,os_event\n{times}")
    rows, _ = command("export", "s", "cohort")
    assert [(row["case_id"], float(row["OS_months"])) for row in rows] == [
        (each, at) for at, each in enumerate(ids, start=1)
    ]


def test_a_workbook_has_numbers_a_dictionary_and_imports_again(export, tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(data := export("xlsx")))
    header, first, _ = book["values"].values
    row = dict(zip(header, first, strict=True))
    assert (row["case_id"], row["primary_tumor_size"]) == ("001017", 25)
    assert (row["pet_suv"], row["pack_years"]) == ("Not inferred", "Unreadable: 1 or 2")
    assert [each[0] for each in book["dictionary"].values][1:] == list(header[1:])
    (tmp_path / "a.xlsx").write_bytes(data)
    command("import_values", "s", tmp_path / "a.xlsx", "--run", "again")
    first, again = (command("export", "s", "values", "--run", each)[0] for each in ("r", "again"))
    assert [row["state"] for row in again] == [row["state"] for row in first]


@pytest.mark.parametrize(
    ("schema", "values", "expected"),
    [
        ("head_and_neck", VALUES, {"sex": "2", "pet_suv": "", "pet_suv_state": "not_inferred"}),
        (
            "discharge",
            {"A": {"admission_reasons": "cardiac_acs", "aki_present": "yes"}},
            {"admission_reasons___1": "0", "admission_reasons___2": "1"},
        ),
    ],
)
def test_redcap_records_follow_their_dictionary_which_starts_a_schema(
    export, schema, values, expected
):
    files = unzipped(export("redcap", values, schema))
    allowed = {}
    for each in rows_of(files["dictionary.csv"]):
        name, _, _, kind, label, choices, _, validation, *rest = each.values()
        assert (len(rest), bool(label)) == (10, True)
        assert re.fullmatch("[a-z][a-z0-9]*(_[a-z0-9]+)*", name)
        codes = [choice.partition(",")[0] for choice in choices.split(" | ")]
        if kind == "checkbox":
            allowed |= {f"{name}___{code}": "[01]" for code in codes}
        else:
            numbers = {"integer": r"\d+", "number": r"\d+(\.\d+)?"}
            allowed[name] = "|".join(codes) or numbers.get(validation, ".*")
    records = rows_of(files["records.csv"])
    assert list(records[0]) == list(allowed)
    for row in records:
        assert all(re.fullmatch(allowed[name], cell) for name, cell in row.items() if cell)
    assert records[0].items() >= expected.items()

    source, notes = schema_from_dictionary(File.of("dictionary.csv", files["dictionary.csv"]))
    own = parse_schema(built_in_source(schema)).by_key
    started = parse_schema(source).fields
    assert ({each.key for each in started}, notes) == (set(next(iter(values.values()))), ())
    assert all(each.option_values == own[each.key].option_values for each in started)


def test_redcap_gets_no_apostrophe_and_a_spreadsheet_no_formula(export):
    written = {f"C{at}": {"presenting_symptoms": each} for at, each in enumerate(AWKWARD)}
    records = rows_of(unzipped(export("redcap", written))["records.csv"])
    assert [row["presenting_symptoms"] for row in records] == [" =x", " +ve", " @a", "3/12"]


def test_an_id_that_redcap_would_merge_is_refused(export):
    with pytest.raises(CommandError, match="REDCap cannot take"):
        export("redcap", {"a1": {"sex": "F"}, "A1": {"sex": "M"}})


def test_a_hospitals_dictionary_starts_a_schema_without_its_identifiers():
    text = (
        "field_name,form_name,field_type,field_label,select_choices_or_calculations,"
        "text_validation_type_or_show_slider_number,identifier\n"
        "study_id,intake,text,Id,,,\nname,intake,text,Name,,,y\nbmi,intake,calc,BMI,[a]/[b],,\n"
        'er,intake,radio,<b>ER</b> status,"1, Positive, any | 0, Negative",,\n'
        "seen,visit,text,Seen,,date_dmy,\nchemo,visit,yesno,Chemotherapy?,,,\n"
    )
    source, notes = schema_from_dictionary(File.of("Breast_DataDictionary_2026.csv", text.encode()))
    assert [
        (each.label, each.type, each.option_values) for each in parse_schema(source).fields
    ] == [
        ("ER status", "choice", ("Positive, any", "Negative")),
        ("Seen", "date", ()),
        ("Chemotherapy?", "choice", ("yes", "no")),
    ]
    assert [each.split()[0] for each in notes] == ["name", "bmi"]


def test_fhir_resources_are_valid_refer_to_each_other_and_carry_mcode(export):
    pytest.importorskip("fhir.resources", reason="needs fhir.resources")
    found = [
        json.loads(line) for each in unzipped(export("fhir")).values() for line in each.splitlines()
    ]
    addresses = {f"{each['resourceType']}/{each['id']}" for each in found}
    assert len(addresses) == len(found)
    for each in found:
        kind = each["resourceType"]
        getattr(import_module(f"fhir.resources.R4B.{kind.lower()}"), kind).model_validate(each)
        assert kind == "Patient" or each["subject"]["reference"] in addresses
    profiled = {
        each["meta"]["profile"][0].split("/mcode-")[1]: each for each in found if "meta" in each
    }
    assert profiled["tnm-regional-nodes-category"]["valueCodeableConcept"]["text"] == "ypN1"
    assert profiled["tumor-size"]["component"][0]["valueQuantity"]["value"] == 25
    assert profiled["ecog-performance-status"]["valueInteger"] == 1
    assert profiled["primary-cancer-condition"]["bodySite"] == [{"text": "oral cavity"}]
    absent = {
        each["code"]["coding"][0]["code"]: each["dataAbsentReason"]
        for each in found
        if "dataAbsentReason" in each
    }
    assert [absent[each]["coding"][0]["code"] for each in ("pet_suv", "pack_years")] == [
        "unknown",
        "as-text",
    ]
    assert {each["status"] for each in found if "status" in each} == {"preliminary"}


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ("csv", b",>5"),
        ("wide", b"A,>5"),
        ("redcap", b"5,more_than"),
        ("fhir", b'"comparator": ">"'),
    ],
)
@pytest.mark.parametrize("thing", ["values", "cohort"])
def test_a_bound_does_not_pass_for_an_exact_number(export, thing, form, said):
    data = export(form, {"A": {"pet_suv": ">5"}}, thing=thing)
    assert said in (b"".join(unzipped(data).values()) if data[:2] == b"PK" else data)


def resources_in(data):
    return [json.loads(line) for file in unzipped(data).values() for line in file.splitlines()]


def test_fhir_resources_are_valid_under_mcode_4(export):
    modules = Path(needs.service("TEST_MCODE", "the folder that scripts/install-mcode fills"))
    more = {"clinical_tnm": "cT1 cN0 cM0", "karnofsky_status": "90", "primary_tumor_size": ">4 cm"}
    found = resources_in(export("fhir", VALUES | {"C": more}))
    profiled = {
        one["meta"]["profile"][0].split("/mcode-")[1]: one for one in found if "meta" in one
    }
    assert len(profiled) == 9
    spoilt = {**profiled["tnm-primary-tumor-category"]}
    del spoilt["method"]
    checked = subprocess.run(
        [needs.program("node"), Path(__file__).with_name("mcode.cjs")],
        input="\n".join(map(json.dumps, [*found, spoilt])),
        env={"NODE_PATH": str(modules / "node_modules")},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    *errors, of_spoilt = json.loads(checked.stdout)
    assert errors == [[]] * len(found)
    assert of_spoilt == ["Observation.method: Missing required property"]


def test_a_stage_names_an_edition_only_if_the_reports_name_one(tmp_path):
    study = factories.study(cases=0, name="s")
    said = {"A": ["AJCC 8th edition"], "B": ["None."], "C": ["AJCC 7", "AJCC 8"], "D": ["UICC 8"]}
    for case_id, texts in said.items():
        factories.reports(study, case_id, **dict(zip(["pathology", "note"], texts, strict=False)))
    factories.values(study, {case_id: {"pathological_tnm": "pT1"} for case_id in said}, "r")
    command("export", "s", "values", "--run", "r", "--format", "fhir", "--out", tmp_path / "o")
    found = resources_in((tmp_path / "o").read_bytes())
    codes = [one["method"]["coding"][0]["code"] for one in found if "method" in one]
    assert codes == ["897275008", "unknown", "unknown", "unknown"]


def cohort_as(form, tmp_path):
    command("export", "s", "cohort", "--format", form, "--out", tmp_path / f"{form}.zip")
    return (tmp_path / f"{form}.zip").read_bytes()


def test_a_study_of_outcomes_alone_exports_them_in_every_form(tmp_path):
    rows = ["id,OS months,OS,Âge,2nd arm,record id2,年", "A,1.5,1,61,=x,1,a", "B,,0,0.00001,y,2,b"]
    factories.outcomes(factories.study(cases=0, name="s"), "\n".join(rows))
    files = unzipped(cohort_as("redcap", tmp_path))
    first, second = rows_of(files["records.csv"])
    assert list(first) == [row["Variable / Field Name"] for row in rows_of(files["dictionary.csv"])]
    assert all(re.fullmatch("[a-z][a-z0-9_]*", name) for name in first)
    assert list(first.values()) == ["A", "1.5", "1", "61", " =x", "1", "a"]
    assert list(second.values())[:4] == ["B", "", "", "0.00001"]
    (tally,), _ = command("import_outcomes", "again", tmp_path / "redcap.zip")
    assert (tally["kept"], tally["kept_events"]) == ("1", "1")
    assert rows_of(cohort_as("wide", tmp_path))[0]["OS_months"] == "1.5"
    book = openpyxl.load_workbook(io.BytesIO(cohort_as("xlsx", tmp_path)))
    assert [row[0] for row in book["dictionary"].values][1:] == list(next(book["values"].values))[
        1:
    ]
    found = resources_in(cohort_as("fhir", tmp_path))
    assert [one["valueQuantity"]["value"] for one in found[2:5]] == [1.5, 1, 61]


def test_the_redcap_export_comes_in_again_with_its_bounds_and_abstentions(export, tmp_path):
    values = {"A": {"sex": "F", "pet_suv": ">5", "p16_status": "Not inferred"}}
    (tmp_path / "a.zip").write_bytes(export("redcap", values))
    command("import_values", "s", tmp_path / "a.zip", "--run", "again")
    first, again = (
        command("export", "s", "values", "--run", run, "--format", "wide")[0]
        for run in ("r", "again")
    )
    assert again == first


@pytest.mark.parametrize("form", ["csv", "wide", "xlsx", "redcap"])
def test_a_field_labelled_case_id_has_a_column_of_its_own(tmp_path, form):
    fields = "".join(
        f'[[fields]]\nkey = "{key}"\nlabel = "{label}"\ntype = "text"\ndefinition = "It."\n'
        for key, label in [("case_id", "Case ID"), ("note", "Note"), ("note_source", "From")]
    )
    study = factories.study(cases=0, name="s", schema_source=f'name = "s"\ntitle = "S"\n{fields}')
    factories.values(study, {"A": {"case_id": "S19-1", "note": "n", "note_source": "f"}})
    file = tmp_path / f"a.{FORMATS[form].extension}"
    file.write_bytes(cohort_as(form, tmp_path))
    if form == "csv":
        header = file.read_text("utf-8-sig").splitlines()[0].split(",")
        assert len(set(header)) == len(header) == 7
    command("import_values", "s", file, "--run", "again")
    rows, _ = command("export", "s", "values", "--run", "again")
    assert [(row["case_id"], row["value"]) for row in rows] == [
        ("A", v) for v in ("S19-1", "n", "f")
    ]
