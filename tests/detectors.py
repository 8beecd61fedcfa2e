"""An untrained hunk model whose second stage is written by hand, so that tests know what it responds to."""

import numpy as np
import torch

import gitvec
from gitvec.model.folder import Calibration, Config, write_model
from gitvec.model.hunks import prose
from gitvec.model.hunks.surroundings import INPUTS
from gitvec.model.settings import ARCHITECTURES
from gitvec.model.vocabulary import SLOT_BITS, Vocabulary
from gitvec.training.network.fitting import Schedule
from gitvec.training.network.hunk_learner import HunkLearner


def write_detector(folder):
    """The word "overflow" raises a commit's score, and so does a release. Every commit's weakness is CWE-787."""
    classes, architecture = ["fix", "other"], ARCHITECTURES["hunks"]
    vocabulary = Vocabulary(np.arange(1, 2**SLOT_BITS, 1000, np.uint32))
    learner = HunkLearner(architecture, [vocabulary], classes, Schedule(1), torch.device("cpu"), positive="fix")
    words = np.zeros(prose.SLOTS, np.float16)
    words[prose.features("message", "overflow").slots] = 1
    # One tree asks about all the words together, and the other whether there is a release.
    second_stage = {
        "prose": words,
        "trees.inputs": np.array([[len(INPUTS)], [INPUTS.index("days to the release")]], np.int32),
        "trees.limits": np.array([[1], [-1]], np.float32),
        "trees.values": np.array([[0, 0, 2], [0, 0, 1]], np.float32),
    }
    calibration = Calibration(message_weight=1, weakness_score=0, weakness_belief=0)
    config = Config("commits", classes, gitvec.Extraction(), architecture, "fix", calibration, weaknesses=["CWE-787"])
    write_model(folder, config, learner.weights() | second_stage, "")
    return folder
