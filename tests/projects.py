"""Small projects on a few topics, and made-up vectors for large indexes."""

import random

import numpy as np

import gitvec

TOPICS = {
    "music": "music audio song playlist album artist melody volume track player speaker rhythm guitar tempo chord",
    "database": "database query table column transaction schema cursor sql commit join row index migration driver view",
    "crypto": "cipher encrypt decrypt signature certificate hash nonce secret digest padding rsa aes salt hmac entropy",
}
_FILLER = """apple bridge candle desert engine forest garden harbor island jungle kitchen ladder market needle orange
pencil quarter river saddle temple uncle valley window yellow zebra anchor basket castle dinner eagle feather glove
hammer insect jacket kettle lemon mirror napkin ocean pillow rabbit shadow tunnel violet wallet winter summer""".split()


def project(topic, seed, ending="java"):
    chance = random.Random(f"{topic}{seed}")
    words, filler = chance.sample(TOPICS[topic].split(), 9), chance.sample(_FILLER, 14)
    files = {"README.md": f"# Project\n\nA small library for {' and '.join(words[:6])}.\n"}
    for number, (noun, other) in enumerate(zip(words[:5], words[4:], strict=True)):
        spare = "_".join(filler[3 * number : 3 * number + 3])
        files[f"src/{noun}/{other.title()}.{ending}"] = (
            f"import {noun}\n\ndef load_{other}({noun}, {spare}):\n    return {noun}.{other}({spare})\n"
            if ending == "py"
            else f"import lib.{noun};\nclass A {{ int load_{other}(int {spare}) {{\n"
            f"return {noun}.{other}({spare}); }} }}\n"
        )
    return files


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def blobs(count, centres, seed=0, spread=0.5, missing=0.0):
    """Vectors of three unit views around `centres` centres, and the centre of each."""
    generator = np.random.default_rng(seed)
    labels = np.arange(count) % centres
    views = generator.normal(size=(centres, 3, 128))[labels] + spread * generator.normal(size=(count, 3, 128))
    views /= np.linalg.norm(views, axis=2, keepdims=True)
    views[:, ::2] *= generator.random((count, 2, 1)) >= missing
    return views.reshape(count, -1).astype(np.float32), labels


def index_of(folder, vectors):
    store = gitvec.Index(folder, create=("default", "made up"))
    store.add(
        gitvec.Entry(f"r{number:05}", vector, language=("Go", "C")[number % 2]) for number, vector in enumerate(vectors)
    )
    return store
