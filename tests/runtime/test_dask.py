"""A real scheduler and workers on loopback. Each worker has a cache folder of its own, as on another machine."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from histories import Repo, double_or_die, java, run, run_json
from projects import project, write

import gitvec
from gitvec.model.folder import SHIPPED
from gitvec.runtime.workers import map_batches

DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    root = tmp_path_factory.mktemp("dask")
    file = root / "scheduler.json"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": root, "start_new_session": True}
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
    }
    processes = [
        subprocess.Popen(
            [*DASK, "scheduler", *LOCAL, "--port", "0", "--scheduler-file", file], env=environment, **quiet
        )
    ]
    for name in "ab":
        command = [*DASK, "worker", *LOCAL, "--nthreads", "2", "--scheduler-file", file]
        processes.append(subprocess.Popen(command, env=environment | {"XDG_CACHE_HOME": str(root / name)}, **quiet))
    try:
        for _ in range(600):
            with suppress(OSError, ValueError):
                address = json.loads(file.read_text())["address"]
                break
            time.sleep(0.1)
        yield address, root
    finally:
        for process in processes:
            os.killpg(process.pid, 9)
            process.wait()


def history(path, count):
    repo = Repo(path)
    repo.import_history([(f"Change {step}", {"Store.java": java(f"check(index < {step});")}) for step in range(count)])
    return repo


def test_results_equal_the_local_ones(cluster, tmp_path):
    address, root = cluster
    urls = [history(tmp_path / name, 30).path.as_uri() for name in ("one", "two")]
    model = shutil.copytree(SHIPPED / "detector", tmp_path / "model")
    (tmp_path / "labels.csv").write_text("repo,commit\n" + "".join(f"{url},main~3\n" for url in urls))

    def everything(name):
        return (
            gitvec.embed_commits(urls[0], model=model).vectors.tobytes(),
            gitvec.embed_functions(urls[0]).vectors.tobytes(),
            gitvec.embed_repos(urls).vectors.tobytes(),
            [*gitvec.dataset_commits(tmp_path / "labels.csv", tmp_path / f"{name}-commits").rows()],
            [*gitvec.dataset_messages(urls, tmp_path / f"{name}-messages").rows()],
            [*gitvec.dataset_methods(urls, tmp_path / f"{name}-methods").rows()],
        )

    with gitvec.scheduler(address):
        distributed = everything("far")
    assert list(root.glob("*/gitvec/clones/one-*"))
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    assert distributed == everything("near")
    (tmp_path / "list.csv").write_text(f"source,revision\n{urls[0]},\n{urls[1]},main~5..main\n{tmp_path}/absent,\n")
    scan = "scan", "--list", tmp_path / "list.csv", "--no-cache"
    records = run_json(*scan, "--scheduler", address)
    assert records == run_json(*scan)
    assert sorted(record["repo"] for record in records) == ["one"] * 30 + ["two"] * 5
    assert run(*scan, "--fail-above", "1").returncode == 1


def test_a_dying_worker_loses_nothing_and_a_deadly_item_only_itself(cluster, tmp_path):
    items = [1, 2, str(tmp_path / "dies once"), 3, "dies always", 4]
    with gitvec.scheduler(cluster[0]):
        found = list(map_batches(double_or_die, items, crashed=lambda _: "crashed", batch_size=1))
    assert found == [2, 4, 2 * items[2], 6, "crashed", 8]


def test_a_killed_client_resumes(cluster, tmp_path):
    sources = [write(tmp_path / f"p{number}", project("music", number)) for number in range(120)]
    arguments = ["index", *map(str, sources), "--index", str(tmp_path / "index"), "--scheduler", cluster[0]]
    with subprocess.Popen([sys.executable, "-m", "gitvec", *arguments]) as client:
        stored = 0
        while not stored and client.poll() is None:
            with suppress(gitvec.GitvecError), gitvec.Index(tmp_path / "index") as store:
                stored = len(store)
        client.kill()
    statuses = [record["status"] for record in run_json(*arguments)]
    assert statuses.count("unchanged") >= stored > 0
    exported = gitvec.embed_repos(index=tmp_path / "index").vectors
    assert (exported == gitvec.embed_repos(sorted(sources, key=str)).vectors).all()


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "gitvec.runtime.dask_pool", raising=False)
    with pytest.raises(gitvec.GitvecError, match=r'pip install "\.\[dask\]"'), gitvec.scheduler("tcp://127.0.0.1:9"):
        pass
