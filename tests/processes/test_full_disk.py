"""A limit on the size of a process's files stands in for a disk that fills up."""

import resource
import shutil
import subprocess

import pytest

from tests.installation import Installation

ROOM = 150_000  # bytes, which is enough for SQLite's journal of a few entries
VALUES = ("export", "s", "values", "--run", "r")


@pytest.fixture(scope="module")
def site(sqlite_template, tmp_path_factory):
    site = Installation(tmp_path_factory.mktemp("site"))
    shutil.copytree(sqlite_template, site.folder / "data")
    site.run("""
        made = study(cases=0, name="s")
        upload(made, "id,text\\n" + "".join(f"{number:x>100},pT1\\n" for number in range(50)))
        run(made, name="r")
    """)
    return site


def without_room(site, *arguments, stdout=subprocess.PIPE):
    site.table("audit")  # empties the journal, which a process without room cannot
    done = subprocess.run(
        [site.program, *map(str, arguments)],
        env=site.env,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, ROOM)),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    return done.stderr.splitlines()[-1]


def test_a_backup_names_its_own_file_and_leaves_nothing(site, tmp_path):
    message = without_room(site, "backup", tmp_path / "backup.zip")
    assert f"Cannot write {tmp_path / 'backup.zip'}" in message
    assert not list(tmp_path.iterdir())


def test_an_export_leaves_the_earlier_file_whole(site, tmp_path):
    (out := tmp_path / "values.csv").write_text("earlier")
    assert f"Cannot write {out}" in without_room(site, *VALUES, "--out", out)
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "earlier")


def test_a_table_that_cannot_be_printed_gets_one_message(site, tmp_path):
    with (tmp_path / "values.csv").open("wb") as out:
        assert "Cannot write the output" in without_room(site, *VALUES, stdout=out)
