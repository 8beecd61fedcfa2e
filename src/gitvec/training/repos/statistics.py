"""The means and axes that the repository models subtract and project on."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

_LANGUAGE_PRIOR = 3


def centres_of(rows: Floats, shares: Floats, groups: NDArray[np.int64], languages: int) -> Floats:
    """Return the centre of all rows and then that of each language, which is pulled towards the first.

    `groups` has each row's language, counted from 1, or 0 for none.
    """
    overall = shares @ rows / max(shares.sum(), 1e-9)
    members = (groups == np.arange(1, languages + 1)[:, None]) * shares
    own = (members @ rows + _LANGUAGE_PRIOR * overall) / (members.sum(axis=1, keepdims=True) + _LANGUAGE_PRIOR)
    return np.vstack([overall, own])


def principal_axes(rows: Floats, shares: Floats) -> tuple[Floats, Floats]:
    variances, axes = np.linalg.eigh((rows.T * shares) @ rows / max(shares.sum(), 1e-9))
    return axes[:, ::-1], variances[::-1]
