"""PDFs that are marked up, filled in, or scanned the wrong way up."""

import io
import random

import pypdfium2
import pytest
from PIL import Image

from tests import documents, factories, needs
from tests.documents import pdf, printed

LABELS = (
    printed(50, 700, "Size:          mm")
    + printed(50, 680, "Invasion:    Present    Absent")
    + printed(50, 660, "Grade:")
    + printed(50, 640, "Comment")
    + printed(50, 560, "Signed")
)
FILLED = ["Size: 26 mm", "Invasion: ☐ Present ☒ Absent", "Grade: G2", "Comment", "Close.", "Signed"]


def field(name, kind, rect, more):
    return f"/Subtype/Widget /F 4 /T ({name}) /FT/{kind} /Rect [{rect}] {more}"


FIELDS = [
    field("absent", "Btn", "178 678 188 688", "/V/Yes /AS/Yes"),
    field("size", "Tx", "85 696 135 710", "/V (26)"),
    field("present", "Btn", "112 678 122 688", "/V/Off /AS/Off"),
    field("grade", "Ch", "95 656 150 670", "/Ff 131072 /V (G2) /Opt [(G1) (G2)]"),
    field("comment", "Tx", "50 580 300 634", "/Ff 4096 /V (Close.)"),
    field("empty", "Tx", "100 556 200 570", ""),
]


def read(data):
    (row,) = factories.rows_of(data, "7_pathology.pdf")
    return row


def lines_of(data):
    return [" ".join(line.split()) for line in read(data)["text"].splitlines()]


@pytest.mark.parametrize("is_form", [True, False])
def test_a_forms_ticks_and_entries_stay_beside_their_labels(is_form):
    assert lines_of(pdf(LABELS, *FIELDS, is_form=is_form)) == FILLED


def test_a_list_gives_what_is_shown_and_a_hidden_field_nothing():
    grade = field("grade", "Ch", "95 656 150 670", "/Ff 131072 /V (2) /Opt [[(1)(G1)] [(2)(G2)]]")
    hidden = "/Subtype/Widget /F 2 /T (a) /FT/Tx /Rect [160 656 200 670] /V (G9)"
    assert lines_of(pdf(printed(50, 660, "Grade:"), grade, hidden)) == ["Grade: G2"]


@pytest.mark.parametrize(
    "tick",
    [
        printed(179, 680, "4", "Z"),
        printed(180, 680, "X"),
        "178 678 m 188 688 l S\n",
        "q 178 678 10 10 re f 1 G 180 683 m 182 680 l 186 686 l S Q\n",
    ],
    ids=["dingbat", "letter", "drawn", "white"],
)
def test_so_do_those_of_a_form_that_was_flattened(tick):
    boxes = "112 678 10 10 re S 178 678 10 10 re S\n"
    entries = tick + printed(88, 700, "26") + printed(97, 660, "G2")
    assert lines_of(pdf(LABELS + boxes + entries))[:3] == FILLED[:3]


def test_and_of_one_that_pdfium_flattened():
    form = pypdfium2.PdfDocument(pdf(LABELS, FIELDS[1], FIELDS[3]))
    form.init_forms()
    form[0].flatten()
    form.save(saved := io.BytesIO())
    assert lines_of(saved.getvalue())[:3:2] == ["Size: 26 mm", "Grade: G2"]


def test_what_is_typed_over_a_blank_takes_its_place():
    typed = "/Subtype/FreeText /Rect [92 696 120 710] /Contents (26) /DA (/F 10 Tf)"
    assert lines_of(pdf(printed(50, 700, "Size: ________ mm"), typed)) == ["Size: 26 mm"]


def test_two_columns_of_prose_are_not_mixed():
    left, right = ["Diagnosis:", "Carcinoma of", "the tongue."], ["Margins are", "clear of", "it."]
    drawing = "".join(
        printed(x, 700 - 14 * at, line)
        for x, column in [(50, left), (300, right)]
        for at, line in enumerate(column)
    )
    assert lines_of(pdf(drawing)) == left + right


def test_a_label_of_two_lines_in_a_table_stays_whole():
    cells = printed(50, 700, "Perineural") + printed(50, 688, "invasion:") + printed(200, 700, "no")
    assert lines_of(
        pdf(cells + printed(50, 670, "Grade:") + printed(50, 650, "End") + printed(200, 670, "2"))
    ) == [*("Perineural", "invasion:", "no", "Grade: 2", "End")]


def test_an_entry_in_another_font_needs_no_colon():
    labels = printed(50, 700, "Tumor size") + printed(50, 680, "Grade")
    entries = printed(200, 700, "26 mm", "H") + printed(200, 680, "2", "H")
    assert lines_of(pdf(labels + entries)) == ["Tumor size 26 mm", "Grade 2"]


def test_a_stamp_in_the_margin_stays_out_of_the_lines():
    stamp = f"q 0 1 -1 0 500 640 cm {printed(0, 0, 'Copy for file', 'H')} Q\n"
    found = lines_of(pdf(printed(50, 700, "Size: 26 mm") + stamp + printed(50, 680, "Grade: two")))
    assert found == ["Size: 26 mm", "Grade: two", "Copy for file"]


SIZE = printed(50, 700, "Size: 126 mm")


@pytest.mark.parametrize(
    ("data", "size"),
    [
        (pdf(SIZE + "86 703 m 92 703 l S"), "26"),
        (pdf(SIZE + "86 702.5 6 0.6 re f"), "26"),
        (pdf(f"0 1 -1 0 800 0 cm {SIZE} 86 703 m 92 703 l S", page="/Rotate 90"), "26"),
        (
            pdf(
                SIZE,
                "/Subtype/StrikeOut /Rect [0 0 600 800] /QuadPoints [86 709 92 709 86 697 92 697]",
            ),
            "26",
        ),
        (pdf(SIZE + "86 698.5 m 104 698.5 l S"), "126"),
        (pdf(SIZE + "20 703 m 580 703 l S"), "126"),
    ],
    ids=["line", "bar", "landscape", "annotation", "underline", "border"],
)
def test_only_a_line_through_the_words_strikes_them(data, size):
    assert lines_of(data) == [f"Size: {size} mm"]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_scan_is_read_whichever_way_up_it_is(degrees):
    needs.program("tesseract")
    lines = ["Tumor size: 26 mm", "Perineural invasion: not identified", "Margins are clear"]
    found = lines_of(documents.scan("\n".join(lines), degrees))
    assert list(filter(None, found)) == lines


def test_a_scan_that_is_legible_no_way_up_is_set_aside():
    needs.program("tesseract")
    scan = pypdfium2.PdfDocument(documents.scan("Perineural invasion is not seen here\n" * 4))
    mirrored = scan[0].render(scale=2).to_pil().transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    mirrored.save(saved := io.BytesIO(), "PDF", resolution=300)
    assert "not legible" in read(saved.getvalue()).problem


def test_any_arrangement_of_words_and_fields_loses_none():
    chance = random.Random(0)
    for _ in range(30):
        places = chance.sample(
            [(x, y) for x in range(50, 500, 70) for y in range(600, 700, 14)], 12
        )
        drawing = "".join(printed(x, y, f"w{at}:") for at, (x, y) in enumerate(places[:9]))
        fields = [
            field(f"f{at}", "Tx", f"{x} {y - 3} {x + 40} {y + 9}", f"/V (w{at}:)")
            for at, (x, y) in enumerate(places[9:], start=9)
        ]
        words = read(pdf(drawing, *fields))["text"].split()
        assert sorted(words) == sorted(f"w{at}:" for at in range(12))
