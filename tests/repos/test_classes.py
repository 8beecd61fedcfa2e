import json

import numpy as np
import pytest
from histories import run, run_json
from projects import TOPICS, blobs, index_of, project, write
from sklearn.linear_model import LogisticRegression

import gitvec
from gitvec.repos.analysis.fitting import regression
from gitvec.repos.analysis.numeric.sparse import Marks
from gitvec.repos.models import load_repo_model

LABELS = "Name;Label\n" + "".join(
    f"{topic}{seed};{topic.upper() if seed else topic}\n" for topic in TOPICS for seed in range(3)
)


def labelled(labels, rows):
    return {f"r{row:05}": str(labels[row]) for row in rows}


def accuracy(records, labels):
    return np.mean([record.label == str(labels[int(record.name[1:])]) for record in records])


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
    (tmp_path / "list.txt").write_text(f"{new}\n{tmp_path / 'gone'}\n")
    finished = run("classify", "--list", tmp_path / "list.txt", "--classifier", tmp_path / "saved", "--strict")
    assert finished.returncode == 1 and "crypto" in finished.stdout and "Skipped: gone" in finished.stderr
    assert "for learning" in run("classify", new, "--classifier", tmp_path / "saved", "--weights", "0,0,1").stderr


@pytest.mark.parametrize("method", ["logistic", "naive-bayes"])
def test_probabilities_are_calibrated(tmp_path, method):
    vectors, labels = blobs(1500, 3, spread=12)
    found = gitvec.classify(index_of(tmp_path, vectors), labelled(labels, range(500)), method=method)
    right = accuracy(found.records, labels)
    assert 0.45 < right < 0.9
    assert np.mean([record.probability for record in found.records]) == pytest.approx(right, abs=0.06)
    assert found.validation.accuracy == pytest.approx(right, abs=0.07)
    assert np.trace(found.validation.confusion) == round(500 * found.validation.accuracy)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_regression_equals_scikit_learns(classes):
    generator = np.random.default_rng(0)
    rows, labels = (
        generator.normal(size=(200, 8)).astype(np.float32),
        np.minimum(generator.integers(5, size=200), classes - 1),
    )
    rows[:, 0] += labels
    rows[:, 3:] = rows[:, 3:] > 0
    theirs = LogisticRegression(C=10, class_weight="balanced").fit(rows, labels)
    (_, *ours), chances = regression([rows[:, :3], Marks.of([*map(np.flatnonzero, rows[:, 3:])], 5)], labels)
    assert np.allclose(chances, theirs.predict_proba(rows), atol=1e-3)
    assert np.allclose(np.vstack(ours).T[-len(theirs.coef_) :], theirs.coef_, atol=1e-3)


def test_many_small_classes_are_calibrated(tmp_path):
    vectors, labels = blobs(1000, 20, spread=3.5)
    records = gitvec.classify(index_of(tmp_path, vectors), labelled(labels, range(100))).records
    assert np.mean([record.probability for record in records]) == pytest.approx(accuracy(records, labels), abs=0.08)


@pytest.mark.parametrize("method", ["logistic", "naive-bayes"])
@pytest.mark.parametrize(("weights", "spread"), [((1, 1, 1), 2), ((0, 0, 1), 1.3)])
@pytest.mark.parametrize("sizes", [(2, 20), (3, 100), (2, 6, 20)])
def test_a_class_with_few_labels_is_not_drowned(tmp_path, method, weights, spread, sizes):
    vectors, labels = blobs(600, len(sizes), spread=spread)
    rows = [row for label, size in enumerate(sizes) for row in np.flatnonzero(labels == label)[:size]]
    assert (
        accuracy(
            gitvec.classify(
                index_of(tmp_path, vectors), labelled(labels, rows), method=method, weights=weights
            ).records,
            labels,
        )
        > 0.95
    )


def test_many_overlapping_labels_are_not_overcorrected(tmp_path):
    vectors, labels = blobs(4000, 2, spread=12)
    rows = [*range(0, 1600, 2), *range(1, 4000, 2)]
    validation = gitvec.classify(index_of(tmp_path, vectors), labelled(labels, rows), folds=4).validation
    assert np.mean([record.probability for record in validation.held_out]) == pytest.approx(
        validation.accuracy, abs=0.03
    )


@pytest.mark.filterwarnings("error")
def test_many_classes_of_two_and_labels_from_a_data_frame(tmp_path):
    vectors, labels = blobs(90, 30)
    given = {f"r{row:05}": labels[row] for row in range(60)} | {"r00060": np.nan, "r00061": None, "r00001": " 1"}
    records = gitvec.classify(index_of(tmp_path, vectors), given).records
    assert len(records) == 30 and accuracy(records, labels) == 1


def test_what_lacks_the_weighted_views_is_skipped(tmp_path):
    vectors, labels = blobs(40, 2)
    vectors[[0, 39], :128] = 0
    store = index_of(tmp_path, vectors)
    found = gitvec.classify(store, labelled(labels, range(20)), weights=(1, 0, 0))
    clustering = gitvec.cluster(store, weights=(1, 0, 0))
    assert set(found.skipped) == set(clustering.skipped) == {"r00000", "r00039"}
    assert (len(found.validation.held_out), len(found.records), len(clustering.records)) == (19, 19, 38)
    with pytest.raises(gitvec.GitvecError, match="no member of the class 'a' has a view"):
        gitvec.classify(store, {"r00000": "a", "r00039": "a", "r00001": "b", "r00002": "b"}, weights=(1, 0, 0))


def test_a_missing_view_is_evidence(tmp_path):
    vectors, labels = blobs(200, 1, spread=100)[0], np.arange(200) % 2
    vectors[labels == 1, :128] = 0
    assert accuracy(gitvec.classify(index_of(tmp_path, vectors), labelled(labels, range(100))).records, labels) > 0.95


def test_terms_count_unless_a_view_is_left_out(tmp_path):
    vectors, labels = blobs(200, 1, spread=0.2)[0], np.arange(200) % 2
    store = gitvec.Index(tmp_path / "index", create=("default", load_repo_model("default").digest))
    store.add(
        gitvec.Entry(f"r{row:05}", vector, terms=(f"word{row}", ("keylogger", "parser")[labels[row]]))
        for row, vector in enumerate(vectors)
    )
    given = labelled(labels, range(60))
    records = gitvec.classify(store, given, weights=(1, 0.8, 1), save=tmp_path / "saved").records
    assert accuracy(records, labels) == 1
    assert gitvec.apply_classifier(tmp_path / "saved", index=store).records[60:] == records
    assert "word" not in (tmp_path / "saved" / "config.json").read_text()
    assert accuracy(gitvec.classify(store, given, weights=(0, 0, 1)).records, labels) < 0.65


def test_examples_are_the_nearest_of_the_class(tmp_path):
    vectors, labels = blobs(60, 3, spread=3)
    rows = [0, 3, *(row for row in range(20) if row % 3)]
    records = gitvec.classify(index_of(tmp_path, vectors), labelled(labels, rows), weights=(3, 1, 0.5)).records
    vectors *= np.repeat([3, 1, 0.5], 128)
    for record in records:
        members = [row for row in rows if str(labels[row]) == record.label]
        members.sort(key=lambda row: -vectors[row] @ vectors[int(record.name[1:])])
        assert record.examples == tuple(f"r{row:05}" for row in members[:3])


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
    with pytest.raises(gitvec.GitvecError, match="already has a README"):
        gitvec.classify(collection / "index", labels, save=write(tmp_path / "mine", {"README.md": "Mine"}))
    assert (tmp_path / "mine" / "README.md").read_text() == "Mine"


@pytest.mark.parametrize("weights", [(1, 1, 1), (3, 0, 1)])
def test_a_stranger_is_none_of_these_only_if_that_is_allowed(tmp_path, weights):
    vectors, labels = blobs(300, 3, spread=1)
    store = gitvec.Index(tmp_path / "index", create=("words", load_repo_model("words").digest))
    store.add(gitvec.Entry(f"r{row:05}", vector) for row, vector in enumerate(vectors))
    given = labelled(labels, [row for row in range(90) if labels[row] < 2])
    assert all(record.label for record in gitvec.classify(store, given, weights=weights).records)
    records = gitvec.classify(store, given, weights=weights, allow_none=True, save=tmp_path / "saved").records
    known = [record for record in records if labels[int(record.name[1:])] < 2]
    assert accuracy(known, labels) > 0.8
    assert {(record.label, record.probability) for record in records if record not in known} == {(None, None)}
    applied = gitvec.apply_classifier(tmp_path / "saved", index=store, allow_none=True).records
    assert [record for record in applied if record.name not in given] == list(records)


def test_none_of_these_on_the_command_line(collection, tmp_path):
    rows = "".join(f"{topic}{seed},{topic}\n" for topic in ("music", "crypto") for seed in range(4))
    (tmp_path / "labels.csv").write_text(f"name,label\n{rows}")
    finished = run("classify", "--index", collection / "index", "--labels", tmp_path / "labels.csv", "--allow-none")
    assert (finished.stdout.count("none of these"), "fits 4" in finished.stderr) == (4, True)
