"""Choose the commits of a pre-training set. Nearly all that it teaches about fixes comes from the few likely ones."""

import re

from gitvec.commits.scores.circumstances import Circumstances
from gitvec.git.objects import as_lines
from gitvec.git.repository import Repository
from gitvec.model.hunks.network import HunkModel
from gitvec.model.loading import load_model
from gitvec.model.words import SECURITY_WORDS
from gitvec.training.datasets.commit_examples import Planned

_SAMPLED_CHARACTERS = 700
_BUG_FIX = re.compile(r"fix|bug|prevent|avoid|check|ensure|validat|limit|only|don't|do not|crash|permission")
_HINT = re.compile(
    SECURITY_WORDS.pattern + r"|escap|fuzz|asan|\boob\b|bounds|underflow|harden|constant.time|timing|disallow"
    r"|restrict|reject|forbid|malformed|crafted|segfault|segv|infinite loop|deref|uninitiali|disclos|sensitive"
)
_JUDGED_CHARACTERS = 300
_ALARMING = 0.5
"""The shipped detector gives about one message in twenty higher log-odds than this."""


def sample_commits(repository: Repository, commits: list[str], share: float) -> list[Planned]:
    """Keep a `share` of the ordinary commits, more of the bug fixes, and all that may fix a vulnerability."""
    if share == 1 or not commits:
        return [*map(Planned, commits)]
    listing = repository.store.git.run(
        "rev-list", "--no-walk=unsorted", "--format=%B%x00", "--stdin", stdin=as_lines(commits)
    )
    merges, kept = Circumstances(repository).merge_messages(commits), []
    detector = load_model("detector")
    assert isinstance(detector, HunkModel) and detector.surroundings
    for commit, entry in zip(commits, listing.decode("latin-1").split("\0"), strict=False):
        message, merge = entry.partition(f"{commit}\n")[2][:_SAMPLED_CHARACTERS], merges.get(commit, "")
        if (
            int(commit[:8], 16) / 16**8 < share * (3 if _BUG_FIX.search(message.lower()) else 1)
            or _HINT.search(f"{message} {merge[:_JUDGED_CHARACTERS]}".lower())
            or detector.surroundings.text_logit("message", message[:_JUDGED_CHARACTERS]) > _ALARMING
        ):
            kept.append(Planned(commit, (), merge))
    return kept
