import math
from dataclasses import replace

import numpy as np
import pytest

import gitvec
from gitvec.model.hunks.network import HunkModel
from gitvec.model.hunks.surroundings import SIZE_FACTS
from gitvec.model.hunks.traits import commit_traits
from gitvec.syntax.text.cutting import file_hunks
from gitvec.syntax.text.lexer import lex
from gitvec.training.network.calibration import fit_penalties


def added(code):
    return file_hunks(lex(b"f();", "c"), lex(b"f(); " + code, "c"), "c", 100).tokens


def sizes(outside_tests):
    return [outside_tests if name == "hunks" else 0 for name in SIZE_FACTS]


@pytest.mark.parametrize(
    ("code", "outside_tests", "only_tests"), [(b"assertTrue(x);", 0, 1), (b"assertTrue(x);", 1, 0), (b"g(x);", 0, 0)]
)
def test_only_files_that_are_named_and_written_like_tests_count_as_tests(code, outside_tests, only_tests):
    assert commit_traits(added(code), sizes(outside_tests)) == (only_tests, 0)


@pytest.mark.parametrize(("hunks", "excess"), [(64, 0), (128, math.log(2))])
def test_the_first_hunks_are_free(hunks, excess):
    assert commit_traits(np.vstack([added(b"g(x);")] * hunks), sizes(hunks))[1] == pytest.approx(excess)


def test_a_model_without_penalties_ignores_the_traits():
    shipped, tokens, found = gitvec.load_model("detector"), added(b"assertTrue(x);"), []
    for penalties in ([], [2, 1]):
        calibration = replace(shipped.config.calibration, penalties=penalties)
        model = HunkModel(replace(shipped.config, calibration=calibration), shipped.weights)
        found += [model.log_odds(model.predict(tokens, sizes(count)).logits) for count in (1, 0)]
    assert np.subtract(found, found[0]) == pytest.approx([0, 0, 0, -2], abs=1e-5)


def test_a_penalty_is_fitted_only_for_a_trait_that_speaks_against_a_fix():
    random = np.random.default_rng(0)
    code, traits = random.normal(size=20_000), random.integers(2, size=(20_000, 2)).astype(float)
    truth = random.logistic(size=len(code)) < 2 * (code + traits @ [-1, 1])
    assert fit_penalties(truth, code, traits) == pytest.approx([1, 0], abs=0.1)
