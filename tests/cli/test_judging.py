import csv
import io
import json
import signal
import subprocess
import sys
import threading

import pytest
from histories import java, run, run_json
from judges import completion, stand_in, verdict, write_answers

import gitvec


@pytest.fixture
def ranked(repo):
    for name in ("One", "Two", "Three"):
        repo.commit({f"{name}.java": java(f"use{name}(index);", name)}, name)
    return [record.commit for record in gitvec.scan(repo)]


def test_batch_files_go_out_and_come_back(repo, ranked, tmp_path):
    finished = run("scan", repo, "--judge-requests", tmp_path / "out", "--judge-top", "2", "--judge-model", "wise")
    assert "Wrote 2 requests of about" in finished.stderr
    assert [json.loads(line)["custom_id"] for line in (tmp_path / "out").read_text().splitlines()] == ranked[:2]
    reason = "[red]x[/] \x1b[2J"
    answers = write_answers(tmp_path / "in", {ranked[0]: verdict(0.1, weakness=None), ranked[1]: verdict(0.9, reason)})
    records = run_json("scan", repo, "--judge-answers", answers)
    assert [record["commit"] for record in records] == [ranked[1], ranked[0], ranked[2]]
    assert records[0]["judgement"] == {"probability": 0.9, "weakness": "CWE-129", "reason": reason}
    rows = csv.DictReader(io.StringIO(run("scan", repo, "--judge-answers", answers, "--format", "csv").stdout))
    columns = [(row["judgement.probability"], row["judgement.weakness"]) for row in rows]
    assert columns == [("0.9", "CWE-129"), ("0.1", ""), ("", "")]
    for command in (["scan", repo], ["explain", repo, ranked[1]]):
        assert "CWE-129. [red]x[/] \\x1b[2J" in run(*command, "--judge-answers", answers).stdout
    short = run("scan", repo, "--judge-answers", answers, "--judge-top", "3")
    assert (short.returncode, f"Not judged: {ranked[2]}" in short.stderr) == (2, True)


def test_a_judgement_fires_the_gate_and_never_clears_it(repo, ranked, tmp_path):
    for probability, threshold, cause in ((1, "0.999", "the judge put 3 commits above"), (0, "0", "scored above")):
        answers = write_answers(tmp_path / "in", dict.fromkeys(ranked, verdict(probability)))
        finished = run("scan", repo, "--judge-answers", answers, "--fail-above", threshold)
        assert (finished.returncode, cause in finished.stderr) == (1, True)


def test_a_judgement_that_fires_the_gate_is_a_warning_in_sarif(repo, ranked, tmp_path):
    answers = write_answers(tmp_path / "in", {ranked[2]: verdict(1)})
    finished = run("scan", repo, "--judge-answers", answers, "--fail-above", "0.999", "--format", "sarif")
    results = json.loads(finished.stdout)["runs"][0]["results"]
    assert [result["properties"]["commit"] for result in results if result["level"] == "warning"] == [ranked[2]]


def test_a_failed_answer_is_an_error_after_the_results_are_written(repo, ranked, tmp_path):
    with stand_in(lambda text, _: completion("Hm.") if "useTwo" in text else verdict(0.5)) as (url, _):
        finished = run("scan", repo, "--judge", url, "--judge-model", "wise", "-o", tmp_path / "out.json")
    records = json.loads((tmp_path / "out.json").read_text())
    assert [record["subject"] for record in records if not record["judgement"]] == ["Two"]
    assert (finished.returncode, f"Not judged: {records[2]['commit']}" in finished.stderr) == (2, True)


def test_a_list_shares_one_allowance(repo, ranked, tmp_path):
    other = repo.clone("other")
    other.commit({"Four.java": java("useFour(index);", "Four")}, "Four")
    (tmp_path / "list.txt").write_text(f"{repo.path}\n{other.path}\n")
    with stand_in(lambda text, _: verdict(0.9 if "useFour" in text else 0.1)) as (url, asked):
        records = run_json("scan", "--list", tmp_path / "list.txt", "--judge", url, "--judge-model", "wise")
    assert (len(asked), records[0]["subject"]) == (4, "Four")
    assert all(record["judgement"] for record in records)


def test_hidden_commits_use_none_of_the_allowance(repo, ranked, hunk_model, tmp_path):
    repo.commit({"Told.java": java("useTold(index);", "Told")}, "Fix an overflow (CVE-2020-1)")
    repo.commit({"Also.java": java("useAlso(index);", "Also")}, "Fix an injection (CVE-2020-2)")
    scan = ["scan", repo, "--silent", "--model", hunk_model]
    for top in ("3", "5"):
        with stand_in(lambda *_: verdict(0.5)) as (url, asked):
            records = run_json(*scan, "--judge", url, "--judge-model", "wise", "--judge-top", top, "--no-cache")
        assert (len(asked), {record["commit"] for record in records if record["judgement"]}) == (3, set(ranked))
    answers = write_answers(tmp_path / "in", dict.fromkeys(ranked, verdict(0.5)))
    assert run(*scan, "--judge-answers", answers, "--judge-top", "5").returncode == 0


def test_ctrl_c_does_not_wait_for_the_judge(repo, ranked):
    asked, finished = threading.Event(), threading.Event()
    with stand_in(lambda *_: (asked.set(), finished.wait(), verdict(0))[2]) as (url, _):
        command = [sys.executable, "-m", "gitvec", "scan", repo, "--judge", url, "--judge-model", "wise", "--quiet"]
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        ) as process:
            try:
                assert asked.wait(60)
                process.send_signal(signal.SIGINT)
                assert (process.wait(20), process.stderr.read()) == (130, b"")
            finally:
                finished.set()


def test_mistaken_options_are_refused_before_the_scan(tmp_path):
    (answers := tmp_path / "answers.jsonl").touch()
    for options, message in [
        (["--judge", "http://127.0.0.1:1"], "needs --judge-model"),
        (["--judge", "localhost", "--judge-model", "wise"], "http or https URL"),
        (["--judge-top", "5"], "add --judge URL"),
        (["--judge-answers", answers, "-o", answers], "would replace"),
    ]:
        finished = run("scan", tmp_path / "absent", *options)
        assert (finished.returncode, message in finished.stderr) == (2, True)
