"""How the detector's studies measure a ranking: by project, with intervals."""

import numpy as np
from sklearn.metrics import roc_auc_score

import gitvec

PROJECT_FIXES, PROJECT_OTHERS = 3, 20
PLAIN_TEXT = "plain text"


class Scored:
    """One method's scores for the distinct commits of a data set."""

    def __init__(self, rows, indices, scores):
        self.rows, self.scores = [rows[index] for index in indices], np.array(scores)
        self.truth = np.array([row.label == "fix" for row in self.rows])
        self.is_silent = np.array([not gitvec.has_security_words(row.message) for row in self.rows])
        self.projects, self.languages = (
            np.array([getattr(row, key) for row in self.rows]) for key in ("project", "language")
        )
        # Commits that change only plain text are easy to reject, and would flatter every figure.
        self.is_code = self.languages != PLAIN_TEXT

    def measures(self, chosen, rate=0.05):
        """ROC-AUC, and the share of fixes that score above all but `rate` of the other commits."""
        truth, scores = self.truth[chosen], self.scores[chosen]
        others = np.sort(scores[~truth])[::-1]
        return roc_auc_score(truth, scores), np.mean(scores[truth] > others[int(len(others) * rate)])

    def commits(self, *, silent=False):
        """The commits that change code. With `silent` the announced fixes are left out, and all others stay."""
        return self.is_code & (~self.truth | self.is_silent | (not silent))

    def by_project(self, *, silent=False, rate=0.05):
        masks = [(self.projects == name) & self.commits(silent=silent) for name in np.unique(self.projects)]
        return np.array(
            [
                self.measures(mask, rate)
                for mask in masks
                if self.truth[mask].sum() >= PROJECT_FIXES and (~self.truth[mask]).sum() >= PROJECT_OTHERS
            ]
        )

    def cells(self):
        """The means over the projects: for all fixes, and for the silent ones."""
        means = [self.by_project(silent=silent).mean(axis=0) for silent in (False, True)]
        return [f"{auc:.3f} / {recall:.0%}" for auc, recall in means]


def with_intervals(statistic, size):
    """Return both measures with 95% intervals, from resampling `size` units."""
    draws = [statistic(draw) for draw in np.random.default_rng(0).integers(size, size=(300, size))]
    (auc, recall), (low, high) = statistic(np.arange(size)), np.percentile(draws, [2.5, 97.5], axis=0)
    return f"{auc:.3f} ({low[0]:.3f} to {high[0]:.3f})", f"{recall:.1%} ({100 * low[1]:.0f} to {100 * high[1]:.0f})"


def project_mean(values):
    return len(values), *with_intervals(lambda draw: values[draw].mean(axis=0), len(values))
