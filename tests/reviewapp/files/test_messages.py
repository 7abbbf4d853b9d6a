"""HL7 v2, as laboratories send it."""

import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewapp.errors import Refused
from tests import documents, factories, needs
from tests.factories import rows_of


def result(value, name="", kind="TX", unit="", status="F"):
    return f"OBX|1|{kind}|{name}||{value}|{unit}|||||{status}"


def order(status="F", issued="20210305", code="11529-5^Surgical pathology^LN", number="S21-7"):
    return f"OBR|1||{number}|{code}|||202103010930{'|' * 15}{issued}|||{status}"


def message(*segments, patient="7^^^H^MR", kind="ORU^R01", charset=""):
    header = f"MSH|^~\\&|LIS|H|REG|S|20210305||{kind}|1|P|2.5.1||||||{charset}"
    return "\r".join([header, f"PID|1||{patient}", *segments]) + "\r"


def read(text, name="a.hl7", encoding="utf-8"):
    return rows_of(text.encode(encoding), name)


def text_of(*results):
    (row,) = read(message(order(), *results))
    assert row.problem == ""
    return row["text"]


def test_the_shared_case():
    (row,) = rows_of(needs.shared("cases/files/pathology.hl7").read_bytes(), "pathology.hl7")
    assert [row[name] for name in ("case_id", "kind", "date", "report_id")] == [
        *("7", "pathology", "2021-03-01", "S21-7")
    ]
    assert row["text"].endswith("\nTumor size: 26 mm\nPerineural invasion: not identified")


@pytest.mark.parametrize("name", ["a.hl7", "a.txt", "results"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda one, two: one + two,
        lambda one, two: f"\ufeff{one}\r{two}".replace("\r", "\r\n"),
        lambda one, two: (one + two).replace("\r", "\n"),
        lambda one, two: f"\x0b{one}\x1c\r\x0b{two}\x1c\r",
        lambda one, two: f"FHS|^~\\&\rBHS|^~\\&|LIS\r{one}{two}BTS|2\rFTS|1\r",
        lambda one, two: (one + two).replace("|", "#").replace("^", "$"),
    ],
    ids=["plain", "windows", "unix", "framed", "batch", "separators"],
)
def test_messages_are_read_however_they_were_saved(saved, name):
    one = message(order(), result("One"), patient="123-45^^^^SS~007^^^H^MR")
    rows = read(saved(one, message(order(), result("Two"), patient="8")), name)
    assert [(row["case_id"], row["text"], row.problem) for row in rows] == [
        *(("007", "One", ""), ("8", "Two", ""))
    ]


@pytest.mark.parametrize(
    ("results", "text"),
    [
        ([result("a", "1^Gross"), result("", "1^Gross"), result("b", "1^Gross")], "Gross:\na\n\nb"),
        ([result("26", "1^Size", "NM", "mm^millimetre")], "Size: 26 mm"),
        ([result("<^1", "1^Margin", "SN", "mm")], "Margin: <1 mm"),
        ([result("2^Not identified^L", "1^Invasion", "CWE")], "Invasion: Not identified"),
        ([result(r"H\T\E \H\2\N\\S\3\.sp 2\\XC3A9\\X0D0A\x")], "H&E 2^3\né\nx"),
        ([result(r"H&E 10^3 and\or the rest")], r"H&E 10^3 and\or the rest"),
        ([result("126", status="D"), result("26"), "NTE|1||Phoned"], "26\nComment: Phoned"),
        ([result("one\ntwo"), f"  {result('three')}"], "one\ntwo\nthree"),
        ([result(r"{\E\rtf1 {\E\strike 1}26}", kind="FT")], "26"),
    ],
    ids=["lines", "unit", "bound", "code", "escapes", "unescaped", "deleted", "line end", "rtf"],
)
def test_invariant_2_every_result_is_in_the_text(results, text):
    assert text_of(*results) == text


def test_an_attached_report_is_read():
    encoded = base64.b64encode(documents.pdf(documents.printed(50, 700, "Size: 26 mm"))).decode()
    pieces = [result(f"^AP^PDF^Base64^{half}", kind="ED") for half in (encoded[:99], encoded[99:])]
    assert text_of(result("See attached."), *pieces) == "See attached.\n\nSize: 26 mm"


def test_the_character_set_that_a_message_names_is_believed():
    (row,) = read(message(order(), result("węzły"), charset="8859/2"), encoding="iso8859-2")
    assert row["text"] == "węzły"


def test_each_patient_and_order_of_a_message_has_its_own_report():
    synopsis = order(code="60568-3^Synoptic report^LN")
    segments = [order(), result("a"), order(), result("b"), synopsis, result("c"), "PID|2||8"]
    rows = read(message(*segments, order(number="S21-8"), result("d")))
    assert [(row["case_id"], row["report_id"], row["text"]) for row in rows] == [
        *(("7", "S21-7", "a\n\nb"), ("7", "S21-7 60568-3", "c"), ("8", "S21-8", "d"))
    ]


FIRST = message(order(), result("Size: 126 mm"))
CORRECTED = message(order("C", "20210309"), result("Size: 26 mm"))


@pytest.mark.django_db
def test_a_corrected_result_is_a_new_version_and_an_addendum_another_report():
    study = factories.study(cases=0)
    addendum = message(order("C", "20210312"), result("p16 positive", "35265-8^Addendum"))
    counts = [
        (done.new, done.unchanged, done.changed)
        for text in (FIRST, CORRECTED, FIRST + CORRECTED, addendum)
        for done in [factories.upload(study, text, "a.hl7")]
    ]
    assert counts == [(1, 0, 0), (0, 0, 1), (0, 1, 0), (1, 0, 0)]
    current = study.cases.get().reports.filter(is_current=True)
    assert set(current.values_list("text", "version")) == {
        *(("Size: 26 mm", 2), ("Addendum: p16 positive", 1))
    }


def test_only_the_latest_result_is_taken_in_whatever_order_they_come():
    early = message(order("P", "20210310"), result("Pending"))
    rows = rows_of(documents.zipped({"a.hl7": CORRECTED, "b.txt": FIRST + early}), "a.zip")
    assert [row.problem for row in rows] == ["", *["a.hl7, message 1 is a later version of it"] * 2]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (message(order("X", number="S2")), "cancelled"),
        (message(order("I", "20210401")), "no results yet"),
        (message(kind="ADT^A01"), "of type ADT"),
        (message(), "no order"),
        (message(order(number="S2"), result("http://a/1", kind="RP")), "only a link"),
        (message(order(number="S2"), result("Half"), "DSC|1"), "sent in pieces"),
        (message(order(number="S2"), result("Half"), "the rest"), "no segment"),
        ("MSH|\r", "not a valid"),
    ],
)
def test_a_message_that_gives_no_report_is_set_aside(other, cause):
    first, second = read(FIRST + other)
    assert (first.problem, second.place) == ("", "message 2")
    assert cause in second.problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"BHS|^~\\&|\r{FIRST}", "cut off"),
        (f"BHS|^~\\&|\r{FIRST}BTS|2\r", "should hold 2 messages, and holds 1"),
        ("case_id,text", "does not begin as HL7"),
    ],
)
def test_a_batch_that_is_not_whole_is_refused(text, cause):
    with pytest.raises(Refused, match=cause):
        read(text)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(9, len(FIRST)), st.integers(0, 9), st.text("|^~\\&\r\nXA1.", max_size=6))
def test_a_damaged_message_is_read_or_set_aside(at, lost, put):
    rows = read(FIRST[:at] + put + FIRST[at + lost :])
    assert rows
    assert all(row.problem or "text" in row.cells for row in rows)
