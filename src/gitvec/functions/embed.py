"""A vector for each function."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from gitvec.errors import Reason
from gitvec.functions.extraction import MinedFile, map_functions
from gitvec.git.changes import printable_path
from gitvec.git.repository import Source
from gitvec.model.embeddings import Embeddings
from gitvec.model.loading import FUNCTIONS, ModelSource, load_context_model
from gitvec.model.patch2vec import ContextModel
from gitvec.runtime.workers import Progress
from gitvec.syntax.files import is_test
from gitvec.syntax.units import Unit

_FIELDS = ("path", "function", "start_line", "end_line", "test")


def embed_functions(
    source: Source,
    *,
    revision: str | None = None,
    model: ModelSource = FUNCTIONS,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Embeddings:
    """Embed every function that has a name and a body, in a file, folder, repository or URL."""
    loaded = load_context_model(model)
    skipped: dict[str, Reason] = {}
    partly_parsed: list[str] = []

    def rows() -> Iterator[Any]:
        settings, finish = loaded.config.extraction, partial(_embed, loaded)
        for path, reason, has_errors, embedded in map_functions(
            source, revision, settings, finish, jobs, cache, progress
        ):
            if reason:
                skipped[path] = reason
            if has_errors:
                partly_parsed.append(path)
            yield from embedded

    embeddings = Embeddings.collect(_FIELDS, loaded.config.architecture.dimensions, rows(), skipped)
    return replace(embeddings, partly_parsed=tuple(partly_parsed))


def _embed(model: ContextModel, file: MinedFile) -> tuple[str, Reason | None, bool, list[Any]]:
    path = printable_path(file.path)
    found = list(file.functions.bags(model.config.extraction.max_contexts)) if file.functions else []
    rows = [
        ((path, unit.name, *_lines(unit), unit.in_test or is_test(file.path)), vector)
        for (unit, _), vector in zip(found, model.vectors([bag for _, bag in found]), strict=True)
    ]
    return path, file.skipped, bool(file.functions and file.functions.has_errors), rows


def _lines(unit: Unit) -> tuple[int, int]:
    return unit.node.start_point.row + 1, unit.node.end_point.row + 1
