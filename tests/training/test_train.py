import json
from collections import Counter

import numpy as np
import pytest
import torch
from histories import run, run_json

import gitvec
from gitvec import GitvecError
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.evaluation.splits import make_folds
from gitvec.training.metrics import ranking_metrics


def test_from_labels_to_a_scan_with_any_classes(projects, tmp_path):
    folder, rows = projects
    seen, unseen = rows[:-45], rows[-45:]
    (tmp_path / "labels.csv").write_text("".join(f"{';'.join(row)}\n" for row in [("Repo", "Commit", "Label"), *seen]))
    built = run("dataset", "commits", tmp_path / "labels.csv", "--repos", folder, "-o", tmp_path / "set")
    assert "Stored 405 examples from 9 projects (135 fix, 135 log, 135 other)" in built.stderr
    assert run("train", tmp_path / "set", "-o", tmp_path / "model", "--epochs", "4").returncode == 0
    records = run_json("scan", folder / "owner" / "j", "--model", tmp_path / "model")
    assert {record["commit"]: record["label"] for record in records} == {commit: kind for _, commit, kind in unseen}
    assert {record["label"] for record in records[:15]} == {"fix"}
    card = (tmp_path / "model" / "README.md").read_text()
    assert "| max length | 8 |" in card and "| roc auc |" in card and "## Projects seen" in card
    (result,) = run_json("evaluate", tmp_path / "set", "--method", "strong", "--folds", "3")
    assert result["method"] == "strong" and result["f1"] > 0.9


def test_a_resumed_run_equals_an_unbroken_one(binary, tmp_path):
    def interrupt(done, total):
        if done > total * 0.7:
            raise KeyboardInterrupt

    whole = gitvec.train(binary.path, tmp_path / "whole", epochs=3)
    with pytest.raises(KeyboardInterrupt):
        gitvec.train(binary.path, tmp_path / "broken", epochs=3, progress=interrupt)
    with pytest.raises(GitvecError, match="other data or settings"):
        gitvec.train(binary.path, tmp_path / "broken", epochs=3, seed=1)
    shares = []
    resumed = gitvec.train(
        binary.path, tmp_path / "broken", epochs=3, progress=lambda done, of: shares.append(done / of)
    )
    assert shares[0] > 0.6
    assert resumed.digest == whole.digest != gitvec.train(binary.path, tmp_path / "other", epochs=3, seed=1).digest
    with pytest.raises(GitvecError, match="already holds a model"):
        gitvec.train(binary.path, tmp_path / "whole")


def test_training_stops_when_validation_stops_improving(projects, build, binary, tmp_path):
    flipped = build([(repo, commit, "other" if kind == "fix" else "fix") for repo, commit, kind in projects[1][:45]])
    facts = gitvec.train(binary.path, tmp_path / "model", validation=flipped.path, epochs=30).config.training
    assert facts["epochs_run"] == facts["best_epoch"] + 3 < 30


@pytest.mark.parametrize("kind", ["methods", "messages"])
def test_pretext_models_learn_and_transfer(projects, binary, tmp_path, kind):
    names = [f"owner/{name}" for name in "abcdefghij"]
    for part, sources in (("seen", names[:9]), ("all", names)):
        getattr(gitvec, f"dataset_{kind}")(sources, tmp_path / part, repos=projects[0])
    teacher = binary.path if kind == "messages" else None
    pretext = gitvec.train(tmp_path / "seen", tmp_path / "pretext", epochs=6, teacher=teacher)
    if teacher:  # It has seen the teacher's projects too.
        assert len(pretext.config.projects) == 10
    else:
        (result,) = gitvec.evaluate(tmp_path / "all", model=pretext)
        assert result.mean["f1"] > 0.9 and len(result.runs[0].indices) < 150
    with pytest.raises(GitvecError, match="scores no commits"):
        gitvec.scan(projects[0] / names[0], model=pretext)
    assert len(gitvec.embed_commits(projects[0] / names[0], model=pretext)) == 45
    tuned = gitvec.train(binary.path, tmp_path / "tuned", init=tmp_path / "pretext", epochs=1)
    inherited = pretext.weights["tokens.weight"].astype(float).ravel()
    assert np.corrcoef(inherited, tuned.weights["tokens.weight"].ravel()[: len(inherited)])[0, 1] > 0.95
    assert tuned.config.outputs == ["fix", "other"] and set(pretext.config.projects) <= set(tuned.config.projects)


def test_prevalence_lowers_the_probabilities_and_keeps_the_order(projects, binary, tmp_path):
    plain, rare = (
        gitvec.train(binary.path, tmp_path / str(share), validation=binary.path, epochs=1, prevalence=share)
        for share in (None, 0.01)
    )
    first, second = (gitvec.scan(projects[0] / "owner" / "a", model=model, code_only=True) for model in (plain, rare))
    odds = [np.array([record.score / (1 - record.score) for record in records[:15]]) for records in (first, second)]
    np.testing.assert_allclose(odds[1] / odds[0], (1 / 99) / (1 / 2), rtol=0.1)


def test_unusable_data_is_named(projects, build, binary, tmp_path):
    rows = projects[1][:30]
    shorter = build(rows, extraction=gitvec.Extraction(max_length=6))
    for attempt, message in [
        (lambda: gitvec.train(tmp_path, tmp_path / "model"), "is not a data set"),
        (lambda: gitvec.train(build(rows[::3]).path, tmp_path / "model"), "labelled 'fix'; training needs two"),
        (lambda: gitvec.train(shorter.path, tmp_path / "model", init="patch2vec"), "max_length=8.*max_length=6"),
        (lambda: gitvec.evaluate(shorter.path, model="patch2vec"), "max_length=8.*max_length=6"),
        (lambda: gitvec.evaluate(shorter.path), "has one project"),
        (lambda: gitvec.train(binary.path, tmp_path / "model", positive="bug"), "'bug' is not a label"),
        (lambda: gitvec.train(binary.path, binary.path), "exists and is not a model"),
    ]:
        with pytest.raises(GitvecError, match=message):
            attempt()


def test_cuda_is_used_or_refused(binary, tmp_path):
    if torch.cuda.is_available():
        model = gitvec.train(binary.path, tmp_path / "model", device="cuda", epochs=4)
        assert model.config.training["metrics"]["code_score"]["roc_auc"] > 0.9
    else:
        with pytest.raises(GitvecError, match="no CUDA device"):
            gitvec.train(binary.path, tmp_path / "model", device="cuda")


def test_a_model_of_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(GitvecError, match="upgrade"):
        gitvec.load_model(tmp_path)


def test_every_method_learns_an_easy_task(binary):
    results = gitvec.evaluate(binary.path, methods=["patch2vec", "strong", "bow-svm", "lstm"], folds=2, epochs=3)
    assert {result.method: result.mean["roc_auc"] > 0.8 for result in results} == dict.fromkeys(
        ["patch2vec", "strong", "bow-svm", "lstm"], True
    )


def test_splits_keep_projects_times_and_backports_apart(binary):
    corpus = Corpus.read(binary)
    indices = corpus.distinct()
    assert max(Counter(binary.groups[indices].tolist()).values()) == 1
    folds = make_folds(corpus, indices, "project", 5, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == indices.tolist()
    assert not any(set(corpus.projects[train]) & set(corpus.projects[test]) for train, test in folds)
    for train, test in make_folds(corpus, indices, "time", 3, 0):
        assert corpus.times[train].max() <= corpus.times[test].min()


def test_ranking_metrics_on_a_case_worked_by_hand():
    scores = np.r_[np.arange(100.0), 200, 98.5, 96.5, 10.5]
    found = ranking_metrics(np.arange(104) >= 100, scores)
    assert (found["recall_at_1"], found["recall_at_5"]) == (0.5, 0.75)
    assert found["roc_auc"] == pytest.approx((100 + 99 + 97 + 11) / 400)
    assert found["pr_auc"] == pytest.approx((1 + 2 / 3 + 3 / 6 + 4 / 93) / 4)
