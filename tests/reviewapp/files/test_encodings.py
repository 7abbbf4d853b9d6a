"""Text that is not Unicode."""

import pytest
from django.core.management import CommandError

from reviewapp.errors import Refused
from reviewapp.files.encodings import ENCODINGS, known_encoding
from reviewapp.studies.models import Report
from tests import documents, factories
from tests.commands import command
from tests.factories import rows_of

FOREIGN = {
    "cp1251": "Опухоль языка, 26 мм",
    "cp1253": "Καρκίνωμα γλώσσας",
    "cp1255": "גידול בלשון",
    "cp932": "舌の扁平上皮癌、断端陰性",
    "gb18030": "舌鳞状细胞癌",
    "cp437": "Margin ≥5 mm",
    "mac-roman": "Depth ≤ 5 mm",
}


@pytest.mark.parametrize(("encoding", "text"), FOREIGN.items())
def test_other_text_is_not_read_until_its_encoding_is_named(encoding, text):
    table = f"case_id;text\n1;{text}".encode(encoding)
    folder = documents.zipped({"1_path.txt": text.encode(encoding), "2_path.txt": text.encode()})
    with pytest.raises(Refused, match="Name its encoding"):
        rows_of(table)
    assert "Name its encoding" in rows_of(folder, "a.zip")[0].problem
    found = rows_of(table, encoding=encoding) + rows_of(folder, "a.zip", encoding=encoding)
    assert [row["text"] for row in found] == [text] * 3


def test_western_letters_are_left_for_the_preview_to_show():
    text = "Dr Kašpar, “left”“right”, Peña¿no?, 1.8 m² 2 cycles"
    assert rows_of(text.encode("cp1252"), "7_path.txt")[0]["text"] == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("named", [None, "cp1252"])
def test_unicode_and_western_text_need_no_name(encoding, named):
    folder = documents.zipped({"1_path.txt": "3 × 2 cm, 5 µm".encode(encoding)})
    assert rows_of(folder, "a.zip", encoding=named)[0]["text"] == "3 × 2 cm, 5 µm"


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("windows-1251", "cp1251", "язык"),
        ("iso-8859-1", "cp1252", "“é”"),
        ("koi8-r", "utf-8", "язык"),
    ],
)
def test_a_web_page_says_its_own(declared, encoding, text):
    page = f'<meta charset="{declared}"><p>{text}'.encode(encoding)
    assert rows_of(page, "7_pathology.html")[0]["text"] == text


def test_a_name_that_is_unknown_or_does_not_fit_is_refused():
    assert list(map(known_encoding, ENCODINGS)) == list(ENCODINGS)
    for name in ("klingon", "base64", "rot13"):
        with pytest.raises(Refused, match="No encoding is named"):
            rows_of(b"case_id,text\n1,a", encoding=name)
    with pytest.raises(Refused, match="not text in UTF-8"):
        rows_of(b"case_id,text\n1,\xe9", encoding="UTF8")


@pytest.mark.django_db
def test_a_command_shows_the_accents_of_documents_and_takes_an_encoding(tmp_path):
    (tmp_path / "7_pathology.txt").write_text("Rak języka", "cp1250")
    _, said = command("import_reports", "s", tmp_path, "--dry-run")
    assert "7_pathology.txt is not in Unicode" in said
    assert "Western European, which gives: jêzyka." in said
    _, said = command("import_reports", "s", tmp_path, "--encoding", "windows-1250")
    assert "Central European, which gives: języka." in said
    assert Report.objects.get().text == "Rak języka"


@pytest.mark.django_db
def test_so_does_the_import_of_outcomes(tmp_path):
    study = factories.study(cases=1)
    (table := tmp_path / "a.csv").write_text("id,days,dead,очаг\nC1,40,1,язык", "cp1251")
    arguments = ("import_outcomes", study.name, table, "--endpoint", "OS=days:dead")
    with pytest.raises(CommandError, match="Name its encoding"):
        command(*arguments)
    command(*arguments, "--encoding", "cp1251")
    assert study.outcome_tables.get().rows.get().covariates == {"очаг": "язык"}
