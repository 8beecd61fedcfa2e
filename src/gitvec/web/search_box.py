"""One search for whatever is typed: a name in the index, a path, a URL or a few words."""

import os
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from gitvec.errors import GitvecError
from gitvec.git.repository import is_url
from gitvec.indexes.store import Entry, Index
from gitvec.report.encoding import as_dict
from gitvec.report.text import plain
from gitvec.repos.search import resolve, similar
from gitvec.repos.views.vectors import EQUAL

_TERMS, _NAMES, _KEPT_READINGS = 8, 8, 32
_PATH = re.compile(r"/|(~|\.\.?)(/|$)")


@dataclass(frozen=True)
class Named:
    name: str
    description: str
    language: str | None
    terms: tuple[str, ...]
    origin: str
    """Its path or URL."""


@dataclass(frozen=True)
class Typed:
    q: str
    as_words: bool = False
    """Whether to take it for words even if it is a name."""
    top: Annotated[int, Field(ge=1, le=1000)] = 20
    weights: tuple[float, float, float] = EQUAL
    language: str | None = None
    again: bool = False
    """Whether a path or URL that was read before may stand as it was then."""


@dataclass(frozen=True)
class Found:
    example: str | None
    """The repository that was searched by. None for words."""
    matches: list[dict[str, Any]]
    """As from /similar, each with its `origin`."""
    names: list[str]
    """The first few that contain what was typed."""
    problem: str | None = None
    """Why part of a name has no matches as words."""


class Readings:
    """The repositories that were last read from outside the index. Reading one may take minutes."""

    def __init__(self, index: Index | None) -> None:
        self._index, self._lock = index, threading.Lock()
        self._entries: dict[str, Entry] = {}

    def entry(self, typed: str, *, again: bool) -> Entry:
        if not (source := os.path.expanduser(typed.strip())):
            raise GitvecError("give a name in the index, a path or a URL")
        if again and (known := self._entries.get(source)):
            return known
        entry = resolve(source, self._index, None, True)[0]
        with self._lock:
            self._entries.pop(source, None)
            self._entries = dict([*self._entries.items(), (source, entry)][-_KEPT_READINGS:])
        return entry


def named(entry: Entry) -> Named:
    words = (entry.keywords or entry.terms)[:_TERMS]
    return Named(entry.name, entry.description, entry.language, words, plain(entry.origin.source))


def search_box(typed: Typed, store: Index, readings: Readings) -> Found:
    text = typed.q.strip()
    is_source = is_url(text) or _PATH.match(text) or ("/" in text and os.path.isdir(text))
    example = None
    if is_source:
        example = readings.entry(text, again=typed.again)
    elif not typed.as_words:
        with suppress(GitvecError):  # Several names end so. They are offered beside the matches for the words.
            example = store.lookup(text)
    query = example if is_source or not example else example.name
    names = [] if is_source else [entry.name for entry in store.containing(text, _NAMES)]
    try:
        matches = similar(
            query, store, text=None if example else text, top=typed.top, weights=typed.weights,
            language=typed.language,
        )  # fmt: skip
    except GitvecError as error:
        if example or not names:
            raise
        return Found(None, [], names, str(error))
    entries = (store.named(match.name) for match in matches)
    rows = [
        as_dict(match) | {"origin": named(entry).origin} for match, entry in zip(matches, entries, strict=True) if entry
    ]
    return Found(example.name if example else None, rows, names)
