"""What evaluate and the card report, and what they refuse to."""

import random
from dataclasses import replace

import numpy as np
import pytest
from histories import Repo, java, run, run_json

import gitvec
from gitvec import GitvecError
from gitvec.model.loading import make_model
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.evaluation.baselines import Guess
from gitvec.training.evaluation.leaks import follows_keywords
from gitvec.training.evaluation.measuring import result_of


@pytest.fixture(scope="module")
def parts(projects, build):
    """Projects a to f to learn from, whose fixes have a weakness, and g and h to validate on."""
    rows = [
        (repo, commit, *(("fix", "CWE-862") if kind == "fix" else ("other", ""))) for repo, commit, kind in projects[1]
    ]
    return [build(part, "repo,commit,label,weakness") for part in (rows[:270], rows[270:360])]


@pytest.fixture(scope="module", params=["default", "hunks"])
def model(request, parts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return gitvec.train(parts[0].path, folder, validation=parts[1].path, architecture=request.param, epochs=2)


def projects_tested(dataset, result):
    return Corpus.read(dataset).projects_of(np.concatenate([fold.indices for fold in result.runs]))


def card(model):
    return " ".join((model.folder / "README.md").read_text().split())


def test_a_model_is_not_tested_on_what_it_was_trained_or_validated_on(model, parts, binary):
    assert model.config.validation_projects == ["g", "h"]
    assert projects_tested(binary, gitvec.evaluate(binary.path, model=model)[0]) == ["i", "j"]
    with pytest.raises(GitvecError, match="seen in training or validation"):
        gitvec.evaluate(parts[1].path, model=model)
    assert projects_tested(binary, gitvec.evaluate(binary.path, model=model, include_seen=True)[0]) == [*"abcdefghij"]
    older = make_model(replace(model.config, validation_projects=None), model.weights)
    assert "does not record" in gitvec.evaluate(parts[1].path, model=older)[0].caveat


def test_no_method_is_tested_on_what_the_initial_model_saw(model, binary):
    results = gitvec.evaluate(binary.path, init=model, folds=2, epochs=1)
    network, other = ("hunks", "patch2vec") if model.config.architecture.reads_hunks else ("patch2vec", "hunks")
    assert {result.method: projects_tested(binary, result) for result in results} == {
        method: ["i", "j"] for method in (network, "strong", "bow-svm")
    }
    with pytest.raises(GitvecError, match=f"is a network for --method {network}"):
        gitvec.evaluate(binary.path, init=model, methods=[other])


def test_the_label_follows_the_score(model, projects):
    # By their code all commits get 0.12, and only the message can lift one above a half.
    calibration = replace(model.config.calibration, slope=0, intercept=-2, code_weight=0, joint_intercept=-2)
    tilted = make_model(replace(model.config, calibration=replace(calibration, message_weight=2)), model.weights)
    for code_only, labels in ((False, {"fix", "other"}), (True, {"other"})):
        records = gitvec.scan(projects[0] / "owner" / "j", model=tilted, code_only=code_only, max_count=9)
        assert {record.label for record in records} == labels
        assert all((record.label == "fix") == (record.score >= 0.5) for record in records)


def test_the_card_describes_its_own_kind_of_network(model):
    hunks = ["A hunk network", "second stage", "names these weaknesses: CWE-862", "| reverts |", "| hunks | 12"]
    contexts = ["path contexts", "linear model of the commit's message", "| max length |", "| heads |", "| contexts |"]
    own, other = (hunks, contexts) if model.config.architecture.reads_hunks else (contexts, hunks)
    assert [text for text in own + other if text in card(model)] == own
    assert "validation only: g, h" in card(model) and "| other | precision: " in card(model)


def test_training_on_the_code_alone_and_without_weaknesses(model, projects, binary, tmp_path):
    tuned = gitvec.train(binary.path, tmp_path / "m", init=model, validation=binary.path, code_only=True, epochs=1)
    records = gitvec.scan(projects[0] / "owner" / "j", model=tuned, max_count=9)
    assert all(record.score == record.code_score and record.weakness is None for record in records)
    assert tuned.config.calibration.slope != 1 and list(tuned.config.training["metrics"]) == ["code_score"]
    assert "does not read messages" in card(tuned) and "names no weaknesses" in card(tuned)


def test_a_weakness_is_named_only_if_the_examples_learned_from_have_it(projects, build, parts, tmp_path):
    rows = [(*row, "CWE-862" if row[0] in ("owner/g", "owner/h") else "") for row in projects[1][225:360]]
    dataset = build(rows, "repo,commit,label,weakness", contexts=False)
    trained = gitvec.train(dataset.path, tmp_path / "m", architecture="hunks", exclude=parts[1].path, epochs=1)
    assert trained.config.weaknesses == []


def test_an_initial_model_cannot_change_its_architecture(binary, tmp_path):
    for architecture, message in [
        ("paper", "has the architecture 'default', not 'paper'"),
        ("hunks", "has the architecture 'default', not 'hunks'"),
        (gitvec.Architecture(subtokens=False), "has subtokens=True"),
    ]:
        with pytest.raises(GitvecError, match=message):
            gitvec.train(binary.path, tmp_path / "model", init="functions", architecture=architecture)


@pytest.mark.parametrize(("subject", "reason"), [("Stop an XSS", "--no-screen-negatives"), ("Mend", "--code-only")])
def test_the_card_withholds_a_score_that_the_messages_give_away(build, tmp_path, subject, reason):
    draw = random.Random(0)
    files = [
        {f"C{n}.java": java(f"f{draw.random()}(x{n}, {draw.random()});".replace("0.", ""), f"C{n}")} for n in range(60)
    ]
    ids = Repo(tmp_path / "owner" / "name").import_history(list(zip([subject, "Draw"] * 30, files, strict=True)))
    rows = [("owner/name", commit, label) for commit, label in zip(ids, ["fix", "other"] * 30, strict=True)]
    dataset = build(rows[::2], repos=tmp_path, negatives=1) if "XSS" in subject else build(rows, repos=tmp_path)
    model = gitvec.train(dataset.path, tmp_path / "model", validation=dataset.path, epochs=1, learning_rate=1e-6)
    assert list(model.config.training["metrics"]) == ["code_score"]
    assert "`score` is not reported" in card(model) and reason in card(model)


def test_labels_that_follow_a_few_words_of_the_subject_are_noticed():
    subjects = ["Fix the page", "Fixed the list", "A bug in the page", "Add the list", "Tidy the page"] * 5
    assert follows_keywords(subjects, [True, True, True, False, False] * 5)
    # Here half the positives look like any other commit, as silent fixes do.
    assert not follows_keywords(subjects, [n % 5 == 0 or n < 6 for n in range(25)])


def test_class_metrics_on_a_case_worked_by_hand(binary):
    corpus = replace(Corpus.read(binary), labels=np.array([0, 0, 1, 1, 1]))
    classes = result_of("m", corpus, [(Guess(np.zeros(5), np.array([0, 0, 0, 1, 1])), np.arange(5))]).classes
    assert classes["fix"].mean == pytest.approx({"precision": 2 / 3, "recall": 1, "f1": 0.8})
    assert classes["other"].mean == pytest.approx({"precision": 1, "recall": 2 / 3, "f1": 0.8})


def test_the_hunk_network_from_the_command_line(projects, parts, tmp_path):
    common = ["--repos", projects[0], "--no-contexts", "-o"]
    assert run("dataset", "commits", parts[1].path.parent / "labels.csv", *common, tmp_path / "set").returncode == 0
    (result,) = run_json("evaluate", tmp_path / "set", "--epochs", "1")
    assert result["method"] == "hunks" and result["classes"].keys() == {"fix", "other"}
    with pytest.raises(GitvecError, match="'strong' needs a data set with path contexts"):
        gitvec.evaluate(tmp_path / "set", methods=["hunks", "strong"])
    trained = run(
        "train", tmp_path / "set", "-o", tmp_path / "m", "--architecture", "hunks", "--code-only", "--epochs=1"
    )
    assert trained.returncode == 0 and gitvec.load_model(tmp_path / "m").config.architecture.name == "hunks"
