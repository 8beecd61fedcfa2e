"""Train shipped repository models, on projects that no study scores.

Usage: repo_models.py DATA REPOS OUTPUT sentences DEBIAN
       repo_models.py DATA REPOS OUTPUT words|paper

DEBIAN holds Debian's unpacked lists `Packages` and `Translation-en`. `words` needs sentence-transformers.
"""

import csv
import sys
from pathlib import Path

from debian_descriptions import descriptions

import gitvec
from gitvec.model.encoder import Encoder

ENCODER = Encoder(
    "onnx/model_quantized.onnx", 2778410232, "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
)
TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
STUDIED = ("similarity/crosssim-repositories.csv", "similarity/python-categories.csv", "malware/sourcefinder-java.csv")
RENAMED = {"xmlgraphics-batik"}
CREDIT = "They are public projects from gitvec's list of fixes, less any that the repository studies score."


def column(path):
    with path.open() as file:
        return [row["repo"] for row in csv.DictReader(file)]


def sentence_options(debian, studied):
    texts = descriptions(Path(debian), studied)
    credit = (
        f"{CREDIT} It also learned from the descriptions of {len(texts):,} Debian packages. It reads the metadata with "
        f"{TEACHER} (Apache-2.0), in the quantised ONNX form of {ENCODER.repository}, which is downloaded on first "
        "use. Its structure and source views are those of the model `words`."
    )
    return {"encoder": ENCODER, "descriptions": texts, "credit": credit}


def word_options():
    from sentence_transformers import SentenceTransformer

    teacher = SentenceTransformer(TEACHER)
    return {
        "teacher": lambda texts: teacher.encode(texts, batch_size=256),
        "words": sorted(word for word in teacher.tokenizer.get_vocab() if word.isalpha()),
        "credit": f"{CREDIT} Its word vectors are distilled from {TEACHER} (Apache-2.0).",
    }


if __name__ == "__main__":
    (data, repos, output), method = map(Path, sys.argv[1:4]), sys.argv[4]
    studied = {gitvec.project_name(repo) for name in STUDIED for repo in column(data / name)} | RENAMED
    listed = sorted(repo for repo in column(data / "fixes/projects.csv") if (repos / repo).exists())
    projects = {gitvec.project_name(repo): repos / repo for repo in listed}
    sources = [path for name, path in projects.items() if name not in studied]
    options = {"credit": CREDIT}
    if method != "paper":
        options = sentence_options(sys.argv[5], studied) if method == "sentences" else word_options()
    gitvec.train_repo_model(sources, output / method, method=method, **options)
