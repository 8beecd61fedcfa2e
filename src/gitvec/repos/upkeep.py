"""Keep an index useful: drop what has vanished, and move it to another model."""

import os
import shutil
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from gitvec.errors import GitvecError, first_few
from gitvec.indexes.function_store import drop_removed_functions
from gitvec.indexes.hnsw import update_graph
from gitvec.indexes.store import FILE, FORMAT, Entry, Index, IndexSource, Origin, exists, opened
from gitvec.repos.copies.keeping import keep_functions
from gitvec.repos.indexing import IndexRecord
from gitvec.repos.models import DEFAULT, RepoModel, load_repo_model
from gitvec.repos.reading import Reading, read_repositories
from gitvec.repos.views.vectors import DIMENSIONS, VIEWS
from gitvec.runtime.workers import Progress
from gitvec.sources.listing import Listed
from gitvec.storage.paths import StrPath

_STAGE = "upgrade.partial"


def prune_index(index: IndexSource) -> list[str]:
    """Remove the entries whose folders no longer exist, and return their names.

    A URL stays, because a repository that is gone cannot be told from one that is out of reach.
    """
    with opened(index, DIMENSIONS) as store:
        with store.transaction(write=True):
            names = [entry.name for entry in store if _has_vanished(entry.origin.source)]
            store.remove(names)
        drop_removed_functions(store)
    return names


def _has_vanished(source: str) -> bool:
    try:
        if os.path.isabs(source):
            os.stat(source)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def upgrade_index(
    index: StrPath,
    *,
    functions: bool | None = None,
    model: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> list[IndexRecord]:
    """Embed every entry again from its source, with the default model or `model`, and in the newest format.

    The index changes only once all are done. Until then the work is kept, so that another call goes on from there.
    """
    with Index(index) as old, FileLock(old.folder / "upgrade.lock"):
        loaded = load_repo_model(model or DEFAULT)
        loaded.prepare()
        state, origins = old.state(), {entry.name: entry.origin for entry in old}
        if unknown := [name for name, origin in origins.items() if not origin.source]:
            raise GitvecError(f"the index does not know the source of {first_few(unknown)}; give those to --remove")
        with _stage(old, loaded) as new:
            warnings = _fill(
                new, origins, partial(read_repositories, model=loaded, jobs=jobs, cache=cache, progress=progress)
            )
        _swap(old, new.folder, state)
    with Index(index) as store:
        sources = {name: origin.source for name, origin in origins.items()}
        warnings |= keep_functions(store, sources, functions, jobs=jobs, cache=cache, progress=progress)
    return [IndexRecord(name, source, "refreshed", warnings.get(name)) for name, source in sources.items()]


def _fill(
    new: Index, origins: dict[str, Origin], read: Callable[..., Generator[Reading, None, None]]
) -> dict[str, str]:
    """Make the new index hold exactly these. Return the warnings by name."""
    new.remove([name for name in new.names() if name not in origins])
    warnings, lost = {}, []
    with closing(read([_source(origin, new.named(name)) for name, origin in origins.items()])) as readings:
        for name, reading in zip(origins, readings, strict=True):
            if reading.entry:
                new.add([replace(reading.entry, name=name)])
            elif reading.status != "unchanged":
                lost.append(f"{name} ({reading.reason})")
            if reading.reason:
                warnings[name] = reading.reason
    if lost:
        raise GitvecError(
            f"cannot embed {first_few(lost, 3)}. The index is as it was; "
            "restore those sources or drop them with --prune or --remove, and upgrade again"
        )
    update_graph(new, len(VIEWS))
    return warnings


def _swap(old: Index, stage: Path, state: tuple[int, int]) -> None:
    with old.transaction(write=True):  # The lock keeps other writers out until the file has been replaced.
        if old.state() != state:
            raise GitvecError(f"another run changed the index {old.folder} meanwhile; upgrade again")
        shutil.copymode(old.folder / FILE, stage / FILE)
        os.replace(stage / FILE, old.folder / FILE)
    for graphs in old.folder.glob("graph-*"):
        shutil.rmtree(graphs)
    for graphs in stage.glob("graph-*"):
        graphs.rename(old.folder / graphs.name)
    shutil.rmtree(stage)


def _stage(old: Index, model: RepoModel) -> Index:
    """Open the index that will take the old one's place. An upgrade to another model or format left nothing of use."""
    folder = old.folder / _STAGE
    if exists(folder):
        with Index(folder) as earlier:
            is_usable = (earlier.model, earlier.digest, earlier.format) == (model.name, model.digest, FORMAT)
        if not is_usable:
            shutil.rmtree(folder)
    return Index(folder, create=(model.name, model.digest))


def _source(origin: Origin, staged: Entry | None) -> tuple[Listed, Origin]:
    version = staged.origin.version if staged else ""
    return Listed(origin.source, revision=origin.revision), replace(origin, version=version)
