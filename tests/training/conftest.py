import random

import pytest
from histories import Repo, java

import gitvec

KINDS = {
    "fix": ('if (!allowed({0})) throw new Denied("{1}");', "Reject forged {0}, a vulnerability"),
    "other": ("panel.draw({0}, {1});", "Draw the {0} panel"),
    "log": ('log.debug("{0}", {1}.toString());', "Log the {0}"),
}
WORDS = "user name path size token owner group color width query table field value cursor".split()


@pytest.fixture(scope="session")
def projects(tmp_path_factory):
    """Ten OWNER/NAME clones of 45 commits, and each commit's (repo, id, kind)."""
    folder, rows, draw = tmp_path_factory.mktemp("repos"), [], random.Random(0)
    for project in "abcdefghij":
        kinds = [*KINDS] * 15
        commits = []
        for number, kind in enumerate(kinds):
            words = [f"{word}{draw.randrange(99)}" for word in draw.sample(WORDS, 2)]
            code, message = (template.format(*words) for template in KINDS[kind])
            text = java(f"{code} step{number}({words[1]}, {draw.random()});", f"C{project}{number}")
            text = text.replace("read(", {"fix": "checkAccess(", "other": "drawPanel(", "log": "writeLog("}[kind])
            commits.append((f"{message} KEY-{number}", {f"C{number}.java": text}))
        ids = Repo(folder / "owner" / project).import_history(commits)
        Repo(folder / "owner" / project).git("reset", "-q", "--hard")
        rows += [(f"owner/{project}", commit, kind) for commit, kind in zip(ids, kinds, strict=True)]
    return folder, rows


@pytest.fixture(scope="session")
def build(projects, tmp_path_factory):
    """Build a data set from rows of a label file."""

    def build(rows, header="repo,commit,label", **options):
        folder = tmp_path_factory.mktemp("data")
        (folder / "labels.csv").write_text("".join(f"{line}\n" for line in [header, *map(",".join, rows)]))
        return gitvec.dataset_commits(folder / "labels.csv", folder / "set", **{"repos": projects[0], **options})

    return build


@pytest.fixture(scope="session")
def binary(projects, build):
    return build([(repo, commit, "fix" if kind == "fix" else "other") for repo, commit, kind in projects[1]])
