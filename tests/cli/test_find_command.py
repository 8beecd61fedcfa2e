import csv
import io
import json

import pytest
from flaws import TEXT, advisory, boxes
from histories import MARKUP, Repo, run, run_json
from judges import stand_in, verdict, write_answers
from loopback import Reply


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Read only."""
    return boxes(Repo(tmp_path_factory.mktemp("find") / "boxes"))


def test_every_format_has_the_fix_and_keeps_an_advisory_as_text(project, tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(advisory(f"{MARKUP}\x1b[2J")))
    command = "find", project.path, "--advisory", tmp_path / "one.json", "--top", "2", "-j", "1", "--format"
    table, rows, sarif, markdown, page = (
        run(*command, it).stdout for it in ("table", "csv", "sarif", "markdown", "html")
    )
    assert f"released in: v1.0.1, v1.1.1\n    backports: {project.backport[:10]} (v1.0.1)" in table
    assert "\x1b" not in table and "<img" not in markdown and MARKUP not in page
    assert project.fix[:10] in markdown and project.fix[:10] in page
    assert [row["commit"] for row in csv.DictReader(io.StringIO(rows))][::2] == [project.fix]
    result = json.loads(sarif)["runs"][0]["results"][0]
    assert (result["level"], result["properties"]["commit"]) == ("warning", project.fix)


def test_an_id_is_asked_of_osv(project, service, monkeypatch):
    monkeypatch.setenv("GITVEC_OSV_API", service.url)
    service.script = [Reply(body=advisory()), Reply(404)]
    best = run_json("find", project.path, "--advisory", "ghsa-AAAA-bbbb-cccc", "-j", "1")[0]
    assert (best["advisory"], best["commit"], best["fits"]) == ("GHSA-aaaa-bbbb-cccc", project.fix, True)
    assert service.requests[0].path == "/v1/vulns/GHSA-aaaa-bbbb-cccc"
    unknown = run("find", project.path, "--advisory", "CVE-1999-1")
    assert (unknown.returncode, "OSV has no advisory CVE-1999-1" in unknown.stderr) == (2, True)


def test_it_says_when_nothing_fits(project):
    finished = run("find", project.path, "--text", "SQL injection in getInvoice in Shop before 7.3", "--strict")
    assert (finished.returncode, finished.stdout.startswith("Nothing fits well")) == (1, True)


def test_the_judge_reads_the_flaw_and_ranks_the_hits_again(project):
    with stand_in(lambda text, _: verdict(0.9 if "Escape the title" in text else 0.1)) as (url, asked):
        (best,) = run_json("find", project.path, "--text", TEXT, "--top", "1", "--judge", url, "--judge-model", "wise")
    assert (best["commit"], best["judgement"]["probability"]) == (project.escape, 0.9)
    assert all(
        TEXT in it["messages"][1]["content"] and "that very flaw" in it["messages"][0]["content"] for it in asked
    )


def test_a_batch_keeps_the_advisories_of_one_commit_apart(project, tmp_path):
    (tmp_path / "two.json").write_text(json.dumps([advisory("A-1"), advisory("B-2")]))
    command = "find", project.path, "--advisories", tmp_path / "two.json", "--top", "1", "--judge-top", "1", "-j", "1"
    run(*command, "--judge-requests", tmp_path / "out")
    names = [json.loads(line)["custom_id"] for line in (tmp_path / "out").read_text().splitlines()]
    assert names == [f"{project.fix}:A-1", f"{project.fix}:B-2"]
    answers = write_answers(tmp_path / "in", {names[0]: verdict(0.1), names[1]: verdict(0.8)})
    records = run_json(*command, "--judge-answers", answers)
    assert [(record["advisory"], record["fits"]) for record in records] == [("A-1", False), ("B-2", True)]
