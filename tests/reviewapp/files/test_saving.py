import os
import stat

import pytest

from reviewapp.errors import Refused
from reviewapp.files.saving import save, save_together, whole_file


def test_a_write_that_is_interrupted_leaves_the_earlier_file(tmp_path):
    def interrupted():
        with whole_file(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    save(path := tmp_path / "values.csv", b"earlier")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"earlier")


def test_a_link_and_the_files_permissions_stay(tmp_path):
    (real := tmp_path / "real.csv").touch()
    real.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(real)
    save(link, b"new")
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"new", 0o640)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save(pipe, b"through")
        assert reader.read() == b"through"


def test_files_that_belong_together_all_change_or_none(tmp_path):
    save(table := tmp_path / "table.csv", b"earlier")
    (figure := tmp_path / "figure.png").mkdir()
    with pytest.raises(Refused, match=r"Cannot write .*figure\.png: Is a directory"):
        save_together({table: b"later", figure: b"later"})
    assert (set(tmp_path.iterdir()), table.read_bytes()) == ({table, figure}, b"earlier")
