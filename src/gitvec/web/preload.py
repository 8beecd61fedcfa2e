"""Imported once by the process that workers are forked from, so that each starts with its kernels and models loaded."""

from gitvec.commits.explain import explain_many  # noqa: F401
from gitvec.commits.scores.scoring import load_kernels
from gitvec.model.loading import DETECTOR, load_model
from gitvec.repos import reading  # noqa: F401
from gitvec.repos.models import WORDS, load_repo_model
from gitvec.web import job_routes  # noqa: F401

load_kernels(load_model(DETECTOR))
load_repo_model(WORDS).warm_up()  # The sentence encoder may need a download, so it waits for its first use.
