"""Which repositories are like this one, and why."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gitvec.errors import GitvecError
from gitvec.git.process import redact
from gitvec.git.repository import Source, is_url
from gitvec.indexes.nearest import nearest
from gitvec.indexes.store import Entry, Index, IndexSource, opened
from gitvec.indexes.vectors import Vectors, similarities
from gitvec.repos.copies.containment import Containment, containments, with_copies
from gitvec.repos.views.vectors import DIMENSIONS, EQUAL, by_view, checked_weights, present
from gitvec.repos.views.words import text_words
from gitvec.sources.listing import Listed, possible_names
from gitvec.storage.paths import StrPath

if TYPE_CHECKING:
    from gitvec.repos.models import RepoModel

_SHARED_TERMS = 8
_DIGITS = 6


@dataclass(frozen=True)
class Match:
    name: str
    similarity: float
    metadata: float | None
    """Each view's cosine, or None if either repository lacks the view."""
    structure: float | None
    source: float | None
    description: str
    language: str | None
    terms: tuple[str, ...]
    """Telling words that both have."""
    holds: Containment | None = None
    """How much of the query's own code it has, if any to speak of."""
    held: Containment | None = None
    """How much of its own code the query has."""


def similar(
    query: Source | Listed | None,
    index: IndexSource,
    *,
    text: str | None = None,
    top: int = 20,
    weights: Sequence[float] = EQUAL,
    language: str | None = None,
    model: StrPath | None = None,
    cache: bool = True,
) -> list[Match]:
    """Rank the index by similarity to a name in it, to any other source, or to a few words of `text`."""
    checked = checked_weights(weights)
    if (query is None) == (text is None):
        raise GitvecError("give either a repository or some text to search by")
    if top < 1:
        raise GitvecError(f"the number of results must be at least 1, not {top}")
    with opened(index, DIMENSIONS) as store:
        if model:
            _model(store, model)
        if language and not store.has_language(language):
            raise GitvecError(f"no repository in the index is in {language!r}; it has: {', '.join(store.languages())}")
        if query is None:
            vector = _model(store, model).method.embed_text(text or "")
            if not vector.any():
                raise GitvecError("the model knows none of these words; it reads English")
            entry, itself = Entry("the text", vector, terms=tuple(text_words(text or ""))), list[str]()
        else:
            entry, itself = resolve(query, store, model, cache)
        if not (checked * present(entry.vector)).any():
            raise GitvecError(f"{entry.name} has none of the views that the weights ask for; change them")
        found = [
            other
            for other in nearest(store, entry.vector, checked, top + len(itself), language)
            if other.name not in itself
        ]
        copies = containments(entry, found, store, cache, search=True)
        found += [other for other, _ in copies.values() if other.name not in {*itself, *(it.name for it in found)}]
    ranked = sorted(matches(entry, found, checked), key=lambda match: (-match.similarity, match.name))
    return with_copies(ranked, copies, top)


def compare(
    first: Source | Listed,
    second: Source | Listed,
    *,
    index: IndexSource | None = None,
    weights: Sequence[float] = EQUAL,
    model: StrPath | None = None,
    cache: bool = True,
) -> Match:
    """How `second` matches `first`. With an index, either may be a name in it."""
    checked = checked_weights(weights)
    with nullcontext() if index is None else opened(index, DIMENSIONS) as store:
        if store is not None and model:
            _model(store, model)
        ours, theirs = (resolve(source, store, model, cache)[0] for source in (first, second))
        copies = containments(ours, [theirs], store, cache, search=False)
    if not (checked * present(ours.vector) * present(theirs.vector)).any():
        raise GitvecError(f"{ours.name} and {theirs.name} share none of the views that the weights ask for")
    return with_copies(matches(ours, [theirs], checked), copies, 1)[0]


def resolve(query: Source | Listed, store: Index | None, model: StrPath | None, cache: bool) -> tuple[Entry, list[str]]:
    """Return the query's entry, and the names under which the index has the same repository."""
    if store is not None and isinstance(query, str) and (entry := store.find(query)):
        return entry, [entry.name]
    listed = query if isinstance(query, Listed) else Listed(query)
    if store is not None and not is_url(listed.source) and not os.path.exists(listed.source):
        asked = redact(os.fspath(listed.source))
        if not (entry := store.find(asked)):
            raise GitvecError(f"{asked!r} is no name in the index, and no folder or URL{store.suggestion(asked)}")
        listed = replace(listed, source=entry.origin.source)
    from gitvec.repos.reading import read_repositories  # A search by name needs no model and no parser.

    same = store.from_source(listed.location) if store is not None else []
    known = min(same, key=lambda entry: entry.origin.revision != listed.revision, default=None)
    sources = [(listed, known.origin if known else None)]
    (reading,) = read_repositories(sources, _model(store, model), jobs=1, cache=cache, progress=None)
    name = known.name if known else possible_names([listed])[0][0]
    if not (entry := known if reading.status == "unchanged" else reading.entry):
        raise GitvecError(f"{name}: {reading.reason}")
    return replace(entry, name=name), [entry.name for entry in same]


def matches(query: Entry, others: Sequence[Entry], weights: Vectors) -> list[Match]:
    if not others:
        return []
    vectors = np.array([other.vector for other in others])
    has = present(vectors)
    cosines = np.einsum("nvd,vd->nv", by_view(vectors), by_view(query.vector))
    scores = np.column_stack([similarities(vectors, has, query.vector, weights), cosines]).astype(np.float64)
    ranks = {term: rank for rank, term in enumerate(query.terms)}
    found = []
    for other, (total, *views), shared in zip(
        others, scores.clip(-1, 1).round(_DIGITS).tolist(), (has & present(query.vector)).tolist(), strict=True
    ):
        metadata, structure, source = (cosine if both else None for cosine, both in zip(views, shared, strict=True))
        terms = sorted((ranks[term] + rank, term) for rank, term in enumerate(other.terms) if term in ranks)
        strongest = tuple(term for _, term in terms[:_SHARED_TERMS])
        found.append(
            Match(other.name, total, metadata, structure, source, other.description, other.language, strongest)
        )
    return found


def _model(store: Index | None, model: StrPath | None) -> "RepoModel":
    from gitvec.repos.models import DEFAULT, load_repo_model, model_of

    return load_repo_model(model or DEFAULT) if store is None else model_of(store, model)
