from dataclasses import replace

import numpy as np
import pytest
import torch

import gitvec
from gitvec.model.folder import Config
from gitvec.model.hunks.batch import SIZE_PENALTY, encode_hunks, peaks
from gitvec.model.hunks.network import HunkModel
from gitvec.model.hunks.surroundings import INPUTS, Surroundings, tree_inputs
from gitvec.model.settings import ARCHITECTURES
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.datasets.format import Example
from gitvec.training.network import second_stage
from gitvec.training.network.fitting import Schedule
from gitvec.training.network.hunk_learner import HunkLearner
from gitvec.training.network.loader import count_vocabularies
from gitvec.training.network.tasks import Words

CLASSES, HUNKS = ["a", "b", "c"], ARCHITECTURES["hunks"]


@pytest.fixture
def setup(binary):
    """An untrained network in both forms, and commits of one to five hunks that also hold words it does not know."""
    vocabularies = count_vocabularies(binary, np.arange(60), Corpus.read(binary).projects, HUNKS)
    learner = HunkLearner(HUNKS, vocabularies, CLASSES, Schedule(1), torch.device("cpu"), positive="b")
    learner.network.eval()
    learner._half = False
    examples = list(binary.examples(np.arange(55, 70)))
    commits = [np.vstack([one.hunks for one in examples[start : 2 * start + 1]]) for start in range(5)]
    model = HunkModel(Config("commits", CLASSES, binary.extraction, HUNKS, "b"), learner.weights())
    return learner, model, commits, encode_hunks(commits, vocabularies[0], 64)


def test_inference_on_one_commit_equals_the_training_pass_on_many(setup):
    learner, model, commits, batch = setup
    outputs, predictions = learner.network(batch), [model.predict(commit) for commit in commits]
    logits = learner._logits([Example(None, hunks=commit) for commit in commits])
    np.testing.assert_allclose([one.vector for one in predictions], outputs.vectors.detach(), atol=2e-3)
    np.testing.assert_allclose([one.logits for one in predictions], logits.detach(), atol=2e-3)
    np.testing.assert_allclose([one.weakness_logits for one in predictions], outputs.weaknesses.detach(), atol=2e-3)
    np.testing.assert_allclose(
        [model.log_odds(one.logits) for one in predictions], outputs.log_odds.detach(), atol=2e-3
    )


def test_the_cpu_loops_have_the_gradients_of_the_gpu_operations(setup):
    learner, _, _, batch = setup
    network, gradients = learner.network, []
    for network.fused in (True, False):
        network.zero_grad()
        sum(output.square().mean() for output in network(batch)).backward()
        gradients.append({name: parameter.grad.to_dense() for name, parameter in network.named_parameters()})
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_other_hunks_take_only_a_bounded_amount_from_a_commit(setup):
    _, model, commits, _ = setup
    for commit in commits:
        alone, beside = (model.predict(tokens) for tokens in (commit, np.vstack([*commits * 10, commit])))
        assert model.log_odds(beside.logits) > model.log_odds(alone.logits) - SIZE_PENALTY


def test_peaks_are_the_highest_positions():
    values, spans = np.random.default_rng(0).random((40, 7), np.float32), np.array([[0, 1], [3, 20], [24, 40]])
    rows = np.random.default_rng(1).integers(len(values), size=len(values), dtype=np.int32)
    expected = [(start + values[rows[start:stop]].argmax(0)).tolist() for start, stop in spans]
    assert peaks(values, rows, spans).tolist() == expected


def test_stored_trees_give_what_the_fitted_ones_do(monkeypatch):
    random, fitted = np.random.default_rng(0), []
    inputs = np.where(random.random((300, len(INPUTS))) < 0.1, np.nan, random.normal(size=(300, len(INPUTS))))
    truth = (inputs[:, -1] > 0) ^ np.isnan(inputs[:, -2])
    fit = second_stage.GradientBoostingClassifier.fit
    monkeypatch.setattr(
        second_stage.GradientBoostingClassifier, "fit", lambda *given: fitted.append(fit(*given)) or fitted[0]
    )
    trees = second_stage._boost(tree_inputs(inputs), truth, 0)
    stored = Surroundings(trees | {"prose": np.zeros(2**20, np.float16)})
    np.testing.assert_allclose(stored.log_odds(inputs), fitted[0].decision_function(tree_inputs(inputs)), atol=1e-4)
    contributions = stored.contributions(inputs[truth & (inputs[:, -1] > 0)][0])
    assert max(contributions, key=contributions.get) in INPUTS[-2:]


def test_from_labels_to_a_hunk_model_with_weaknesses_and_a_second_stage(projects, build, tmp_path):
    folder, rows = projects
    labelled = [(repo, commit, kind, "CWE-862" if kind == "fix" else "") for repo, commit, kind in rows[:-45]]
    seen, held = (
        build(part, "repo,commit,label,weakness", contexts=False) for part in (labelled[:-90], labelled[-90:])
    )
    model = gitvec.train(seen.path, tmp_path / "model", architecture="hunks", validation=held.path, epochs=4)
    records = gitvec.scan(folder / "owner" / "j", model=model)
    assert {record.commit: record.label for record in records} == {commit: kind for _, commit, kind in rows[-45:]}
    assert {(record.weakness, record.announced) for record in records[:15]} == {("CWE-862", "message")}
    factors = gitvec.explain(folder / "owner" / "j", records[0].commit, model=model).factors
    assert {factor.text for factor in factors} & {"reject", "forged", "vulnerability"}
    with pytest.raises(gitvec.GitvecError, match="without path contexts"):
        gitvec.train(seen.path, tmp_path / "contexts")


def test_the_message_names_a_weakness_that_the_code_leaves_open(projects, build, tmp_path):
    _, rows = projects
    weaknesses = {"fix": "CWE-862", "other": "CWE-79", "log": "CWE-200"}
    labelled = [(repo, commit, "fix", weaknesses[kind]) for repo, commit, kind in rows[:-90]]
    labelled += [(repo, commit, "other", "") for repo, commit, _ in rows[-90:]]
    dataset = build(labelled, "repo,commit,label,weakness", contexts=False)
    model = gitvec.train(dataset.path, tmp_path / "model", architecture="hunks", epochs=1)
    unsure = replace(model.predict(next(dataset.examples()).hunks), weakness_logits=np.zeros(3, np.float32))
    named = [model.weakness(unsure, message) for message in ("", "Draw the panel", "Log the", "Reject forged")]
    assert named == [None, "CWE-79", "CWE-200", "CWE-862"]


def test_a_large_pretraining_set_visits_likely_fixes_more_often_than_other_commits():
    task, indices = Words(["a", "b"], np.tile(np.float32([1, 0]), 100_000)), np.arange(200_000)
    counts = np.bincount(task.visits(indices, 0), minlength=len(indices))
    assert set(counts[::2]) == {3} and counts[1::2].mean() == pytest.approx(0.2, abs=0.01)
    assert task.visits(indices[:1000], 0).tolist() == list(range(1000))
