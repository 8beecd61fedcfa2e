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
