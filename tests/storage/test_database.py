import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gitvec import GitvecError
from gitvec.storage.database import Database


def numbers(path, version=1):
    return Database(path, "the numbers", version=version, schema=["CREATE TABLE numbers (n UNIQUE)"])


def test_a_transaction_keeps_all_or_nothing(tmp_path):
    with numbers(tmp_path / "file") as database:
        with pytest.raises(KeyError), database.transaction(write=True):
            database.write_many("INSERT INTO numbers VALUES (?)", [(1,), (2,)])
            raise KeyError
        assert database.ask("SELECT * FROM numbers") == []


def test_writers_that_start_together_lose_nothing(tmp_path):
    def count(_):
        with numbers(tmp_path / "file") as database, database.transaction(write=True):
            database.ask("INSERT INTO numbers VALUES (?)", database.value("SELECT count(*) FROM numbers"))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(count, range(8)))
    with numbers(tmp_path / "file") as database:
        assert database.ask("SELECT * FROM numbers ORDER BY n") == [(n,) for n in range(8)]


def test_a_newer_file_and_another_programs_are_refused_and_left_alone(tmp_path):
    numbers(tmp_path / "newer", version=2).close()
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE letters (l)")
    for name, cause in (("newer", "newer gitvec"), ("other", "another program's")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(GitvecError, match=cause):
            numbers(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
