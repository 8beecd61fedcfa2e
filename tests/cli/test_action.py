"""The GitHub Action's script, run as a runner would run it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml
from upstreams import Library

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())


def test_a_weekly_run_fails_for_a_lacking_fix_and_an_upgrade_passes(repo, tmp_path):
    library = Library(tmp_path / "lib")
    fix = library.fix("store", "v1.1")
    base = repo.commit({"my app/requirements.txt": "lib==1.0", "sources.csv": f"package,source\nlib,{library.path}\n"})
    (program := tmp_path / "gitvec-venv" / "bin" / "gitvec").parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m gitvec "$@"\n')
    program.chmod(0o755)
    (script,) = (step["run"] for step in ACTION["runs"]["steps"] if step.get("id") == "audit")

    def run(base):
        inputs = {"PATHS": "my app\n", "FAIL_ABOVE": "0", "SOURCES": "sources.csv", "ARGUMENTS": "--offline"}
        runner = {
            "RUNNER_TEMP": tmp_path,
            "GITHUB_OUTPUT": tmp_path / "out",
            "GITHUB_STEP_SUMMARY": tmp_path / "summary",
        }
        environment = os.environ | inputs | runner | {"BASE": base, "PUBLIC_INDEX": "a.example.org\n\nb.example.org"}
        return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=repo.path, env=environment).returncode

    assert run("") == 1
    assert fix[:10] in (tmp_path / "summary").read_text()
    outputs = dict(line.split("=") for line in (tmp_path / "out").read_text().splitlines())
    (result,) = json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%20app/requirements.txt"
    repo.commit({"my app/requirements.txt": "lib==1.1"})
    assert run(base) == 0
    assert "the upgrade to `1.1` brings 1 likely fix" in (tmp_path / "summary").read_text()
