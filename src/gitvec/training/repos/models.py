"""Fit the repository models. None sees a label."""

import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError, missing_extra
from gitvec.git.repository import Source
from gitvec.model.encoder import Encoder
from gitvec.model.folder import Weights, write_folder
from gitvec.repos.models import DEFAULT, PAPER, SENTENCES, TASK, WORDS
from gitvec.repos.views.lexicon import Lexicon
from gitvec.repos.views.paper import skipgram
from gitvec.repos.views.paper.model import metadata_document
from gitvec.repos.views.vectors import VIEW_SIZE, normalised
from gitvec.repos.views.word_model import BLOCKS, FIELDS, Bags, WordMeans, word_bags
from gitvec.repos.views.words import text_words
from gitvec.runtime.workers import Progress
from gitvec.storage.paths import StrPath
from gitvec.training.repos.corpus import Project, read_projects
from gitvec.training.repos.sentences import fit_sentence_model
from gitvec.training.repos.statistics import Floats, centres_of, principal_axes

SentenceModel = Callable[[list[str]], NDArray[np.floating]]
"""Gives a vector for each text."""

_SENTENCE = "open source project: {} library with tools"
_WORDS, _TABLE_SIZE = 60_000, 192
_BLOCK_SIZES = (VIEW_SIZE, VIEW_SIZE - 4, VIEW_SIZE - 12, 4, 12)
_RAREST_SHARE, _RARITY_POWER = 0.002, 1.25
_PAPER_WORDS, _PAPER_EPOCHS = 20_000, 30


def train_repo_model(
    sources: Sequence[Source],
    output: StrPath,
    *,
    method: Literal["sentences", "words", "default", "paper"] | None = None,
    encoder: StrPath | Encoder | None = None,
    descriptions: Sequence[str] = (),
    teacher: SentenceModel | None = None,
    words: Sequence[str] = (),
    credit: str = "",
    jobs: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Fit a model by the named method. Left out, it is the one that the other arguments suit.

    "sentences" reads with `encoder`, an ONNX file, and also learns from `descriptions` of other software.
    "words", also called "default", learns from the sentence model `teacher`, and adds `words` to the sources' own.
    The paper's method learns from the sources alone.
    """
    suited = SENTENCES if encoder else WORDS if teacher else PAPER
    if (WORDS if method == DEFAULT else method or suited) != suited or (encoder and teacher):
        raise GitvecError(
            "give method='sentences' with an encoder, method='words' with a teacher, or method='paper' with neither"
        )
    fit: Callable[[Sequence[Project]], tuple[dict[str, Any], Weights]]
    if suited == PAPER:
        with missing_extra("the paper's method"):
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
        fit = partial(_paper, stop_words=ENGLISH_STOP_WORDS)
    elif encoder:
        found = encoder if isinstance(encoder, Encoder) else Encoder.in_folder(Path(encoder))
        fit = partial(fit_sentence_model, encoder=found, descriptions=descriptions)
    elif teacher:
        fit = partial(_words, encode=teacher, extra=words)
    folder = Path(output)
    if folder.exists() and any(folder.iterdir()):
        raise GitvecError(f"{folder} is not empty; give a new folder")
    if not (projects := read_projects(sources, jobs, progress, with_parts=not encoder)):
        raise GitvecError("none of the sources could be read")
    settings, weights = fit(projects)
    settings |= {"task": TASK, "projects": len(projects)}
    use = "Use it with `--model` in `gitvec index`, `compare` and `embed repos`."
    facts = f"It learned from {len(projects):,} projects, without labels."
    paragraphs = f"Three views of a repository, by the {suited} method. {use}", f"{facts} {credit}"
    card = "\n\n".join(["# gitvec model", *(textwrap.fill(text, 120, break_on_hyphens=False) for text in paragraphs)])
    write_folder(folder, settings, weights, card + "\n")


def _words(projects: Sequence[Project], encode: SentenceModel, extra: Sequence[str]) -> tuple[dict[str, Any], Weights]:
    bags_of = [[word_bags(content) for content in (project.whole, *project.parts)] for project in projects]
    contents = [content for project in projects for content in (project.whole, *project.parts)]
    bags = [bag for own in bags_of for bag in own]
    # A project of many modules counts for more than a small one, but not in proportion.
    shares = np.array([len(own) ** -0.5 for own in bags_of for _ in own])
    words = _vocabulary(projects, bags_of, extra)
    rarity = {"rarity": _rarity(words, bags, shares)}
    # In a sentence about software, "spring" and "hive" have their right sense, and a stop word changes little.
    changes = encode([_SENTENCE.format(word) for word in words]) - encode([_SENTENCE.format("")])
    vectors = normalised(changes - changes.mean(axis=0)) * np.linalg.norm(changes, axis=1, keepdims=True) ** 0.5
    full = WordMeans(Lexicon.pack(words, vectors) | rarity)
    means = np.array([mean for bag in bags for mean in full.view_means(bag)])
    weights = Lexicon.pack(words, vectors @ principal_axes(means, np.repeat(shares, 3))[0][:, :_TABLE_SIZE]) | rarity
    reduced = WordMeans(weights)
    features = zip(*map(reduced.features, contents, bags), strict=True)
    languages = sorted({content.language for content in contents if content.language})
    groups = np.array([languages.index(content.language) + 1 if content.language else 0 for content in contents])
    for block, size, rows in zip(BLOCKS, _BLOCK_SIZES, features, strict=True):
        # What a README says must not depend on the code beside it.
        centres, axes = _whitening(np.array(rows), shares, groups * (block != "metadata"), len(languages), size)
        weights |= {f"{block}.centres": centres.astype(np.float32), f"{block}.axes": axes.astype(np.float32)}
    return {"method": WORDS, "languages": languages}, weights


def _vocabulary(projects: Sequence[Project], bags_of: Sequence[Sequence[Bags]], extra: Sequence[str]) -> list[str]:
    """The words that most projects use, common ones first. Code counts for less: its strings hold translations."""
    uses = Counter[str]()
    for project, own in zip(projects, bags_of, strict=True):
        named = {word for bags in own for field in FIELDS if field != "identifiers" for word in bags[field]}
        named.update(*map(text_words, project.pages))
        uses.update(dict.fromkeys({word for bags in own for word in bags["identifiers"]} - named, 1))
        uses.update(dict.fromkeys(named, 4))
    added = {word for text in extra for word in text_words(text)}
    ranked = sorted(uses.keys() | added, key=lambda word: (-uses[word], word))
    shared = {*[word for word in ranked if uses[word] >= 8 and word not in added][: max(_WORDS - len(added), 0)]}
    return [word for word in ranked if word in shared or word in added]


def _rarity(words: Sequence[str], bags: Sequence[Bags], shares: Floats) -> NDArray[np.float16]:
    rows = {word: row for row, word in enumerate(words)}
    found = np.zeros((len(FIELDS), len(words)))
    for frequencies, field in zip(found, ("readme", *FIELDS[1:]), strict=True):  # Headings are too few to count.
        for bag, share in zip(bags, shares, strict=True):
            frequencies[[rows[word] for word in bag[field] if word in rows]] += share
        frequencies /= max(float(shares @ [bool(bag[field]) for bag in bags]), 1e-9)
    return np.asarray((np.log1p(_RAREST_SHARE) + 1e-6 - np.log(found + _RAREST_SHARE)) ** _RARITY_POWER, np.float16)


def _whitening(
    rows: Floats, shares: Floats, groups: NDArray[np.int64], languages: int, size: int
) -> tuple[Floats, Floats]:
    """Return the centre of all and of each language, and the axes along which the rest has unit variance."""
    shares = shares * rows.any(axis=1)
    centres = centres_of(rows, shares, groups, languages)
    axes, variances = principal_axes(rows - centres[groups], shares)
    if len(variances) < size:
        raise GitvecError(f"the sentence model's vectors need at least {size} dimensions")
    return centres, axes[:, :size] / np.sqrt(np.maximum(variances[:size], 1e-4 * variances[0] + 1e-12))


def _paper(projects: Sequence[Project], stop_words: frozenset[str]) -> tuple[dict[str, Any], Weights]:
    texts = [metadata_document(content) for project in projects for content in (project.whole, *project.parts)]
    texts += [page for project in projects for page in project.pages]
    documents = [[word for word in text_words(text) if word not in stop_words] for text in texts]
    counts = Counter(word for document in documents for word in document)
    spread = Counter(word for document in documents for word in dict.fromkeys(document))
    words = [word for word, count in spread.most_common(_PAPER_WORDS) if count > 1]
    if not words:
        raise GitvecError("the sources have too little text to learn from")
    rows = {word: row for row, word in enumerate(words)}
    pairs = [(number, rows[word]) for number, document in enumerate(documents) for word in document if word in rows]
    random = np.random.default_rng(0)
    sources, targets = np.ascontiguousarray(random.permutation(np.array(pairs, np.int32)).T)
    outputs, frequencies = np.zeros((len(words), VIEW_SIZE), np.float32), np.array([counts[word] for word in words])
    inputs = skipgram.initial_vectors(len(documents), random)
    skipgram.fit(inputs, outputs, (sources, targets), frequencies, random, epochs=_PAPER_EPOCHS)
    return {"method": PAPER}, Lexicon.pack(words, outputs) | {"counts": frequencies.astype(np.int32)}
