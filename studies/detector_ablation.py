"""What each step adds to the detector, and how it learns from more fixes. Reads only the validation projects.

Usage: detector_ablation.py WORK [stage] [parts] [curve] [later] [network]

`stage` hides inputs from the finished second stage, and `parts` scores with each half of the finished
model. `curve` fits the linear model again, and `network` repeats the fine-tuning, with less of the data.
`later` teaches the finished linear model the later projects.
"""

import sys
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
import torch
from detector import PRETRAINING
from detector_data import PAIRS, digest
from measures import Scored
from shared import remembered, table

import gitvec
from gitvec.model.hunks.grams import Grams
from gitvec.model.hunks.network import HunkModel
from gitvec.model.hunks.surroundings import HISTORY_FACTS, INPUTS, RELEASE_FACTS, TEXTS
from gitvec.model.vocabulary import Vocabulary
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.network.grams import fit_grams
from gitvec.training.network.hunk_learner import HunkLearner
from gitvec.training.network.recipe import choose_schedule
from gitvec.training.network.second_stage import second_stage_inputs
from gitvec.training.network.tasks import Classes


class Trials:
    def __init__(self, work):
        self.work, self.held = work, Corpus.read(gitvec.Dataset(work / "validation"))
        self.held_rows, self.held_indices = list(self.held.dataset.rows()), self.held.distinct()

    @cached_property
    def pretrained(self):
        return gitvec.load_model(self.work / f"pre-{len(PRETRAINING)}")

    @cached_property
    def train(self):
        return Corpus.read(gitvec.Dataset(self.work / "train"))

    @cached_property
    def indices(self):
        return self.train.distinct()

    def cells(self, name, fit, keep=lambda row: True, *, pretrained=True, **settings):
        indices = self.indices[[keep(row) for row in self.train.rows(self.indices)]]
        scores = remembered(self.work / "ablation" / fit.__name__ / name, fit, indices, pretrained, settings)
        return [name, f"{self.train.is_positive[indices].sum():,}", *self.measured(scores)]

    def measured(self, scores):
        return Scored(self.held_rows, self.held_indices, scores).cells()

    def linear(self, indices, pretrained, _):
        init = self.pretrained.weights if pretrained else {}
        if not len(indices):
            return self.linear_scores(init)
        return self.linear_scores(fit_grams(self.train, indices, self.train.beliefs, init, 0, blend=True))

    def code_log_odds(self, model):
        examples, rows = self.held.dataset.examples(self.held_indices), self.held.rows(self.held_indices)
        pairs = zip(examples, rows, strict=True)
        return [model.log_odds(model.predict(example.hunks, row.sizes).logits) for example, row in pairs]

    def linear_scores(self, weights):
        grams = Grams(weights)
        return [grams.log_odds(one.hunks, one.hunks) for one in self.held.dataset.examples(self.held_indices)]

    def network(self, indices, pretrained, settings):
        model = self.pretrained
        architecture, init = model.config.architecture, model if pretrained else None
        schedule = replace(
            choose_schedule(self.train.dataset, len(self.indices), architecture, init, epochs=1), **settings
        )
        vocabularies, classes = [Vocabulary(model.weights["token_slots"])], self.train.classes
        learner = HunkLearner(architecture, vocabularies, classes, schedule, torch.device("cpu"), init, "fix")
        if len(indices):
            learner.fit(self.train.dataset, indices, Classes(self.train.with_common_weaknesses(indices)), None)
        batches = learner.predict(self.held.dataset, self.held_indices)
        return torch.cat([logits[:, classes.index("fix")] for *_, logits in batches]).tolist()


def stage(trials):
    model = gitvec.load_model(trials.work / "detector")
    rows, surroundings = [trials.held_rows[index] for index in trials.held_indices], model.surroundings
    code = trials.code_log_odds(model)
    inputs = np.array(second_stage_inputs(surroundings, rows))
    lines = []
    for name, hidden in {
        "As shipped": (),
        "Without releases, as for an unreleased commit": RELEASE_FACTS,
        "Without history and merges, as for a patch": (*HISTORY_FACTS, "merge"),
        "Without any words but the message's": TEXTS[1:],
        "The code, its size and the message alone": (*HISTORY_FACTS, *TEXTS[1:]),
    }.items():
        known = inputs.copy()
        for column in hidden:
            known[:, INPUTS.index(column)] = 0 if column in TEXTS else np.nan
        scores = model.scores(code, known)
        lines.append([name, *trials.measured(scores)])
    lines.append(["Without the code", *trials.measured(surroundings.log_odds(inputs))])
    print(table(["score", "All fixes", "Silent fixes"], lines), "\n", flush=True)


def parts(trials):
    model = gitvec.load_model(trials.work / "detector")
    plain = replace(model.config, calibration=replace(model.config.calibration, penalties=[]))
    network = {name: array for name, array in model.weights.items() if "grams" not in name}
    lines = [["The linear model alone", *trials.measured(trials.linear_scores(model.weights))]]
    for name, one in {
        "The network alone": HunkModel(plain, network),
        "Both, without the penalties": HunkModel(plain, model.weights),
        "As shipped": model,
    }.items():
        lines.append([name, *trials.measured(trials.code_log_odds(one))])
    print(table(["code_score", "All fixes", "Silent fixes"], lines), "\n", flush=True)


def with_less(trials, fit):
    return [
        trials.cells("Everything", fit),
        trials.cells("Without the written edits", fit, lambda row: row.project != PAIRS),
        trials.cells("Without model labels", fit, lambda row: row.probability is None or row.project == PAIRS),
        trials.cells("Without pre-training", fit, pretrained=False),
        trials.cells("Pre-training alone", fit, lambda row: False),
    ]


def network(trials):
    lines = [*with_less(trials, trials.network), trials.cells("Without reverts", trials.network, reverts=0)]
    print(table(["The network", "Fixes", "All fixes", "Silent fixes"], lines), "\n", flush=True)


def curve(trials):
    lines = with_less(trials, trials.linear)
    for part, (start, pretrained) in product((16, 4), (("pre-trained", True), ("from scratch", False))):

        def keep(row, part=part):
            return digest(row.project) % part == 0

        lines.append(trials.cells(f"One project in {part}, {start}", trials.linear, keep, pretrained=pretrained))
    print(table(["The linear model", "Fixes", "All fixes", "Silent fixes"], lines), "\n", flush=True)


def later(trials):
    model, corpus = gitvec.load_model(trials.work / "detector"), Corpus.read(gitvec.Dataset(trials.work / "later"))
    indices = corpus.distinct()
    taught = model.weights | fit_grams(corpus, indices, corpus.beliefs, model.weights, 0, blend=True)
    added = f"With {len(corpus.projects_of(indices)) - 1} more projects"
    lines = [
        [name, *trials.measured(trials.code_log_odds(one))]
        for name, one in {"As shipped": model, added: HunkModel(model.config, taught)}.items()
    ]
    print(table(["code_score", "All fixes", "Silent fixes"], lines), "\n", flush=True)


STUDIES = {"stage": stage, "parts": parts, "curve": curve, "later": later, "network": network}

if __name__ == "__main__":
    trials = Trials(Path(sys.argv[1]))
    for name in sys.argv[2:] or STUDIES:
        STUDIES[name](trials)
