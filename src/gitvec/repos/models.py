"""Load a repository model, and turn a snapshot into an entry with it."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, cast

from gitvec.errors import GitvecError, Reason, SkipError
from gitvec.functions.extraction import load_kernels
from gitvec.git.tree import Snapshot
from gitvec.indexes.store import Entry, Index, Origin
from gitvec.indexes.vectors import Vectors
from gitvec.model.encoder import Encoder, EncoderMissingError
from gitvec.model.folder import SHIPPED, checking, locate, modified, read_folder
from gitvec.model.loading import FUNCTIONS, load_context_model
from gitvec.repos.duplicates import sketch
from gitvec.repos.views.content import Budget, Content, read_content
from gitvec.repos.views.keywords import keywords
from gitvec.repos.views.paper.model import AGGREGATIONS, PaperModel
from gitvec.repos.views.sentence_model import SentenceModel
from gitvec.repos.views.vectors import DIMENSIONS, present
from gitvec.repos.views.word_model import Bags, WordModel, word_bags
from gitvec.runtime.workers import is_distributed
from gitvec.sources.description import describe
from gitvec.sources.metadata import Metadata
from gitvec.storage.paths import StrPath

SENTENCES, WORDS, PAPER = "sentences", "words", "paper"
DEFAULT = "default"
"""Asked for, it is the model that `DEFAULT_VARIABLE` names, or `SENTENCES`. In a stored file it is `WORDS`."""
DEFAULT_VARIABLE = "GITVEC_REPO_MODEL"
TASK = "repositories"

_FEWEST_NAMES = 10


class Method(Protocol):
    budget: Budget

    def embed(self, content: Content, bags: Bags) -> Vectors: ...
    def embed_text(self, text: str) -> Vectors: ...


@dataclass(frozen=True)
class RepoModel:
    name: str
    """What `load_repo_model` takes to load it again."""
    digest: str
    method: Method

    def __reduce__(self) -> tuple[Any, ...]:
        if os.path.isabs(self.name) and is_distributed():
            return RepoModel, (self.name, self.digest, self.method)
        return load_repo_model, (self.name,)

    def entry(self, snapshot: Snapshot, stated: Metadata, origin: Origin) -> Entry:
        """Embed a snapshot. The caller gives the entry its name."""
        content = read_content(snapshot, stated, self.method.budget)
        bags = word_bags(content)
        if not content.paths:
            raise SkipError(Reason.EXCLUDED if snapshot.files else Reason.EMPTY)
        words = word_model()
        description = stated.description or describe(content.metadata, content.readme)
        vector = self.method.embed(content, bags)
        has_metadata = present(vector)[0]
        # A few file names alone would match other repositories only by chance.
        if not has_metadata and not content.language and len(content.paths) < _FEWEST_NAMES:
            raise SkipError(Reason.NO_CONTENT)
        facts = description, content.language, len(content.paths), words.terms(bags), sketch(content)
        return Entry("", vector, *facts, replace(origin, commit=snapshot.commit), keywords(content, bags, words))

    def prepare(self) -> None:
        """Load the sentence encoder if the model has one, which may mean downloading it."""
        if isinstance(self.method, SentenceModel):
            try:
                self.method.encoder.encode("")
            except EncoderMissingError as error:
                remedy = f"or use the model that needs no download, in a new index: --model {WORDS}"
                raise GitvecError(f"{error}, {remedy}") from None

    def warm_up(self) -> None:
        """Embed a tiny repository, so that workers inherit the loaded kernels and models."""
        load_context_model(FUNCTIONS).predict(next(load_kernels().functions.bags(1))[1])  # type: ignore[union-attr]
        word_model()
        self.prepare()
        self.method.embed(_TINY, word_bags(_TINY))


_TINY = Content(Metadata(), "parser", ["a"], None, Counter(), Counter(), [])


def load_repo_model(model: StrPath) -> RepoModel:
    """Load a shipped model or a folder. `paper:max` chooses another aggregation than the mean."""
    if model == DEFAULT:
        chosen = os.environ.get(DEFAULT_VARIABLE) or DEFAULT
        model = SENTENCES if chosen == DEFAULT else chosen
    name, _, aggregation = os.fspath(model).rpartition(":")
    if aggregation not in AGGREGATIONS:
        name, aggregation = os.fspath(model), "mean"
    folder = locate(name if isinstance(model, str) else Path(name))
    return _load(folder, aggregation, modified(folder))


def stored_model(name: str) -> RepoModel:
    """Load the model that an index or a classifier names."""
    return load_repo_model(WORDS if name == DEFAULT else name)


def word_model() -> WordModel:
    """It picks the words that explain a match, for every model."""
    return cast(WordModel, load_repo_model(WORDS).method)


def model_of(store: Index, asked: StrPath | None = None) -> RepoModel:
    """Load the model that made an index. Vectors of two models cannot be compared."""
    model = load_repo_model(asked) if asked and asked != store.model else stored_model(store.model)
    if model.digest != store.digest:
        other = "has changed since" if model.name == store.model else f"is not {model.name!r}"
        raise GitvecError(
            f"the index {store.folder} was built with the model {store.model!r}, which {other}; use that model, "
            f"or move the index with: gitvec index --upgrade --model {model.name} --index {store.folder}"
        )
    return model


@lru_cache(maxsize=8)
def _load(folder: Path, aggregation: str, _modified: object) -> RepoModel:
    settings, weights = read_folder(folder, [TASK])
    with checking(folder):
        method: Method
        if settings["method"] == SENTENCES:
            encoder = Encoder(**settings["encoder"])
            method, aggregation = SentenceModel(weights, encoder, word_model()), "mean"
        elif settings["method"] == PAPER:
            method = PaperModel(weights, aggregation)
        elif settings["method"] in (WORDS, DEFAULT):
            method, aggregation = WordModel(weights, settings["languages"]), "mean"
        else:
            raise GitvecError(f"the model {folder} uses the unknown method {settings['method']!r}; upgrade gitvec")
        # The sentence model checks its own sizes, since it would need its encoder for this.
        if not isinstance(method, SentenceModel) and len(method.embed_text("")) != DIMENSIONS:
            raise ValueError("the views have the wrong size")
    name = folder.name if folder.parent == SHIPPED else str(folder)
    suffix = "" if aggregation == "mean" else f":{aggregation}"
    return RepoModel(name + suffix, f"{settings['checksum']}{suffix}", method)
