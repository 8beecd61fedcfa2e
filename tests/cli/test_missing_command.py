import json

import pytest
from copies import FIXED, FLAWED, HALF_FIXED, upstream
from histories import Repo, run, run_json
from projects import write


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("missing")
    upstream(Repo(root / "unzip"))
    Repo(root / "app").commit({"vendor/z/core.py": FLAWED})
    write(root, {"fixed/core.py": FIXED, "half/core.py": HALF_FIXED})
    return root


def test_one_option_takes_several_targets_of_a_scanned_range(root):
    records = run_json("missing", "unzip", "v1.0..v1.1", "--in", "app", "fixed", "--min-score", "0", cwd=root)
    assert [(it["target"], it["status"]) for it in records] == [("app", "missing"), ("fixed", "applied")]
    assert records[0]["score"] is not None


def test_sarif_points_into_the_targets_repository_and_the_gate_fires(root):
    options = "--in", "app/vendor", "half", "--fail-above", "0.9", "--format", "sarif"
    finished = run("missing", "unzip", "v1.1^!", *options, cwd=root)
    (sarif,) = json.loads(finished.stdout)["runs"]
    places = [(it["level"], it["locations"][0]["physicalLocation"]) for it in sarif["results"]]
    assert [(level, it["artifactLocation"]["uri"]) for level, it in places] == [
        ("error", "vendor/z/core.py"),
        ("note", "half/core.py"),
    ]
    assert {it["ruleId"] for it in sarif["results"]} <= {rule["id"] for rule in sarif["tool"]["driver"]["rules"]}
    assert finished.returncode == 1
    assert "in app/vendor" in finished.stderr


def test_the_gate_sees_fixes_below_the_lowest_score(root):
    options = "--in", "app", "--min-score", "1", "--fail-above", "0"
    assert run("missing", "unzip", "v1.0..v1.1", *options, cwd=root).returncode == 1


def test_only_strict_minds_an_unclear_case(root):
    command = "missing", "unzip", "v1.1^!", "--in", "half", "--fail-above", "0"
    assert [run(*command, *strict, cwd=root).returncode for strict in ((), ["--strict"])] == [0, 1]


@pytest.mark.parametrize(("format", "line"), [("table", "missing  v1.0\n"), ("markdown", "| missing | `v1.0` |")])
def test_reports_name_the_releases(root, format, line):
    assert line in run("missing", "unzip", "v1.1^!", "--tags", "--format", format, cwd=root).stdout
