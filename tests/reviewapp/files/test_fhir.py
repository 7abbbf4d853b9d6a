import gzip
import json

import pytest

from reviewapp.errors import Refused
from reviewapp.files import content
from tests.documents import attachment, json_lines, resource, zipped
from tests.factories import rows_of

KIND = "DocumentReference"


def read(*resources):
    return rows_of(json_lines(resources), "a.ndjson")


def test_a_bulk_export_gives_its_reports_with_kind_date_and_id():
    latin = attachment("Hôpital".encode("latin-1"), "text/plain; charset=ISO-8859-1")
    note = resource(KIND, "007", latin, attachment(b"<p>Other</p>", "text/html"), id="n1")
    note |= {"type": {"text": "Consult note"}, "date": "2019-04-03T23:30:00-05:00"}
    files = {"a.ndjson": json_lines([note]), "b.ndjson": json_lines([{"resourceType": "Patient"}])}
    (row,) = rows_of(zipped(files), "export.zip")
    assert [row[each] for each in ("case_id", "kind", "date", "report_id", "text")] == [
        *("007", "consultation", "2019-04-03", "n1", "Hôpital")
    ]


def test_invariant_2_parts_of_one_type_are_all_read_and_so_is_a_conclusion():
    parts = resource("DiagnosticReport", "1", attachment(b"Report."), attachment(b"Addendum."))
    bare = resource("DiagnosticReport", "2", text={"div": "<div>Gross.</div>"}, conclusion="pT2")
    assert [row["text"] for row in read(parts, bare)] == ["Report.\n\nAddendum.", "Gross.\npT2"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"status": "entered-in-error"}, "its status is entered-in-error"),
        ({"content": [{"attachment": {"contentType": "text/plain", "url": "Binary/1"}}]}, "a link"),
        ({"content": [{"attachment": attachment(b"%PDF", "application/pdf")}]}, "damaged"),
        ({"subject": "Patient/1"}, "not a valid FHIR"),
        ({"content": [{"attachment": {"contentType": "text/plain", "data": "a"}}]}, "not a valid"),
    ],
)
def test_a_resource_that_cannot_be_read_is_set_aside_by_its_line(changes, cause):
    good = resource(KIND, "1", attachment(b"Words."))
    first, second = read(good, good | changes)
    assert (first.problem, second.place) == ("", "line 2")
    assert cause in second.problem


def test_a_file_that_was_cut_off_is_refused():
    with pytest.raises(Refused, match=r"Line 2 of a\.ndjson"):
        rows_of(json_lines([resource(KIND, "1")] * 2)[:-9], "a.ndjson")


def test_contained_patients_stay_apart_and_a_cover_note_is_not_the_report():
    forms = attachment(b"See attached."), attachment(b"<p>Invasive carcinoma.</p>", "text/html")
    rows = read(
        *(
            resource("DiagnosticReport", "", *forms, subject={"reference": "#p"})
            | {"contained": [{"id": "p", "identifier": [{"value": each}]}]}
            for each in "12"
        )
    )
    assert [(row["case_id"], row["text"]) for row in rows] == [
        (each, "Invasive carcinoma.") for each in "12"
    ]


def bundle(*resources):
    entries = [{"fullUrl": f"urn:uuid:u{at}", "resource": own} for at, own in enumerate(resources)]
    return {"resourceType": "Bundle", "entry": entries}


NOTES = [resource(KIND, case_id, attachment(b"Words.")) for case_id in "12"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", json.dumps(bundle(*NOTES), indent=2).encode()),
        ("a.json", json.dumps(bundle(bundle(NOTES[0]), NOTES[1])).encode()),
        ("a.json", json.dumps(NOTES).encode()),
        ("a.json", json_lines(NOTES)),
        ("a.ndjson", json_lines(map(bundle, NOTES))),
        ("a.ndjson.gz", gzip.compress(json_lines(NOTES))),
        ("a.zip", zipped({"a.ndjson.gz": gzip.compress(json_lines(NOTES))})),
        (
            "a.zip",
            zipped(
                {
                    "a.json": json.dumps(bundle(NOTES[0])),
                    "b.ndjson.gz": gzip.compress(json_lines(NOTES[1:])),
                }
            ),
        ),
    ],
    ids=["bundle", "nested", "list", "lines", "bundles", "gz", "zipped gz", "mixed"],
)
def test_resources_are_read_in_bundles_and_gzipped(name, data):
    assert [(row["case_id"], row["text"], row.problem) for row in rows_of(data, name)] == [
        (case_id, "Words.", "") for case_id in "12"
    ]


def test_references_are_followed_within_a_bundle():
    patient = {"resourceType": "Patient", "id": "007"}
    binary = {"resourceType": "Binary", "id": "b"} | attachment(b"Words.")
    note = resource(KIND, "", {"url": "Binary/b"}, subject={"reference": "urn:uuid:u0"})
    (row,) = read(bundle(patient, binary, note))
    assert (row["case_id"], row["text"]) == ("007", "Words.")


def test_an_export_in_which_every_document_is_superseded_says_so():
    with pytest.raises(Refused, match=r"marked superseded \(2 of them\).*DiagnosticReport"):
        read(*(note | {"status": "superseded"} for note in NOTES))


def test_a_note_that_comes_in_both_forms_or_two_versions_is_taken_once():
    def version(text, day):
        return resource(KIND, "2", attachment(text), id="a", meta={"lastUpdated": day})

    twin = resource("DiagnosticReport", "1", attachment(b"Words."))
    rows = read(NOTES[0], twin, version(b"New.", "2021-03-09"), version(b"Old.", "2021-03-05"))
    assert [row["text"] for row in rows if not row.problem] == ["Words.", "New."]


def test_a_gzipped_file_that_is_cut_off_or_too_large_is_refused(monkeypatch):
    data = gzip.compress(json_lines(NOTES * 100))
    with pytest.raises(Refused, match="cut off"):
        rows_of(data[:-20], "a.ndjson.gz")
    monkeypatch.setattr(content, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(Refused, match="over the limit"):
        rows_of(data, "a.ndjson.gz")
