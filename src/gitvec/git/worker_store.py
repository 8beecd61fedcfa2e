"""Give a worker on another machine the objects of a repository that the client has opened."""

from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

from gitvec.errors import GitvecError
from gitvec.git.objects import ObjectStore, Origin
from gitvec.git.repository import open_repository


def worker_store(store: ObjectStore) -> ObjectStore:
    """Return a store that this worker can read. On a cluster that means opening, and perhaps cloning, its source."""
    return _held_open(store.directory, store.origin)[0] if store.origin else store


@lru_cache(maxsize=256)  # One batch never names more repositories.
def _held_open(_client_directory: Path, origin: Origin) -> tuple[ObjectStore, ExitStack]:
    """The store lasts for as long as the cache keeps the stack. A later run has another directory, and fetches anew."""
    stack = ExitStack()
    try:
        repository = stack.enter_context(open_repository(origin.source, cache=origin.cache, revision=origin.revision))
    except GitvecError as error:
        raise GitvecError(f"on a worker: {error}") from None
    return repository.store, stack
