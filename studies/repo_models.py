"""Train shipped repository models, on projects that no study scores.

Usage: repo_models.py DATA REPOS OUTPUT sentences DEBIAN
       repo_models.py DATA REPOS OUTPUT words|paper

DEBIAN holds Debian's unpacked lists `Packages` and `Translation-en`.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from debian_descriptions import descriptions
from huggingface_hub import hf_hub_download

import gitvec
from gitvec.model.encoder import TOKENIZER, Encoder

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
    # This graph is not quantised, so its vectors are those of the original model.
    tokenizer, graph = (
        Path(hf_hub_download(ENCODER.repository, name, revision=ENCODER.revision))
        for name in (TOKENIZER, "onnx/model.onnx")
    )
    teacher = Encoder.in_folder(graph)
    return {
        "teacher": lambda texts: np.array([*map(teacher.encode, texts)]),
        "words": sorted(filter(str.isalpha, json.loads(tokenizer.read_bytes())["model"]["vocab"])),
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
