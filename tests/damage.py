"""Ways in which a disk ruins a SQLite file."""

import sqlite3
from contextlib import closing


def zero_a_page(file, table):
    """The first of that table or index."""
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (size,) = database.execute("PRAGMA page_size").fetchone()
        where = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        (page,) = database.execute(where, [table]).fetchone()
    with file.open("r+b") as opened:
        opened.seek((page - 1) * size)
        opened.write(bytes(size))


DAMAGES = {
    "a page of cases": lambda file: zero_a_page(file, "studies_case"),
    "a page of accounts": lambda file: zero_a_page(file, "access_user"),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:20_480]),
    "overwritten": lambda file: file.write_bytes(b"ruined" * 999),
    "deleted": lambda file: file.unlink(),
}
