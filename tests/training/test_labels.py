import json

import pytest
from histories import Repo, java, run

import gitvec
from gitvec import GitvecError
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.labels import Label, read_labels


@pytest.fixture
def read(tmp_path):
    def read(text, name="labels.csv", **options):
        (tmp_path / name).write_text(text)
        return read_labels(tmp_path / name, **options)

    return read


def table(column, values):
    return f"repo,commit,{column}\n" + "".join(f"a/b,abc{number},{value}\n" for number, value in enumerate(values))


def test_numbers_and_weaknesses_as_people_write_them(read):
    text = "repo;commit;Probability;weakness;weight\n"
    text += "a/b;c1;0,85;cwe 079;2,5\na/b;c2;12,5 %;n/a;\na/b;c3;.5;CWE-22: Paths;50%\n"
    assert read(text) == (
        [
            Label("a/b", "c1", "fix", "", 0.85, "CWE-79", 2.5),
            Label("a/b", "c2", "other", "", 0.125, None, 1),
            Label("a/b", "c3", "fix", "", 0.5, "CWE-22", 0.5),
        ],
        False,
    )
    labels, _ = read("repo,commit,label,probability\na/b,c1,fix,0.2\na/b,c2,other,\n")
    assert [(row.label, row.probability) for row in labels] == [("fix", 0.2), ("other", None)]


@pytest.mark.parametrize(
    ("columns", "cells", "message"),
    [
        *(
            ("probability", cell, "line 2: the probability .* like 0.85 or 85%")
            for cell in ("85", "-0.1", "high", "inf")
        ),
        ("probability", "", "line 2: the probability is empty"),
        ("probability", "0,85", "line 2: more cells than columns"),
        ("probability,note", "0,85,seen", "line 2: more cells than columns"),
        ("weight", "-1", "line 2: the weight '-1'"),
        ("weight", '"1,500"', "could be 1.500 or 1500"),
        ("weakness", "XSS", "line 2: the weakness 'XSS' is not a CWE id"),
        ("label,probability", "bug,0.9", "no label is 'fix'"),
        ("score,code_score", "0.9,0.8", "output of a scan"),
    ],
)
def test_a_bad_cell_is_named(read, columns, cells, message):
    with pytest.raises(GitvecError, match=message):
        read(table(columns, [cells]))


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("category", ["bug", "feature", "docs"]),
        ("purpose", ["bug", "feature", "docs"] * 2),
        ("outcome", ["yes", "no"]),
        ("security", ["x", ""]),
        ("is_fix", ["0", "0"]),
    ],
)
def test_labels_under_another_name_are_not_taken_for_fixes(read, column, values):
    with pytest.raises(GitvecError, match=f"--label-column {column}, or --all-fixes"):
        read(table(column, values))
    labels, only_fixes = read(table(column, values), all_fixes=True)
    assert only_fixes and {row.label for row in labels} == {"fix"}
    if all(values):
        assert [row.label for row in read(table(column, values), label_column=column.upper())[0]] == values


def test_a_list_of_fixes_may_describe_them(read):
    for column, values in (("severity", ["high", "low"] * 3), ("cwe_id", ["79", "22"] * 3), ("note", "abcdef")):
        assert read(table(column, values))[1]
    with pytest.raises(GitvecError, match="no column 'kind'; it has repo, commit, note"):
        read(table("note", "ab"), label_column="kind")


@pytest.mark.parametrize("name", ["judged.json", "judged.jsonl", "judged.csv"])
def test_judged_output_of_a_scan_gives_soft_labels(projects, tmp_path, name):
    folder, rows = projects
    commits = [commit for repo, commit, _ in rows if repo == "owner/c"][:3]
    opinions = {commits[0]: (0.9, "CWE-862"), commits[1]: (0, None)}
    with (tmp_path / "answers.jsonl").open("w") as answers:
        for commit, (probability, weakness) in opinions.items():
            content = json.dumps({"probability": probability, "weakness": weakness, "reason": 'It says "so", twice'})
            body = {"choices": [{"message": {"content": content}}]}
            print(json.dumps({"custom_id": commit, "response": {"status_code": 200, "body": body}}), file=answers)
    (tmp_path / "commits").write_text("\n".join(commits))
    chosen = ["--commits", tmp_path / "commits", "--judge-answers", tmp_path / "answers.jsonl"]
    assert run("scan", folder / "owner" / "c", *chosen, "-o", tmp_path / name).returncode == 0
    for output, repos in (("among", folder), ("alone", folder / "owner" / "c")):
        dataset = gitvec.dataset_commits(tmp_path / name, tmp_path / output, repos=repos, negatives=2, contexts=False)
        assert {row.id: (row.repo, row.label, row.probability, row.weakness) for row in dataset.rows()} == {
            commits[0]: ("owner/c", "fix", 0.9, "CWE-862"),
            commits[1]: ("owner/c", "other", 0, None),
        }
    assert sorted(Corpus.read(dataset).beliefs) == pytest.approx([0, 0.9])
    assert sorted(Corpus.read(dataset, "other").beliefs) == [0, 1]


def test_a_scan_of_a_list_is_found_by_its_commits_and_its_own_guesses_are_dropped(projects, tmp_path):
    folder, rows = projects
    record = {"repo": "a", "commit": rows[0][1], "label": "other", "weakness": "CWE-1"}
    (tmp_path / "scan.json").write_text(json.dumps([record | {"judgement": {"probability": 1, "weakness": None}}]))
    (row,) = gitvec.dataset_commits(tmp_path / "scan.json", tmp_path / "set", repos=folder, contexts=False).rows()
    assert (row.repo, row.label, row.weakness) == ("owner/a", "fix", None)


def test_a_scan_that_was_not_judged_or_is_cut_short_is_named(read):
    record = '{"commit": "abc", "code_score": 0.9, "judgement": null}\n'
    with pytest.raises(GitvecError, match="no commit was judged"):
        read(record, "scan.jsonl")
    with pytest.raises(GitvecError, match="line 2: this is not valid JSON"):
        read(record + record[:20], "scan.jsonl")
    with pytest.raises(GitvecError, match="output of a scan; have it judged"):
        read("commit,score,code_score\nabc,0.9,0.8\n")


def test_clones_in_folders_called_repo_are_separate_projects(build, tmp_path):
    folders = [tmp_path / name / "repo" for name in ("site01", "site02", "apache+tomcat80")]
    commits = [Repo(folder).commit({"A.java": java(f"f({number});")}) for number, folder in enumerate(folders)]
    rows = [(str(folder), commit, "fix") for folder, commit in zip(folders, commits, strict=True)]
    for repos in (tmp_path, None):
        assert build(rows, repos=repos, contexts=False).projects == {"site01": 1, "site02": 1, "tomcat": 1}
    names = ["apache/Tomcat80", "openbsd/src", "git/git", "owner/gtk+", "repo"]
    assert [*map(gitvec.project_name, names)] == ["tomcat", "src", "git", "gtk+", "repo"]
