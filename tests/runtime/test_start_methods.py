import subprocess
import sys

import pytest
from histories import java

import gitvec
from gitvec.runtime import workers

IN_A_POOL = """
import multiprocessing, sys
import gitvec

def scores(repo):
    return [record.score for record in gitvec.scan(repo, cache=False)], multiprocessing.current_process().daemon

if __name__ == "__main__":
    with multiprocessing.Pool(1) as pool:
        print(pool.map(scores, sys.argv[1:]))
"""


@pytest.fixture
def scanned(repo):
    for number in range(3):
        repo.commit({"A.java": java(f"check{number}(input);")}, f"Change {number}")
    records = gitvec.scan(repo, cache=False)
    assert [record.skipped for record in records] == [None] * 3
    return records


def test_spawned_workers_give_what_forked_ones_do(repo, scanned, collection, monkeypatch):
    sources = [repo, collection / "music0"]
    forked = gitvec.embed_repos(sources).vectors
    monkeypatch.setattr(workers, "_start_method", "spawn")  # This is the method on macOS and Windows.
    assert gitvec.scan(repo, jobs=2, cache=False) == scanned
    assert (gitvec.embed_repos(sources, jobs=1).vectors == forked).all()


def test_a_scan_runs_inside_the_callers_own_pool(repo, scanned, tmp_path):
    (tmp_path / "program.py").write_text(IN_A_POOL)
    finished = subprocess.run([sys.executable, tmp_path / "program.py", repo], capture_output=True, text=True)
    assert finished.stdout.strip() == str([([record.score for record in scanned], True)]), finished.stderr
