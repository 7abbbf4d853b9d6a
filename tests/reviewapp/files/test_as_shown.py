"""What is struck out is not read, and a form's boxes are, in every format."""

import io

import openpyxl
import pytest
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from reviewapp.files.excel import xlsx_sheets
from reviewapp.files.sources import File
from tests import documents, needs
from tests.documents import paragraph, run, word
from tests.factories import rows_of

STRUCK = "<w:strike/>"
BY = 'w:id="1" w:author="A" w:date="2021-03-01T00:00:00Z"'
STYLES = (
    f'<w:style w:type="character" w:styleId="Gone"><w:name w:val="Gone"/><w:rPr>{STRUCK}</w:rPr>'
    '</w:style><w:style w:type="character" w:styleId="Heir"><w:name w:val="Heir"/>'
    '<w:basedOn w:val="Gone"/></w:style>'
)


def text_of(data, suffix):
    (row,) = rows_of(data.encode() if isinstance(data, str) else data, f"7_pathology.{suffix}")
    assert row.problem == ""
    return row["text"]


def lines_of(data, suffix):
    return [" ".join(line.split()) for line in text_of(data, suffix).splitlines() if line.strip()]


def in_font(text, font):
    return run(text, f'<w:rFonts w:ascii="{font}" w:hAnsi="{font}"/>')


def symbol(code, font="Wingdings"):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def form_field(kind, settings):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:name w:val="a"/>{settings}</w:ffData>'
        f'</w:fldChar></w:r><w:r><w:instrText xml:space="preserve"> {kind} </w:instrText></w:r>'
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def check_box(state):
    box = (
        f'<w:checkBox><w:sizeAuto/><w:default w:val="0"/><w:checked w:val="{state}"/></w:checkBox>'
    )
    return form_field("FORMCHECKBOX", box)


REPORT = {
    "Size: 26 mm": [run("Size: "), run("1", STRUCK), run("26 mm")],
    "Depth: 5 mm": [run("Depth: "), run("1", "<w:dstrike/>"), run("5 mm")],
    "Nodes: 3": [run("Nodes: "), run("2", '<w:rStyle w:val="Heir"/>'), run("3")],
    "Levels: 4": [run("Levels: "), run("4", '<w:rStyle w:val="Gone"/><w:strike w:val="0"/>')],
    "Grade: 2": [run("Grade: "), run("1", "<w:vanish/>"), run("2", '<w:u w:val="single"/>')],
    "Margin is involved": [
        run("Margin is "),
        f'<w:del {BY}><w:r><w:delText xml:space="preserve">not </w:delText></w:r></w:del>',
        f"<w:ins {BY}>{run('involved')}</w:ins>",
    ],
    "PNI: ☐ Present ☒ Absent": [
        *(run("PNI: "), symbol("F0A8"), run(" Present "), symbol("F0FE"), run(" Absent"))
    ],
    "LVI: ☒ Present ☐ Absent": [
        *(run("LVI: "), in_font("\uf0fd", "Wingdings"), run(" Present ")),
        *(in_font("\uf06f", "Wingdings"), run(" Absent")),
    ],
    "ENE: ☐ Present ☒ Absent": [
        *(run("ENE: "), check_box(0), run(" Present "), check_box(1), run(" Absent"))
    ],
    "Margin ≤ 1 mm": [run("Margin "), symbol("F0A3", "Symbol"), run(" 1 mm")],
}


@pytest.mark.parametrize("suffix", ["docx", "odt", "rtf", "html", "pdf"])
def test_a_report_reads_as_it_is_shown_however_libreoffice_saves_it(suffix, tmp_path, profile):
    body = "".join(paragraph(*runs) for runs in REPORT.values())
    (original := tmp_path / "a.docx").write_bytes(word(body, styles=STYLES))
    (saved,) = documents.convert([original], suffix, tmp_path / "saved", profile=profile)
    # LibreOffice leaves these out of the file: a box's state, and that a word is deleted.
    lost = {
        "rtf": {"ENE: ☐ Present ☒ Absent": "ENE: ⍰ Present ⍰ Absent"},
        "html": {"Margin is involved": "Margin is not involved"},
    }.get(suffix, {})
    assert lines_of(saved.read_bytes(), suffix) == [lost.get(line, line) for line in REPORT]


def test_a_word_file_reads_as_it_is_shown():
    body = "".join(paragraph(*runs) for runs in REPORT.values())
    assert lines_of(word(body, styles=STYLES), "docx") == list(REPORT)


@pytest.mark.parametrize(
    ("folder", "line"),
    [("struck", "Tumor size: 26 mm"), ("boxes", "Perineural invasion: ☐ Present ☒ Not identified")],
)
def test_the_shared_cases(folder, line):
    path = needs.shared(f"cases/files/{folder}/7_pathology.docx")
    assert lines_of(path.read_bytes(), "docx")[-1] == line


def table_row(text, settings=""):
    return f"<w:tr><w:trPr>{settings}</w:trPr><w:tc>{paragraph(run(text))}</w:tc></w:tr>"


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        (paragraph(f"<w:moveFrom {BY}>{run('1')}</w:moveFrom>", run("26")), ["26"]),
        (paragraph(run("26", f"<w:rPrChange {BY}><w:rPr>{STRUCK}</w:rPr></w:rPrChange>")), ["26"]),
        (f"<w:tbl>{table_row('1', f'<w:del {BY}/>')}{table_row('26')}</w:tbl>", ["26"]),
        (
            paragraph(f"<w:pPr><w:rPr><w:del {BY}/></w:rPr></w:pPr>", run("not "))
            + paragraph(run("seen")),
            ["not seen"],
        ),
        (paragraph(in_font("o", "Wingdings"), in_font("R", "Wingdings 2")), ["☐☒"]),
        (paragraph(run("5 "), in_font("m", "Symbol"), run("m")), ["5 µm"]),
        (paragraph(run("m", '<w:rFonts w:ascii="Segoe UI Symbol"/>'), run("☑□")), ["m☒☐"]),
        (paragraph(run("2"), "<w:r><w:noBreakHyphen/></w:r>", run("3")), ["2-3"]),
        (
            paragraph(
                f"<mc:AlternateContent><mc:Choice>{run('26')}</mc:Choice>"
                f"<mc:Fallback>{run('26')}</mc:Fallback></mc:AlternateContent>"
            ),
            ["26"],
        ),
    ],
    ids=["moved", "restored", "row", "joined", "typed", "micro", "unicode", "hyphen", "twice"],
)
def test_word(body, lines):
    assert lines_of(word(body), "docx") == lines


@pytest.mark.parametrize(("second", "boxes"), [("\uf0fe", "☐☒"), ("\uf0a8", "")])
def test_a_lists_bullets_are_boxes_only_where_one_is_ticked(second, boxes):
    numbering = "".join(
        f'<w:abstractNum w:abstractNumId="{at}"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/>'
        f'<w:lvlText w:val="{sign}"/></w:lvl></w:abstractNum>'
        f'<w:num w:numId="{at}"><w:abstractNumId w:val="{at}"/></w:num>'
        for at, sign in [(1, "\uf0a8"), (2, second)]
    )
    item = '<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="{}"/></w:numPr></w:pPr>'
    body = paragraph(item.format(1), run("Present")) + paragraph(item.format(2), run("Absent"))
    text = text_of(word(body, numbering=numbering), "docx")
    assert "".join(sign for sign in text if sign in "☐☒") == boxes


FONTS = (
    r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2{\*\panose 05}Wingdings;}{\f2\fcharset204 A;}}"
)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"\strike 1\strike0 26", "26"),
        (r"{\striked1 1}2\strike 1\plain 6", "26"),
        (r"Is {\deleted not }{\revised seen}", "Is seen"),
        (r"a{\strike b\par c}d", "a\nd"),
        (r"{\strike \u8805?\'e9}\u8804? 1", "≤ 1"),
        (r"{\f1 o} No {\f1\'fe} Yes {\f1\u-3928\'a8}", "☐ No ☒ Yes ☐"),
        (r'{\field{\*\fldinst SYMBOL 254 \\f "Wingdings" \\s 10}{\fldrslt\f1\fs20}} Yes', "☒ Yes"),
        (
            r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres25\ffdefres1}}}"
            r"{\fldrslt}} Yes",
            "☒ Yes",
        ),
        (
            r"{\field{\*\fldinst FORMDROPDOWN {\*\formfield{\fftype2\ffres1{\*\ffl Present}"
            r"{\*\ffl Absent}}}}{\fldrslt}}",
            "Absent",
        ),
        ("\xe9 {\\f2 \xff\xe7\xfb\xea}", "é язык"),
    ],
)
def test_rtf(body, text):
    assert text_of(f"{{\\rtf1\\ansi\\ansicpg1252{FONTS}{body}}}".encode("latin-1"), "rtf") == text


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<p>Is <del>not </del>involved, 10<sup>3</sup>", "Is involved, 10^3"),
        ('<span style="TEXT-DECORATION: line-through"><b>1</b></span>26', "26"),
        ("<style><!-- p .x{text-decoration:line-through} --></style><p><i class=x>1</i>26", "26"),
        ("<span style='display:none'>1</span>26<div style='display:none'>More</div>", "26\nMore"),
        ("<font face=Wingdings>o</font>No <span style='font-family:Wingdings'>þ</span>", "☐No ☒"),
        ("<input type=checkbox>No<input type=radio checked>Yes", "☐ No ☒ Yes"),
        ("<input value=26> mm, <select><option>yes<option selected>no</select>", "26 mm, no"),
        ("<p>Invasion: not\n  seen</p><pre>a\nb</pre>", "Invasion: not seen\na\nb"),
        ("<div>a\nb</div>", "a\nb"),
        ("<font>a<br>" * 3000, "\n".join("a" * 3000)),
    ],
    ids=range(10),
)
def test_html(page, text):
    assert text_of(page, "htm") == text


@pytest.mark.parametrize("suffix", ["", "xlsx", "xls", "ods"])
def test_what_is_struck_in_a_cell_is_not_read(suffix, tmp_path, profile):
    book = openpyxl.Workbook()
    size = CellRichText("Size: ", TextBlock(InlineFont(strike=True), "1"), "26 mm")
    for row in [["case_id", "text", "report_id"], ["A1", size, 12], ["A2", "Wrong", 13]]:
        book.active.append(row)
    book.active.append(["A3", "Right", 14])
    for cell in ("C2", "A3", "B3", "C3"):
        book.active[cell].font = Font(strike=True)
    book.save(path := tmp_path / "a.xlsx")
    if suffix:
        (path,) = documents.convert([path], suffix, tmp_path / "saved", profile=profile)
    found = rows_of(path.read_bytes(), path.name)
    assert [(row["case_id"], row["text"], row["report_id"]) for row in found] == [
        ("A1", "Size: 26 mm", ""),
        ("A3", "Right", "14"),
    ]


@pytest.mark.parametrize("is_inline", [False, True])
def test_a_cell_that_looks_like_an_escape_is_read_as_excel_shows_it(is_inline):
    texts = ["Block _x0041_", "_x005F_", "two\rlines"]
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"constant_memory": is_inline}) as book:
        book.add_worksheet("sheet").write_row(0, 0, texts)
    assert list(xlsx_sheets(File.of("a.xlsx", saved.getvalue()))["sheet"]()) == [texts]
