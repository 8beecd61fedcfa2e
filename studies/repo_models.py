"""Train the two shipped repository models, on projects that no study scores.

Usage: repo_models.py DATA REPOS OUTPUT
"""

import csv
import sys
from pathlib import Path

from sentence_transformers import SentenceTransformer

import gitvec

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
STUDIED = ("similarity/crosssim-repositories.csv", "similarity/python-categories.csv", "malware/sourcefinder-java.csv")
RENAMED = {"xmlgraphics-batik"}
CREDIT = "They are public projects from gitvec's list of fixes, less any that the repository studies score."


def column(path):
    with path.open() as file:
        return [row["repo"] for row in csv.DictReader(file)]


if __name__ == "__main__":
    data, repos, output = map(Path, sys.argv[1:])
    studied = {gitvec.project_name(repo) for name in STUDIED for repo in column(data / name)}
    listed = sorted(repo for repo in column(data / "fixes/projects.csv") if (repos / repo).exists())
    projects = {gitvec.project_name(repo): repos / repo for repo in listed}
    sources = [path for name, path in projects.items() if name not in studied | RENAMED]
    teacher = SentenceTransformer(TEACHER)
    gitvec.train_repo_model(
        sources,
        output / "default",
        teacher=lambda texts: teacher.encode(texts, batch_size=256),
        words=sorted(word for word in teacher.tokenizer.get_vocab() if word.isalpha()),
        credit=f"{CREDIT} Its word vectors are distilled from {TEACHER} (Apache-2.0).",
    )
    gitvec.train_repo_model(sources, output / "paper", credit=CREDIT)
