"""Reproduce the patch2vec paper's tables and figures. Finished steps are kept, so a run can be resumed.

Usage: patch2vec.py MSR2019.csv PRIORITIES.csv REPOS WORK [SEEDS]

WORK must hold the data sets that detector_data.py builds as `methods` and `patch2vec`.
The tables and figures go to WORK/paper.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from shared import once, remembered, table
from sklearn.manifold import TSNE
from sklearn.metrics import precision_recall_curve, precision_recall_fscore_support

import gitvec

JIRA_PROJECTS = [f"apache/{name}" for name in "hadoop-common groovy activemq kafka zookeeper zeppelin".split()]
MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "accuracy": "Accuracy", "pr_auc": "PR-AUC"}
PAPER_MODELS = 5


def prepare(positives, priorities, repos, work):
    """Build the data sets and pre-trained models; return the fixes, and each model's options for `evaluate`."""
    fixes = once(work / "msr2019", gitvec.dataset_commits, positives, repos=repos)
    jira = once(work / "jira", gitvec.dataset_jira, priorities, sources=JIRA_PROJECTS, repos=repos)
    names = once(work / "paper-names", gitvec.train, work / "methods-train", architecture="paper", epochs=1)
    tickets = once(work / "paper-jira", gitvec.train, jira, architecture="paper")
    # Messages give labels away, so this model and its teacher see none of the paper's projects.
    messages = once(
        work / "paper-messages", gitvec.train, work / "all-messages", teacher=work / "listed-train", exclude=fixes
    )
    detector = once(work / "paper-detector", gitvec.train, work / "listed-train", init=messages, exclude=fixes)
    network = {"methods": ["patch2vec"]}
    return fixes, {
        "BoW-SVM": {"methods": ["bow-svm"]},
        "LSTM": {"methods": ["lstm"]},
        "patch2vec, no pre-training": network | {"architecture": "paper"},
        "patch2vec, names pre-trained": network | {"init": names},
        "patch2vec, Jira pre-trained": network | {"init": tickets, "include_seen": True},
        "Strong baseline": {"methods": ["strong"]},
        "gitvec, no pre-training": network,
        "gitvec, messages pre-trained": network | {"init": messages},
        "gitvec, then other projects' fixes": network | {"init": detector},
    }


def run_all(dataset, models, folder, **protocol):
    def runs(options):
        (result,) = gitvec.evaluate(dataset, **options, **protocol)
        return [
            {"metrics": run.metrics}
            | {name: getattr(run, name).tolist() for name in ("indices", "scores", "predicted")}
            for run in result.runs
        ]

    return {name: remembered(folder / name, runs, options) for name, options in models.items()}


def series(runs, measure):
    return 100 * np.array([run["metrics"][measure] for run in runs])


def summary(results):
    rows = [
        [name, *(f"{series(runs, key).mean():.1f} ± {series(runs, key).std():.1f}" for key in MEASURES)]
        for name, runs in results.items()
    ]
    return table(["Model", *MEASURES.values()], rows)


def priorities_table(jira, folder):
    """One random 80/20 split, as in the paper."""
    options = {"Jira": {"methods": ["patch2vec"], "architecture": "paper"}}
    (run,) = run_all(jira, options, folder, split="random", collapse=False, repeats=1)["Jira"]
    dataset = gitvec.Dataset(jira)
    classes = sorted(dataset.labels)
    truth = np.array([classes.index(row.label) for row in dataset.rows()])[run["indices"]]
    scores = dict(
        zip(classes, zip(*precision_recall_fscore_support(truth, run["predicted"]), strict=True), strict=True)
    )
    for average in ("micro", "macro", "weighted"):
        scores[average] = precision_recall_fscore_support(truth, run["predicted"], average=average)
    rows = [[name, *(f"{100 * value:.1f}" for value in row[:3]), row[3] or ""] for name, row in scores.items()]
    return table(["Class", "Precision", "Recall", "F1", "Tested"], rows)


def plot_curves(results, truth, path):
    figure = Figure((7, 4.5), layout="constrained")
    axes, grid = figure.subplots(), np.linspace(0.01, 1, 100)
    for position, (name, runs) in enumerate(results.items()):
        curves = [precision_recall_curve(truth[run["indices"]], run["scores"]) for run in runs]
        mean = np.mean([np.interp(grid, recall[::-1], precision[::-1]) for precision, recall, _ in curves], axis=0)
        axes.plot(grid, mean, "-" if position < PAPER_MODELS else "--", label=name)
    axes.set(xlabel="Recall", ylabel="Precision", title="Mean of five random folds")
    axes.legend(loc="lower left", fontsize=8)
    figure.savefig(path, dpi=90)


def plot_boxes(results, title, path):
    figure = Figure((11, 3.2), layout="constrained")
    for axes, (key, label) in zip(figure.subplots(1, len(MEASURES), sharey=True), MEASURES.items(), strict=True):
        axes.boxplot([series(runs, key) for runs in results.values()], orientation="horizontal")
        axes.set(
            title=label, yticks=range(1, len(results) + 1), yticklabels=list(results), ylim=(len(results) + 0.5, 0.5)
        )
    figure.suptitle(title)
    figure.savefig(path, dpi=90)


def plot_map(dataset, truth, work, path):
    """Map the commits by their vectors. Filled marks are commits of projects that the model never saw."""
    model = gitvec.load_model(once(work / "paper-tuned", gitvec.train, dataset.path, init=work / "paper-jira"))
    vectors = np.array([model.predict(example.bag).vector for example in dataset.examples()])
    points = TSNE(random_state=0).fit_transform(vectors)
    unseen = np.array([row.project not in model.config.projects for row in dataset.rows()])
    figure = Figure((7, 5), layout="constrained")
    axes = figure.subplots()
    for label, chosen, colour in (("fix", truth, "tab:red"), ("other", ~truth, "tab:blue")):
        axes.scatter(*points[chosen & ~unseen].T, 8, colour, alpha=0.2, label=f"{label}, trained on")
        axes.scatter(*points[chosen & unseen].T, 16, colour, label=f"{label}, held-out project")
    axes.set(xticks=[], yticks=[], title="t-SNE of commit vectors (Jira pre-trained, then fine-tuned)")
    axes.legend(fontsize=8)
    figure.savefig(path, dpi=90)


def main(positives, priorities, repos, work, seeds):
    fixes, models = prepare(positives, priorities, repos, work)
    out, dataset = work / "paper", gitvec.Dataset(fixes)
    truth = np.array([row.label == "fix" for row in dataset.rows()])
    random = run_all(fixes, models, out / "random", split="random", collapse=False)
    by_project = run_all(fixes, models, out / "project")
    papers = dict(list(models.items())[:PAPER_MODELS])
    repeated = run_all(fixes, papers, out / f"seeds-{seeds}", split="random", collapse=False, repeats=seeds)
    sections = {
        f"Table 2, random folds: {dataset.labels}, {len(dataset.projects)} projects": summary(random),
        f"Table 2, by project: {len(set(dataset.groups[truth]))} distinct fixes": summary(by_project),
        "Table 3": priorities_table(work / "jira", out / "priorities"),
        f"Table 4, {seeds} seeds": summary(repeated),
    }
    (out / "tables.md").write_text("".join(f"## {title}\n\n{body}\n\n" for title, body in sections.items()))
    plot_curves(random, truth, out / "precision-recall.png")
    plot_boxes(random, "Five random folds", out / "folds.png")
    plot_boxes(repeated, f"One split, {seeds} seeds", out / "seeds.png")
    plot_map(dataset, truth, work, out / "tsne.png")
    print((out / "tables.md").read_text())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:5]), int(sys.argv[5]) if sys.argv[5:] else 10)
