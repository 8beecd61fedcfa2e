"""The audit's formats and gate, and the baseline and report formats that scan shares."""

import json

import pytest
from histories import MARKUP, run, run_json
from upstreams import Library, advisory, saved


@pytest.fixture
def library(tmp_path):
    library = Library(tmp_path / "lib")
    library.fixed = library.fix("store", "v1.1", f"Rework | `@someone` [x](y) {{0}} \x1b[31m {MARKUP}")
    (tmp_path / "requirements.txt").write_text("loose\nlib==1.0\n")
    (tmp_path / "sources.csv").write_text("package,source\nLib,lib\n")
    return library


@pytest.fixture
def audit(library, tmp_path):
    common = ["audit", "--offline", "--sources", "sources.csv", "--min-score", "0"]
    return lambda *options: run(*common, *options, cwd=tmp_path)


def test_machine_formats(audit, library):
    loose, lib = json.loads(audit("--format", "json").stdout)
    assert (loose["skipped"], loose["findings"]) == ("not pinned to one version", [])
    assert [lib[name] for name in ("package", "ecosystem", "version", "target", "upgrade")] == [
        "lib", "PyPI", "1.0", "1.1", "1.1",
    ]  # fmt: skip
    assert [(it["commit"], it["fixed_in"], it["released"]) for it in lib["findings"]] == [(library.fixed, "1.1", True)]
    assert audit("--format", "csv").stdout.count("\n") == 3


def test_formats_for_people_keep_text_as_text(audit, library):
    table, markdown, page = (audit("--format", name).stdout for name in ("table", "markdown", "html"))
    for text in (table, markdown, page):
        assert library.fixed[:10] in text and "\x1b" not in text
    assert "upgrade to 1.1" in table and "not pinned to one version: loose" in table
    assert "| `Rework \\| '@someone' [x](y)" in markdown and "<img" not in markdown and "`loose`" in markdown
    assert "<img" not in page and "PermissionError" in page


def test_a_version_cannot_become_a_link_in_markdown(audit, library):
    library.git("tag", "v1.1+(www.example.org)", "v1.1")
    library.git("tag", "--delete", "v1.1")
    markdown = audit("--format", "markdown").stdout
    outside_code = "".join(markdown.split("`")[::2])
    assert "upgrade to `1.1+(www.example.org)`" in markdown and "www." not in outside_code


def test_sarif_points_at_the_line_and_keeps_its_fingerprint(audit, tmp_path):
    def result():
        (run_,) = json.loads(audit("--format", "sarif").stdout)["runs"]
        assert "loose" in run_["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
        (only,) = run_["results"]
        assert only["ruleId"] in [rule["id"] for rule in run_["tool"]["driver"]["rules"]]
        assert "\\[x\\](y) {{0}}" in only["message"]["text"]
        place = only["locations"][0]["physicalLocation"]
        return place["artifactLocation"]["uri"], place["region"]["startLine"], only["partialFingerprints"]

    *place, fingerprint = result()
    assert place == ["requirements.txt", 2]
    (tmp_path / "requirements.txt").write_text("# Moved\nloose\nlib==1.0\n")
    assert result() == ("requirements.txt", 3, fingerprint)


def test_the_gate(audit, library, tmp_path):
    def status(*options):
        return audit(*options).returncode

    assert (status(), status("--fail-above", "0"), status("--fail-above", "1"), status("--strict")) == (0, 1, 0, 1)
    (tmp_path / "labels.csv").write_text(f'repo,commit,label\n"x/lib","{library.fixed}","other"\n')
    reviewed = ["--fail-above", "0", "--baseline", "labels.csv"]
    assert status(*reviewed) == 0
    assert status(*reviewed, "--advisories", saved(tmp_path / "osv.json", advisory("A-1", "1.1"))) == 1
    (tmp_path / "old.txt").write_text("loose\nlib==1.0\n")
    (tmp_path / "requirements.txt").write_text("loose\nlib==1.1\n")
    upgrade = ["--from", "old.txt", "--fail-above", "0"]
    assert (status(*upgrade), status(*upgrade, "--allow-upgrades")) == (1, 0)
    library.path.rename(tmp_path / "moved")
    assert (status("--fail-above", "1"), status("--fail-above", "1", "--allow-unread")) == (1, 0)


def test_a_judgement_makes_a_finding(audit, library, tmp_path):
    assert audit("--judge-requests", "requests.jsonl").returncode == 0
    assert json.loads((tmp_path / "requests.jsonl").read_text())["custom_id"] == library.fixed
    content = json.dumps({"probability": 1, "weakness": "CWE-22", "reason": "It checks the path."})
    response = {"status_code": 200, "body": {"choices": [{"message": {"content": content}}]}}
    (tmp_path / "answers.jsonl").write_text(json.dumps({"custom_id": library.fixed, "response": response}))
    finished = audit("--judge-answers", "answers.jsonl", "--min-score", "0.9999999", "--format", "json")
    assert json.loads(finished.stdout)[1]["findings"][0]["judgement"]["weakness"] == "CWE-22"


def test_a_scans_baseline_covers_backports(library, tmp_path):
    library.git("checkout", "-q", "-b", "stable", "v1.0")
    backport = library.fix("store", message="Said in other words")
    (labels := tmp_path / "labels.csv").write_text(f"repo,commit,label\nlib,{library.fixed[:12]},fix\n")
    scan = ["scan", library, "v1.0..stable", "--fail-above", "0", "--baseline", labels]
    assert [(record["commit"], record["verdict"]) for record in run_json(*scan)] == [(backport, "fix")]
    library.fix("page")
    assert run(*scan).returncode == 1


def test_a_scan_as_sarif_and_markdown(library, tmp_path):
    assert run("scan", library, "v1.0..v1.1", "-o", tmp_path / "scan.sarif").returncode == 0
    (result,) = json.loads((tmp_path / "scan.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "store.py"
    assert f"`{library.fixed[:10]}`" in run("scan", library, "v1.0..v1.1", "--format", "markdown").stdout
    assert "only scan, audit, find and missing" in run("explain", library, "HEAD", "--format", "sarif").stderr


def test_a_report_says_what_was_not_read(library, tmp_path):
    library.git("clone", "-q", "--depth=1", library.path.as_uri(), str(tmp_path / "shallow"))
    (tmp_path / "list.txt").write_text(f"{tmp_path / 'shallow'}\n{tmp_path / 'absent'}\n")
    markdown, sarif = (run("scan", "--list", tmp_path / "list.txt", "--format", name) for name in ("markdown", "sarif"))
    assert "Not scanned: `absent`" in markdown.stdout and "Code was not read (shallow clone" in markdown.stdout
    (invocation,) = json.loads(sarif.stdout)["runs"][0]["invocations"]
    failed, unread = invocation["toolExecutionNotifications"]
    assert (failed["level"], unread["level"]) == ("error", "warning") and "shallow" in unread["message"]["text"]
