"""What each step adds to the detector, and how it learns from more fixes. Reads only the validation projects.

Usage: detector_ablation.py WORK [stage] [network] [curve]

`stage` hides inputs from the finished second stage. `network` and `curve` repeat the fine-tuning,
for one epoch, with less of the data.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from detector_data import PAIRS, digest
from measures import Scored
from shared import remembered, table

import gitvec
from gitvec.model.surroundings import HISTORY_FACTS, INPUTS, RELEASE_FACTS, TEXTS
from gitvec.model.vocabulary import Vocabulary
from gitvec.training.datasets.corpus import Corpus
from gitvec.training.network.hunk_learner import HunkLearner
from gitvec.training.network.recipe import choose_schedule
from gitvec.training.network.second_stage import second_stage_inputs
from gitvec.training.network.tasks import Classes


class Trials:
    def __init__(self, work):
        self.work, self.pretrained = work, gitvec.load_model(work / "pre-messages")
        self.train, self.held = (Corpus.read(gitvec.Dataset(work / side)) for side in ("train", "validation"))
        self.held_rows, self.held_indices = list(self.held.dataset.rows()), self.held.distinct()
        self.indices = self.train.distinct()
        self.rows = self.train.rows(self.indices)

    def cells(self, name, keep=lambda row: True, *, pretrained=True, **settings):
        indices = self.indices[[keep(row) for row in self.rows]]
        scores = remembered(self.work / "ablation" / name, self._scores, indices, pretrained, settings)
        fixes = f"{self.train.is_positive[indices].sum():,}"
        return [name, fixes, *Scored(self.held_rows, self.held_indices, scores).cells()]

    def _scores(self, indices, pretrained, settings):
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
    examples = trials.held.dataset.examples(trials.held_indices)
    code = [model.log_odds(model.predict(example.hunks).logits) for example in examples]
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
        lines.append([name, *Scored(trials.held_rows, trials.held_indices, scores).cells()])
    lines.append(
        ["Without the code", *Scored(trials.held_rows, trials.held_indices, surroundings.log_odds(inputs)).cells()]
    )
    print(table(["score", "All fixes", "Silent fixes"], lines), "\n", flush=True)


def network(trials):
    lines = [
        trials.cells("Everything"),
        trials.cells("Without reverts", reverts=0),
        trials.cells("Without the written edits", lambda row: row.project != PAIRS),
        trials.cells("Without model labels", lambda row: row.probability is None or row.project == PAIRS),
        trials.cells("Without pre-training", pretrained=False),
        trials.cells("Pre-training alone", lambda row: False),
    ]
    print(table(["code_score", "Fixes", "All fixes", "Silent fixes"], lines), "\n", flush=True)


def curve(trials):
    lines = []
    for part in (16, 4):
        for start, pretrained in (("pre-trained", True), ("from scratch", False)):

            def keep(row, part=part):
                return digest(row.project) % part == 0

            lines.append(trials.cells(f"One project in {part}, {start}", keep, pretrained=pretrained))
    print(table(["code_score", "Fixes", "All fixes", "Silent fixes"], lines), "\n", flush=True)


if __name__ == "__main__":
    trials = Trials(Path(sys.argv[1]))
    for name in sys.argv[2:] or ["stage", "network", "curve"]:
        {"stage": stage, "network": network, "curve": curve}[name](trials)
