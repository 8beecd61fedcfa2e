import random

import numpy as np
import pytest

from gitvec.model.folder import Calibration
from gitvec.model.hunks.grams import MARGIN, SLOT_BITS, STEP, Grams, gram_slots
from gitvec.syntax.text.cutting import file_hunks
from gitvec.syntax.text.lexer import lex
from gitvec.training.network.grams import base_rates

WORDS = "check size readBuffer user_name ( ) < 1 ; =".split()


def change(before, after):
    return file_hunks(lex(before.encode(), "c"), lex(after.encode(), "c"), "c", 100).tokens


def random_change(draw):
    words = draw.choices(WORDS, k=30)
    place = draw.randrange(25)
    return change(" ".join(words), " ".join([*words[:place], "guard", *draw.choices(WORDS, k=3), *words[place + 2 :]]))


def features(before, after):
    return set(gram_slots(change(before, after)).tolist())


def test_features_tell_the_direction_and_the_order_of_a_change():
    assert features("f(a);", "f(escape(a));") != features("f(escape(a));", "f(a);")
    assert features("f();", "f(a < b);") != features("f();", "f(b < a);")


def test_the_order_of_kept_tokens_counts_only_beside_a_change():
    assert features("a b c d e f g h;", "a b c d e f g h x;") == features("b a c d e f g h;", "b a c d e f g h x;")
    assert features("a b c d e f g h;", "a b c d e f g h x;") != features("a b c d e f h g;", "a b c d e f h g x;")


@pytest.mark.parametrize("seed", range(5))
def test_a_commit_counts_as_a_whole_but_never_far_below_its_best_hunk(seed):
    draw, weights = random.Random(seed), np.random.default_rng(seed).integers(-60, 60, 2**SLOT_BITS, np.int8)
    model, parts = Grams({"grams.weight": weights, "grams.bias": np.zeros(1)}), [random_change(draw) for _ in range(6)]

    def plainly(chosen):
        slots = list({slot for part in chosen for slot in gram_slots(part).tolist()})
        return STEP * int(weights[slots].sum()) / (len(slots) + 30) ** 0.5

    for best in parts:
        assert model.log_odds(np.vstack(parts), best) == pytest.approx(max(plainly(parts), plainly([best]) - MARGIN))


def test_a_project_with_more_fixes_gets_a_higher_but_bounded_base_rate():
    projects, beliefs = np.repeat([0, 1, 2], 1000), np.concatenate([np.zeros(1000), np.arange(1000) % 2, np.ones(1000)])
    bias, offsets = base_rates(projects, beliefs, np.ones(3000))
    np.testing.assert_allclose([bias, *offsets], [0, -1.5, 0, 1.5], atol=1e-9)


def test_faint_words_set_a_lower_floor_only_in_a_model_that_says_so():
    stored = {"joint_intercept": -20, "intercept": -20, "words_slope": 1, "words_intercept": 0}
    faint, plain = np.log(0.01 / 0.99), 0
    assert [Calibration(**stored).score(0, 0, words) for words in (faint, plain)] == pytest.approx([0.01, 0.5])
    fading = Calibration(**stored, plain_words=0.1)
    assert [fading.score(0, 0, words) for words in (faint, plain)] == pytest.approx([0.001, 0.5])
