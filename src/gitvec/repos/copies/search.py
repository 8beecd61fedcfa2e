"""Where an index has functions like those of a source file or a snippet."""

import heapq
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from gitvec.errors import GitvecError, SkipError
from gitvec.functions.copies.code import GRAM, Code, Hashes, grams, plain_text, shapes
from gitvec.functions.copies.keys import Lookup
from gitvec.functions.copies.spans import Span
from gitvec.git.tree import TreeFile, read_file
from gitvec.indexes.function_store import FunctionStore, searching
from gitvec.indexes.store import Index, IndexSource
from gitvec.repos.copies.reading import read_text, sketched
from gitvec.runtime import limits
from gitvec.storage.paths import StrPath
from gitvec.syntax.files import language_of
from gitvec.syntax.fragment import completed
from gitvec.syntax.grammar import load_grammar
from gitvec.syntax.languages import LANGUAGES, Language
from gitvec.syntax.parser import parse
from gitvec.syntax.units import named_functions

_FEWEST_TOKENS = 10
_MOST_QUERIES = 200
_SHAPE_RUN = 6
_SPARE = 5
"""Each way of finding candidates gives this many times as many as are asked for."""
_LEAST_OVERLAP = 0.2
_DIGITS = 4

_Candidate = tuple[int, int, int]
"""A segment, a file in it, and a query."""


@dataclass(frozen=True, slots=True)
class FunctionMatch:
    name: str
    """The repository."""
    similarity: float
    """The mean of `overlap` and `vector`, or for code that is no whole function `overlap` alone."""
    overlap: float
    """The share of tokens that the two have in the same order, counted once with names and once without."""
    vector: float | None
    """The cosine of the two functions' vectors."""
    path: str
    function: str
    start_line: int
    end_line: int
    query: str | None
    """The function of the file or snippet that it is like."""


@dataclass(frozen=True)
class _Query:
    name: str | None
    tokens: Hashes
    vector: NDArray[np.float32] | None = None


def similar_functions(
    file: StrPath | None, index: IndexSource, *, code: str | None = None, language: str | None = None, top: int = 20
) -> list[FunctionMatch]:
    """Return the `top` functions of the index that are most like those of a file, or like a snippet of `code`.

    `language` is the snippet's, and is guessed if it is left out.
    """
    if (file is None) == (code is None):
        raise GitvecError("give either a source file or a snippet of code to search by")
    if top < 1:
        raise GitvecError(f"the number of results must be at least 1, not {top}")
    with nullcontext(index) if isinstance(index, Index) else Index(index) as opened, searching(opened) as store:
        queries = _queries(*_source(file, code, language))
        count = _SPARE * top
        candidates = {*_sharing_keys(store, queries, count), *_near_vectors(store, queries, count)}
        scored = list(_compared(store, queries, sorted(candidates)))
    best: dict[tuple[str, str, int, int], FunctionMatch] = {}
    for _, match in sorted(scored, key=lambda pair: (-pair[1].similarity, -pair[0], pair[1].name, pair[1].path)):
        best.setdefault((match.name, match.path, match.start_line, match.end_line), match)
    return [*best.values()][:top]


def _source(file: StrPath | None, code: str | None, language: str | None) -> tuple[str, bytes]:
    """Return a path that tells the language, and text that parses in it."""
    name = "the snippet" if file is None else os.fspath(file)
    try:
        content = (code or "").encode(errors="replace") if file is None else read_file(TreeFile(name, name), None)
        if len(content) > limits.FILE_BYTES:
            raise GitvecError(f"{name} is over {limits.FILE_BYTES >> 20} MiB; give a part of it")
        text = plain_text(content)
        if file is not None and not language and language_of(Path(file).name):
            return Path(file).name, text
        named = [one for one in LANGUAGES if one.name.lower() == (language or one.name).lower()]
        if not named:
            known = ", ".join(dict.fromkeys(one.name for one in LANGUAGES))
            raise GitvecError(f"there is no language {language!r}; choose one of {known}")
        chosen = min(named, key=lambda one: _misfit(one, completed(one, text)))
    except SkipError as skip:
        raise GitvecError(f"cannot search by {name}: {skip.reason}") from None
    return "snippet" + chosen.suffixes.split()[0], completed(chosen, text)


def _misfit(language: Language, text: bytes) -> tuple[bool, int]:
    grammar = load_grammar(language)
    root = parse(grammar, text).root_node
    return root.has_error, -len(named_functions(grammar, root, text))


def _queries(path: str, text: bytes) -> list[_Query]:
    read = read_text(path, text)
    queries = [
        _Query(span.name, _tokens(read.code, span), vector)
        for span, vector in zip(read.spans, _unit(sketched([read])[1]), strict=True)
    ]
    queries = [query for query in queries if len(query.tokens) >= _FEWEST_TOKENS] or [_Query(None, read.code.tokens)]
    if len(queries[0].tokens) < _FEWEST_TOKENS:
        raise GitvecError(f"this is too little code to search by; give at least {_FEWEST_TOKENS} words and symbols")
    return heapq.nlargest(_MOST_QUERIES, queries, key=lambda query: len(query.tokens))


def _sharing_keys(store: FunctionStore, queries: Sequence[_Query], count: int) -> list[_Candidate]:
    lookup = Lookup([query.tokens for query in queries])
    found = (
        (strength, (segment, file, query))
        for segment, _ in store.segments()
        for file, query, strength in lookup.search(*store.keys(segment))
    )
    return [candidate for _, candidate in heapq.nlargest(count * len(queries), found)]


def _near_vectors(store: FunctionStore, queries: Sequence[_Query], count: int) -> list[_Candidate]:
    if not (vectors := [query.vector for query in queries if query.vector is not None]):
        return []
    ours, found = np.array(vectors), []
    for segment, _ in store.segments():
        cosines = _unit(store.vectors(segment)) @ ours.T
        files, best = store.functions(segment)["file"], cosines.max(axis=1)
        for row in np.argsort(-best)[:count].tolist():
            found.append((float(best[row]), (segment, int(files[row]), int(cosines[row].argmax()))))
        found = heapq.nlargest(count, found)
    return [candidate for _, candidate in found]


def _compared(
    store: FunctionStore, queries: Sequence[_Query], candidates: Sequence[_Candidate]
) -> Iterator[tuple[int, FunctionMatch]]:
    """Yield the best function of each candidate file, with the length of its query."""
    trees = dict(store.segments())

    @lru_cache(maxsize=1)
    def functions_of(segment: int, file: int) -> tuple[str, list[str], list[Span], list[list[list[int]]]]:
        stored, names = store.file(segment, file), [entry.name for entry in store.entries(trees[segment])]
        code, spans = Code.unpacked(stored.code), [Span(*span) for span in stored.spans]
        return store.paths(segment)[file], names, spans, [_readings(_tokens(code, span)) for span in spans]

    for segment, file, number in candidates:
        query, (path, names, spans, theirs) = queries[number], functions_of(segment, file)
        ours = _readings(query.tokens)
        overlaps = np.array([_overlap(ours, other, whole=query.vector is not None) for other in theirs])
        cosines, scores = None, overlaps
        if query.vector is not None:
            vectors = store.vectors(segment)[store.functions(segment)["file"] == file]
            cosines = _unit(vectors) @ query.vector
            scores = (overlaps + cosines) / 2
        if not spans:
            continue
        # Of functions that lie in one another, the innermost comes last.
        best = len(scores) - 1 - int(scores[::-1].argmax())
        if cosines is not None or overlaps[best] >= _LEAST_OVERLAP:
            cosine = None if cosines is None else round(float(cosines[best]), _DIGITS)
            figures = round(float(scores[best]), _DIGITS), round(float(overlaps[best]), _DIGITS), cosine
            yield from (
                (len(query.tokens), FunctionMatch(name, *figures, path, *spans[best], query.name)) for name in names
            )


def _readings(tokens: Hashes) -> list[list[int]]:
    return [grams(tokens, GRAM).tolist(), grams(shapes(tokens), _SHAPE_RUN).tolist()]


def _overlap(ours: list[list[int]], theirs: list[list[int]], *, whole: bool) -> float:
    """A whole function must match in both directions, and a few lines need only be contained."""
    pairs = zip(ours, theirs, strict=True)
    return sum(LCSseq.similarity(one, other) / max(len(one), len(other) * whole) for one, other in pairs) / len(ours)


def _tokens(code: Code, span: Span) -> Hashes:
    return code.tokens[code.between(span.start_line, span.end_line)]


def _unit(vectors: NDArray[np.int8]) -> NDArray[np.float32]:
    floats = vectors.astype(np.float32)
    floats /= np.sqrt(np.einsum("nd,nd->n", floats, floats)).clip(min=1)[:, None]
    return floats
