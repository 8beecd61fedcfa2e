import json

import numpy as np
import pytest
from projects import TOPICS, blobs, index_of, project, write
from repos import run, run_json

import gitvec

LABELS = "Name;Label\n" + "".join(
    f"{topic}{seed};{topic.upper() if seed else topic}\n" for topic in TOPICS for seed in range(3)
)


@pytest.mark.parametrize("method", ["logistic", "naive-bayes"])
def test_learn_report_label_and_reuse(collection, tmp_path, method):
    (tmp_path / "labels.csv").write_text(LABELS + "music3;\n")
    options = (
        "--index",
        collection / "index",
        "--labels",
        tmp_path / "labels.csv",
        "--method",
        method,
        "--weights",
        "2,1,1",
    )
    finished = run("classify", *options, "--save", tmp_path / "saved", "--format", "json")
    records = json.loads(finished.stdout)
    assert {record["name"]: record["label"] for record in records} == {f"{topic}3": topic for topic in TOPICS}
    assert all(
        1 / 3 < record["probability"] <= 1 and record["examples"][0].startswith(record["label"]) for record in records
    )
    assert "9-fold cross-validation" in finished.stderr
    assert "Confusion matrix" in run("classify", *options).stdout
    new = write(tmp_path / "new", project("crypto", 7))
    same, other = run_json("classify", collection / "music3", new, "--classifier", tmp_path / "saved")
    assert same["probability"] == pytest.approx(records[-1]["probability"], abs=1e-4)
    assert other["label"] == "crypto"


@pytest.mark.parametrize("method", ["logistic", "naive-bayes"])
def test_probabilities_are_calibrated(tmp_path, method):
    vectors, labels = blobs(1500, 3, spread=12)
    given = {f"r{row:05}": str(labels[row]) for row in range(500)}
    found = gitvec.classify(index_of(tmp_path, vectors), given, method=method)
    right = np.mean([record.label == str(label) for record, label in zip(found.records, labels[500:], strict=True)])
    assert 0.45 < right < 0.9
    assert np.mean([record.probability for record in found.records]) == pytest.approx(right, abs=0.06)
    assert found.validation.accuracy == pytest.approx(right, abs=0.07)
    assert np.trace(found.validation.confusion) == round(500 * found.validation.accuracy)


def test_a_class_with_few_labels_is_not_drowned(tmp_path):
    vectors, labels = blobs(200, 2, spread=1.5)
    given = {f"r{row:05}": str(labels[row]) for row in [1, 3, 5, *range(0, 30, 2)]}
    records = gitvec.classify(index_of(tmp_path, vectors), given).records
    assert np.mean([record.label == str(int(record.name[1:]) % 2) for record in records]) > 0.95


def test_random_labels_cross_validate_at_chance(tmp_path):
    vectors, _ = blobs(200, 1)
    found = gitvec.classify(index_of(tmp_path, vectors), {f"r{row:05}": "ab"[row % 2] for row in range(200)})
    assert found.validation.accuracy < 0.62


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (LABELS + "musik3;music\n", "not in the index: 'musik3'; did you mean"),
        (LABELS + "music3;jazz\n", "'jazz' has one member"),
        (LABELS + "music0;crypto\n", "labelled both"),
        ("name,label\nmusic0,a\nmusic1,a\n", "two different labels"),
        ("name,kind\nmusic0,a\n", "columns name, label"),
    ],
)
def test_bad_labels(collection, tmp_path, rows, cause):
    (tmp_path / "labels.csv").write_text(rows)
    with pytest.raises(gitvec.GitvecError, match=cause):
        gitvec.classify(collection / "index", tmp_path / "labels.csv")


def test_saving_replaces_nothing_but_a_classifier(collection, tmp_path):
    labels = {f"{topic}{seed}": topic for topic in TOPICS for seed in range(2)}
    for _ in range(2):
        gitvec.classify(collection / "index", labels, save=tmp_path / "saved")
    with pytest.raises(gitvec.GitvecError, match="not empty"):
        gitvec.classify(collection / "index", labels, save=write(tmp_path / "mine", {"README.md": "Mine"}))
    assert (tmp_path / "mine" / "README.md").read_text() == "Mine"
