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
from gitvec.indexes.vectors import Vectors, similarities, view_shares
from gitvec.repos.copies.containment import Containment, containments, with_copies
from gitvec.repos.english import is_english
from gitvec.repos.query import LONGEST_QUERY, VOTERS, WordsPreference, named_languages
from gitvec.repos.shared_keywords import SharedKeywords, keyword_strength
from gitvec.repos.views.vectors import DIMENSIONS, EQUAL, VIEWS, by_view, checked_weights, normalised, present
from gitvec.repos.views.words import singular, text_words
from gitvec.sources.listing import Listed, possible_names
from gitvec.storage.paths import StrPath

if TYPE_CHECKING:
    from gitvec.repos.models import RepoModel

DIGITS = 6

_SHARED_TERMS = 8
_FITTING_EXAMPLE, _FITTING_WORDS, _FITTING_SHARE = 0.25, 0.2, 0.5
_CONVINCING_EXAMPLE, _CONVINCING_NAME, _CONVINCING_SENTENCE = 0.35, 0.35, 0.3
_FITTING_RISE, _CONVINCING_RISE = 0.1, 0.15
"""Shared keywords raise the similarities of unrelated repositories too, so the bars rise by this much with them."""
_NAME_WORDS = 3
_KEYWORD_CANDIDATES = 200
_ENCODER_SHARE = 1.5
"""Only the models with a sentence encoder give the metadata view a squared length above this."""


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
    fits: bool = True
    """Whether it is a copy, or more similar than unrelated repositories usually are. None fits if the best is weak."""


Query = Source | Listed | Entry
"""A name in the index, any source, or a repository that is embedded already."""


def similar(
    query: Query | None,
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
            (entry, preference), itself = _words(text or "", store, model, language), list[str]()
        else:
            (entry, itself), preference = resolve(query, store, model, cache), None
        if not (checked * present(entry.vector)).any():
            raise GitvecError(f"{entry.name} has none of the views that the weights ask for; change them")
        excused = excused_in(store, entry.vector)
        strength = keyword_strength(store, entry.vector, checked) if entry.keywords else 0
        count = max(top, VOTERS) if preference else top + len(itself)
        candidates = max(2 * count, _KEYWORD_CANDIDATES) if strength else count
        found = nearest(store, entry.vector, checked, candidates, language, excused=excused, preference=preference)
        found = sorted(_raised(entry, found, strength), key=lambda result: (-result[1], result[0].name))[:count]
        if preference:
            found = preference.voted(found, checked)
        found = [(other, score) for other, score in found if other.name not in itself]
        copies = {} if query is None else containments(entry, [it for it, _ in found], store, cache, search=True)
    listed = {*itself, *(other.name for other, _ in found)}
    unlisted = [other for other, _ in copies.values() if other.name not in listed]
    found += _raised(entry, [(other, _score(entry, other, checked, excused)) for other in unlisted], strength)
    fitting = _FITTING_WORDS if query is None else _fitting_example(strength)
    is_convincing = max((score for _, score in found), default=0) >= _convincing(entry, checked, text, strength)
    ranked = _matches(entry, found, fitting if is_convincing else np.inf)
    ranked = with_copies(sorted(ranked, key=lambda match: (-match.similarity, match.name)), copies, top)
    return [replace(match, fits=True) if _is_copy(match) else match for match in ranked]


def compare(
    first: Query,
    second: Query,
    *,
    index: IndexSource | None = None,
    weights: Sequence[float] = EQUAL,
    model: StrPath | None = None,
    cache: bool = True,
) -> Match:
    """How `second` matches `first`. With an index, either may be a name in it.

    If their views differ, `similar` scores them differently in the two directions. This gives the weaker score.
    """
    checked = checked_weights(weights)
    with nullcontext() if index is None else opened(index, DIMENSIONS) as store:
        if store is not None and model:
            _model(store, model)
        ours, theirs = (resolve(source, store, model, cache)[0] for source in (first, second))
        pair = [(one, other, excused_in(store, one.vector)) for one, other in ((ours, theirs), (theirs, ours))]
        strength = keyword_strength(store, ours.vector, checked) if ours.keywords else 0
        copies = containments(ours, [theirs], store, cache, search=False)
    if not (checked * present(ours.vector) * present(theirs.vector)).any():
        raise GitvecError(f"{ours.name} and {theirs.name} share none of the views that the weights ask for")
    score = min((_score(one, other, checked, excused) for one, other, excused in pair), key=abs)
    scored = _raised(ours, [(theirs, score)], strength)
    return with_copies(_matches(ours, scored, _fitting_example(strength)), copies, 1)[0]


def excused_in(store: Index | None, queries: Vectors) -> Vectors:
    """For each query and view, the part of the view's weight that is left out for a match that lacks the view.

    A model may make its metadata count most. A match without any then loses only as much as for an average other view.
    Format 1 keeps the scores that it had, and leaves the whole view out.
    """
    shares = view_shares(queries, np.ones(len(VIEWS), np.float32))
    if store is not None and store.format == 1:
        return np.ones_like(shares)
    excused, metadata = np.zeros_like(shares), np.maximum(shares[..., 0], 1)
    # In every model the squared lengths of all the views add up to their number.
    excused[..., 0] = 1 - (len(VIEWS) - metadata) / (len(VIEWS) - 1) / metadata
    return excused


def _fitting_example(strength: float) -> float:
    """A repository fits another from this similarity, where shared keywords count with this strength."""
    return _FITTING_EXAMPLE + strength * _FITTING_RISE


def _convincing(query: Entry, weights: Vectors, text: str | None, strength: float) -> float:
    """Nothing fits unless the best match is this similar.

    A sentence encoder finds even neighbouring fields alike, so among many repositories one nearly always seems to fit.
    """
    if not weights[0] or view_shares(query.vector, np.ones_like(weights))[0] < _ENCODER_SHARE:
        return 0
    if text is None:
        return _CONVINCING_EXAMPLE + strength * _CONVINCING_RISE
    # A few words are easier to match than many.
    return _CONVINCING_NAME if len(named_languages(text)[1].split()) <= _NAME_WORDS else _CONVINCING_SENTENCE


def _is_copy(match: Match) -> bool:
    return any(found and found.share >= _FITTING_SHARE for found in (match.holds, match.held))


def _score(query: Entry, other: Entry, weights: Vectors, excused: Vectors) -> float:
    return float(similarities(other.vector[None], present(other.vector[None]), query.vector, weights, excused)[0])


def _raised(query: Entry, scored: list[tuple[Entry, float]], strength: float) -> list[tuple[Entry, float]]:
    if not (strength and scored):
        return scored
    others, cosines = zip(*scored, strict=True)
    shared = SharedKeywords((entry.keywords for entry in (query, *others)), strength)
    return [*zip(others, shared.raised(np.array([cosines], np.float32), first_column=1)[0].tolist(), strict=True)]


def _words(
    text: str, store: Index, model: StrPath | None, language: str | None
) -> tuple[Entry, WordsPreference | None]:
    from gitvec.repos.models import word_model

    if len(text) > LONGEST_QUERY or not text.strip():
        raise GitvecError(f"give a few words to search by, of at most {LONGEST_QUERY:,} characters in all")
    loaded, preference = _model(store, model), None
    loaded.prepare()
    if store.format > 1:
        languages, text = named_languages(text)
        preference = WordsPreference.of(store, text, () if language else languages)
    vector = loaded.method.embed_text(text)
    # A description that has the very words is worth finding in any language.
    is_foreign = preference and not preference.has_all_words and not is_english(text, word_model().lexicon)
    if is_foreign or not vector.any():
        raise GitvecError("nothing fits: the query is not English, or the model knows none of these words; reword it")
    return Entry("the text", vector, terms=tuple(text_words(text))), preference


def resolve(query: Query, store: Index | None, model: StrPath | None, cache: bool) -> tuple[Entry, list[str]]:
    """Return the query's entry, and the names under which the index has the same repository."""
    if isinstance(query, Entry):
        same = store.from_source(query.origin.source) if store is not None and query.origin.source else []
        return query, [entry.name for entry in same]
    if store is not None and isinstance(query, str) and (entry := store.find(query)):
        return entry, [entry.name]
    listed = query if isinstance(query, Listed) else Listed(query)
    if store is not None and not is_url(listed.source) and not os.path.exists(listed.source):
        asked = redact(os.fspath(listed.source))
        if not (entry := store.lookup(asked)):
            raise GitvecError(f"{asked!r} is no name in the index, and no folder or URL{store.suggestion(asked)}")
        if isinstance(query, str):
            return entry, [entry.name]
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


def _matches(query: Entry, scored: Sequence[tuple[Entry, float]], fitting: float) -> list[Match]:
    views, found = normalised(by_view(query.vector)), []
    ranks = {singular(word): rank for rank, word in enumerate(query.keywords)}
    term_ranks = {term: rank for rank, term in enumerate(query.terms)}
    for other, score in scored:
        theirs = normalised(by_view(other.vector))
        cosines = [
            _rounded(ours @ own) if ours.any() and own.any() else None for ours, own in zip(views, theirs, strict=True)
        ]
        metadata, structure, source = cosines
        # Format 1 has no keywords, and a query in words has nothing but its terms.
        words = [(singular(word), word) for word in other.keywords] or [(term, term) for term in other.terms]
        rank_of = ranks if ranks and other.keywords else term_ranks
        shared = sorted((rank_of[stem] + rank, word) for rank, (stem, word) in enumerate(words) if stem in rank_of)
        terms = tuple(word for _, word in shared[:_SHARED_TERMS])
        facts = other.description, other.language, terms
        found.append(Match(other.name, _rounded(score), metadata, structure, source, *facts, fits=score >= fitting))
    return found


def _rounded(cosine: float) -> float:
    return round(min(max(float(cosine), -1), 1), DIGITS)


def _model(store: Index | None, model: StrPath | None) -> "RepoModel":
    from gitvec.repos.models import DEFAULT, load_repo_model, model_of

    return load_repo_model(model or DEFAULT) if store is None else model_of(store, model)
