"""What release 0.1.0 stored still opens, and gives the answers that it gave then.

That release wrote the files in fixtures/format-1, and its answers to these questions. They are never written again.
"""

import json
import shutil
import zlib

import pytest
from histories import FIXTURES, Repo, java
from projects import TOPICS, project, write
from served import api, serving

import gitvec

STORED = FIXTURES / "format-1"
SHIPPED = "patch2vec"
"""Release 0.1.0 called this model "detector"."""
LABELS = {f"{topic}{seed}": topic for topic in TOPICS for seed in range(2)}
WORDS = "user name path size token owner group color width query table field".split()


def history(folder):
    changes = (
        ('if (!allowed({0})) throw new Denied("{0}");', "Reject a forged {0}"),
        ("panel.draw({0});", "Draw the {0}"),
    )
    commits = [
        (message.format(word), {f"{word}{kind}.java": java(code.format(word), word.title())})
        for word in WORDS
        for kind, (code, message) in enumerate(changes)
    ]
    return (repo := Repo(folder)).path, repo.import_history(commits)


def fields(records, *names):
    return [[getattr(record, name) for name in names] for record in records]


def of_index(stored, scratch):
    index, matched = stored / "index", ("name", "similarity", "metadata", "structure", "source", "terms")
    new = write(scratch / "new", project("crypto", 7))
    return {
        "by name": fields(gitvec.similar("music0", index, top=4), *matched),
        "by folder": fields(gitvec.similar(new, index, top=4, weights=(2, 1, 1)), *matched),
        "by words": fields(gitvec.similar(None, index, text="play a song", top=4), *matched),
        "clusters": fields(gitvec.cluster(index).records, "name", "cluster", "topic"),
        "classes": fields(gitvec.classify(index, LABELS).records, "name", "label", "probability"),
    }


def of_classifier(stored, scratch):
    new, wanted = write(scratch / "new", project("crypto", 7)), ("name", "label", "probability", "examples")
    return {
        "an index": fields(gitvec.apply_classifier(stored / "classifier", index=stored / "index").records, *wanted),
        "a folder": fields(gitvec.apply_classifier(stored / "classifier", [new]).records, *wanted),
    }


def of_data_set(stored, _):
    data = gitvec.Dataset(stored / "data")
    (tested,) = gitvec.evaluate(data.path, model=SHIPPED)[:1]
    return {
        "rows": fields(data.rows(), "project", "id", "label", "message"),
        "contexts": [zlib.crc32(one.bag.terminals.tobytes() + one.bag.contexts.tobytes()) for one in data.examples()],
        "scores": [run.scores.tolist() for run in tested.runs],
    }


def of_model(stored, scratch):
    repo, _ = history(scratch / "shop")

    def scores(model):
        records = sorted(gitvec.scan(repo, model=model, max_count=6), key=lambda record: record.commit)
        places = [fields(record.evidence, "path", "function", "start_line", "end_line") for record in records]
        return [fields(records, "commit", "score", "code_score"), places]

    return {
        "own": scores(stored / "model"),
        "vectors": gitvec.embed_commits(repo, model=stored / "model", max_count=2).vectors.tolist(),
        "shipped": scores(SHIPPED),
    }


def of_reviews(stored, _):
    with serving(stored, "--no-token") as url:
        (scan,) = api.get(f"{url}/api/scans").json()
        return {
            "scan": [scan[name] for name in ("id", "repo", "started", "state", "total")],
            **{part: api.get(f"{url}/api/scans/{scan['id']}/{part}").json() for part in ("commits", "verdicts")},
            "labels": api.get(f"{url}/api/labels.csv").text,
        }


QUESTIONS = {ask.__name__[3:]: ask for ask in (of_index, of_classifier, of_data_set, of_model, of_reviews)}


def roughly(value, margin):
    if isinstance(value, dict):
        return {key: roughly(inner, margin) for key, inner in value.items()}
    if isinstance(value, list):
        return [roughly(inner, margin) for inner in value]
    return pytest.approx(value, abs=margin) if isinstance(value, float) else value


@pytest.mark.parametrize("kind", QUESTIONS)
def test_a_stored_file_gives_the_same_answers(kind, tmp_path):
    then = json.loads((STORED / "answers.json").read_text())[kind]
    now = json.loads(json.dumps(QUESTIONS[kind](shutil.copytree(STORED, tmp_path / "stored"), tmp_path)))
    # Where the fit of a new classifier stops depends on the processor's rounding.
    assert now == {name: roughly(answer, 2e-3 if name == "classes" else 1e-4) for name, answer in then.items()}
