import random
import zlib
from itertools import pairwise

import numpy as np
import pytest

from gitvec.model.hunks import prose
from gitvec.model.hunks.surroundings import TEXTS


@pytest.mark.parametrize("place", TEXTS)
@pytest.mark.parametrize("text", ["Tidy", "...", "Fix an overflow in parseHeader\n\nA fuzzer found the overflow (XSS)"])
def test_a_scan_weighs_the_features_that_training_sees(place, text):
    weights = np.random.default_rng(0).standard_normal(prose.SLOTS, np.float32)
    found = prose.features(place, text)
    assert prose.logit(weights, place, text) == pytest.approx(weights[found.slots] @ found.values, abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_each_slot_is_the_hash_of_a_features_name(seed):
    draw = random.Random(seed)
    subject, body = (["".join(draw.choices("xyz", k=draw.randint(2, 25))) for _ in range(6)] for _ in range(2))
    words, expected = [*subject, *body, "overflow"], []
    pairs = list(dict.fromkeys(pairwise(words)))
    scale = (len(set(words)) + len(pairs)) ** -0.5
    for word in dict.fromkeys(words):
        expected += [(f"{place}:{word[:6]}", scale) for place in ["message", "prose"] + ["subject"] * (word in subject)]
        padded = f"<{word[:20]}>"
        runs = [padded[at : at + size] for size in (3, 4, 5) for at in range(len(padded) - size + 1)]
        expected += [(f"letters:{run}", scale * 0.8 / len(runs) ** 0.5) for run in dict.fromkeys(runs)]
    expected += [(f"prose:{first[:6]} {second[:6]}", scale) for first, second in pairs]
    expected += [("message:alarm", 0.35), ("prose:alarm overflow", 0.35)]

    found = prose.features("message", f"{' '.join(subject)}\n\n{' '.join(body)} overflow")
    assert found.slots.tolist() == [zlib.crc32(name.encode()) % prose.SLOTS for name, _ in expected]
    assert found.values.tolist() == pytest.approx([value for _, value in expected])
