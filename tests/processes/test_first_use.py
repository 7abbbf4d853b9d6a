"""A command on a data directory or in an environment that is not ready for it."""

import pytest

from tests.installation import PATIENCE, Installation


def test_first_commands_at_once_share_one_new_database(tmp_path):
    (tmp_path / "reports.csv").write_text("case_id,text\n1,A report.")
    with Installation(tmp_path) as site:
        both = [site.start("import_reports", "s", "reports.csv") for _ in range(2)]
        assert [process.wait(PATIENCE) for process in both] == [0, 0], site.log
    assert "1 new" in site.log
    assert "1 unchanged" in site.log


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OLLAMA_NUM_PARALLEL", "Mars"),
        ("CHARTQUORUM_CALL_TIMEOUT", "Mars"),
        ("CHARTQUORUM_TIME_ZONE", "Mars"),
        ("CHARTQUORUM_IDLE_MINUTES", "0"),
        ("CHARTQUORUM_URL", "chartquorum.invalid"),
        ("DATABASE_URL", "user:secret@host/name"),
    ],
)
def test_a_wrong_variable_gets_one_message(tmp_path, variable, value):
    done = Installation(tmp_path, **{variable: value}).attempt("import_reports", "s", "x.csv")
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert variable in message
    assert "secret" not in message


def test_a_damaged_database_gets_one_message(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "chartquorum.sqlite3").write_text("Not a database. " * 100)
    (message,) = Installation(tmp_path).attempt("import_reports", "s", "x.csv").stderr.splitlines()
    assert "The database cannot be used" in message
