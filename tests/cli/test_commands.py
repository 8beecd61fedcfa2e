import csv
import io
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pyarrow.parquet
import pytest
from histories import java, run, run_json

import gitvec
from gitvec.model.folder import SHIPPED

HOSTILE = "=cmd|' /C calc'!A0 [bold red]x[/] \x1b]0;title\x07 \u202e"


@pytest.fixture
def history(repo):
    repo.commit({"Store.java": java("open(name);")}, "Start")
    repo.git("tag", "v1")
    repo.commit({"@\x1b[2J.java": java('say("\x1b[2J [i]");')}, HOSTILE)
    repo.commit({"README.md": "Hello"}, "Document")


def test_help_loads_no_numeric_library():
    finished = subprocess.run([sys.executable, "-X", "importtime", "-m", "gitvec", "--help"], capture_output=True)
    assert b"scan" in finished.stdout
    assert not re.search(rb"\| +(numpy|numba|torch|scipy|sklearn|pyarrow)\b", finished.stderr)


def test_scanning_needs_no_training_library_and_training_names_the_extra(repo, history):
    program = (
        "import sys; sys.modules.update(torch=None, scipy=None, sklearn=None); from gitvec.cli import main; main()"
    )
    scan, train = (
        subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
        for arguments in (["scan", repo], ["train", "a", "-o", "b"])
    )
    assert (scan.returncode, train.returncode) == (0, 2)
    assert 'pip install ".[train]"' in train.stderr


def test_formats_agree(repo, history, tmp_path):
    records = run_json("scan", repo)
    assert list(records[0])[:7] == ["commit", "score", "code_score", "subject", "date", "evidence", "skipped"]
    assert {"path", "function", "start_line", "end_line", "weight"} <= set(records[0]["evidence"][0])
    assert (records[2]["score"], records[2]["skipped"]) == (None, "no code change: only non-code files")
    assert run("scan", repo, "--top", "2", "-o", tmp_path / "out.jsonl").stdout == ""
    assert [*map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())] == records[:2]
    rows = list(csv.DictReader(io.StringIO(run("scan", repo, "--format", "csv").stdout)))
    assert [json.loads(row["evidence"]) for row in rows] == [record["evidence"] for record in records]
    assert HOSTILE in [record["subject"] for record in records]
    assert "'=cmd" in [row["subject"][:5] for row in rows]


@pytest.mark.parametrize("arguments", [["scan"], ["scan", "--format", "csv"], ["explain", "HEAD^"]])
def test_repository_text_stays_text(repo, history, arguments):
    output = run(arguments[0], repo, *arguments[1:]).stdout
    assert "[bold red]x[/] \\x1b]0;title\\x07 \\u202e" in output
    assert not re.search("[\x1b\x07\u202e]", output)


def test_the_table_and_the_counts(repo, history):
    finished = run("scan", "v1..", cwd=repo)
    assert re.match(r"SCORE +CODE +COMMIT .*\n0\.\d+ .*\n +@.*\.java:\d", finished.stdout)
    assert finished.stderr == "Scored 1 commit; skipped 1 commit\n       1  no code change: only non-code files\n"
    assert run("scan", repo, "--quiet").stderr == ""


def test_gates(repo, history):
    assert run("scan", repo, "--fail-above", "0").returncode == 1
    assert run("scan", repo, "--fail-above", "1", "--strict").returncode == 0
    repo.commit({"auth.jar": b"PK\0"})
    assert run("scan", repo, "--strict").returncode == 1


def test_a_patch_on_standard_input(repo, history):
    (record,) = run_json("scan", "--patch", "-", stdin=repo.git("show", "v1") + "\n")
    assert record["subject"] == "Start" and record["score"] is not None


def test_errors_are_one_line_and_leave_the_output_alone(repo, history, tmp_path):
    shutil.copytree(SHIPPED / "detector", tmp_path / "model")
    with (tmp_path / "model" / "weights.safetensors").open("r+b") as weights:
        weights.seek(500_000)
        weights.write(b"damage")
    (output := tmp_path / "out.json").write_text("kept")
    for arguments, message in [
        ([tmp_path / "absent"], "does not exist"),
        ([tmp_path / "model"], "is not a git repository"),
        ([repo, "v1..v7"], "unknown revision"),
        ([repo, "--model", tmp_path / "model"], "is damaged"),
        ([repo, "--model", "unheard"], "no model 'unheard'"),
        ([repo, "--commits", tmp_path / "absent"], "cannot read"),
    ]:
        finished = run("scan", *arguments, "-o", output)
        assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
        assert message in finished.stderr
    assert output.read_text() == "kept"


def test_embeddings_in_every_format(repo, history, tmp_path):
    expected = gitvec.embed_commits(repo)
    for ending in ("npz", "parquet", "jsonl"):
        assert run("embed", "commits", repo, "-o", tmp_path / f"out.{ending}").returncode == 0
    lines = [*map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())]
    for columns in (
        np.load(tmp_path / "out.npz"),
        pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict(),
        {name: [line[name] for line in lines] for name in lines[0]},
    ):
        assert list(columns["commit"]) == expected.fields["commit"]
        assert np.array_equal(np.float32(columns["vector"]), expected.vectors)
    run("embed", "functions", repo.path / "Store.java", "-o", tmp_path / "out.jsonl")
    function = json.loads((tmp_path / "out.jsonl").read_text())
    assert len(function.pop("vector")) == 128
    assert function == {"path": "Store.java", "function": "read", "start_line": 2, "end_line": 5, "test": False}


def test_contexts_follow_the_c2v_format(tmp_path):
    (tmp_path / "A.java").write_text('class A { Integer getMax2(int a) { return f("Hello, world", "", 42); } }')
    hashed, spelled, padded = (
        run("contexts", tmp_path, *options).stdout.removesuffix("\n").split(" ")
        for options in ([], ["--no-hash"], ["--max-contexts", "200"])
    )
    assert hashed[0] == "get|max" and len(padded) == 201
    assert {field.split(",")[end] for field in hashed[1:] for end in (0, 2)} == {
        *("int", "METHOD_NAME", "a", "f", "helloworld", "BLANK", "42")
    }
    for short, long in zip(hashed[1:], spelled[1:], strict=True):
        value = 0
        for character in long.split(",")[1]:
            value = (31 * value + ord(character) + 2**31) % 2**32 - 2**31
        assert short.split(",")[1] == str(value)


@pytest.fixture
def long_scan(repo):
    body = "".join(f"call(index, {number});\n" for number in range(300))
    repo.import_history(("Step", {"A.java": java(f"{body} a({number});")}) for number in range(600))
    return [sys.executable, "-m", "gitvec", "scan", repo, "--no-cache", "--format", "jsonl"]


def test_a_closed_pipe_ends_quietly(long_scan):
    with subprocess.Popen(long_scan, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing_behind(long_scan, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    screen, terminal = pty.openpty()
    environment = os.environ | {"TMPDIR": str(scratch), "TERM": "xterm"}
    with subprocess.Popen(
        long_scan,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=environment,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"/600" not in shown:
            shown += os.read(screen, 4096)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 130
    time.sleep(0.2)
    assert b"Traceback" not in os.read(screen, 65536)
    assert not list(scratch.iterdir())
