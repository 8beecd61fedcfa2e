import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from histories import FIXTURES
from projects import index_of

import gitvec


def test_absent_damaged_and_newer_indexes(tmp_path, collection):
    with pytest.raises(gitvec.GitvecError, match="holds no index"):
        gitvec.similar("a", tmp_path / "index")
    file = shutil.copytree(collection / "index", tmp_path / "index") / "index.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 5")
    with pytest.raises(gitvec.GitvecError, match="newer gitvec"):
        gitvec.index([collection / "music0"], file.parent)
    file.write_text("no database" * 100)
    with pytest.raises(gitvec.GitvecError, match="damaged"):
        gitvec.index([collection / "music0"], file.parent)
    assert file.read_text() == "no database" * 100


@pytest.mark.parametrize("lost", [1, 8000, 16384])
def test_an_index_that_is_cut_short_gives_no_answer(tmp_path, collection, lost):
    file = shutil.copytree(collection / "index", tmp_path / "index") / "index.sqlite"
    file.write_bytes(file.read_bytes()[:-lost])
    with pytest.raises(gitvec.GitvecError, match=r"damaged.*restore it"):
        gitvec.similar("music0", file.parent)


def test_an_index_of_format_1_still_opens_and_fits_todays_vectors(tmp_path, collection):
    with closing(sqlite3.connect(tmp_path / "index.sqlite")) as database:
        database.executescript((FIXTURES / "index-1.sql").read_text())
    same = gitvec.Listed(collection / "music0", "music", None, "Plays songs", ["audio"])
    (match,) = gitvec.similar(same, tmp_path)
    assert (match.name, match.description, match.similarity) == ("music", "Plays songs", pytest.approx(1, abs=1e-4))
    assert gitvec.index([collection / "music1"], tmp_path)[0].status == "added"


def test_an_index_keeps_to_one_width(tmp_path):
    with index_of(tmp_path, np.eye(5, dtype=np.float32)) as store:
        with pytest.raises(gitvec.GitvecError, match="of 5 values, not 6"):
            store.add([gitvec.Entry("fits", np.ones(5)), gitvec.Entry("wide", np.ones(6))])
        assert [entry.vector.tolist() for entry in store] == np.eye(5).tolist()
        with pytest.raises(gitvec.GitvecError, match="of 5 values, not 384"):
            gitvec.similar("r00000", store)


def test_part_of_a_name_is_plain_text(tmp_path):
    with gitvec.Index(tmp_path, create=("any", "")) as store:
        store.add(gitvec.Entry(name, np.ones(2)) for name in ("b_c", "bxc", "A_c", "100%", "a\\b"))
        found = {text: [entry.name for entry in store.containing(text, 2)] for text in ("_C", "%", "\\", "", "\ud800")}
    assert found == {"_C": ["A_c", "b_c"], "%": ["100%"], "\\": ["a\\b"], "": ["100%", "a\\b"], "\ud800": []}
