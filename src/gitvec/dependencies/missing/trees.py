"""Search the files of a folder or a commit for fixes, vendored and generated ones included."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from gitvec.commits.records import UnreadFile
from gitvec.dependencies.missing.history import History
from gitvec.dependencies.missing.records import MissingRecord
from gitvec.dependencies.missing.search import Search
from gitvec.dependencies.missing.sightings import Found
from gitvec.dependencies.missing.verdicts import verdict
from gitvec.errors import Reason, SkipError
from gitvec.functions.copies.code import code_of, lex_code, plain_text
from gitvec.functions.copies.keys import file_keys
from gitvec.functions.copies.spans import function_spans
from gitvec.git.changes import printable_path
from gitvec.git.objects import ObjectStore, worker_reader
from gitvec.git.tree import TreeFile, read_file
from gitvec.git.worker_store import worker_store
from gitvec.runtime.workers import Progress, is_distributed, map_batches, watched

Outcome = list[Found] | Reason
"""What a file holds, or why it was not read."""

_BATCH = 500


def search_files(
    search: Search, files: Sequence[TreeFile], store: ObjectStore | None, jobs: int | None, progress: Progress | None
) -> Iterator[Outcome]:
    if store:
        store.prefetch(file.location for file in files)
    if not is_distributed():
        _search_text(search, "a.c", b"a")  # This loads the kernels, which the workers then inherit.
    work = partial(_work, search, store)
    return map_batches(work, files, crashed=_crashed, batch_size=_BATCH, jobs=jobs, progress=progress)


def verdicts(
    search: Search, target: str, outcomes: Iterable[tuple[str, Outcome]], history: History | None
) -> list[MissingRecord]:
    """Return a record for each fix, given the path and the outcome of a target's files."""
    found, unread = defaultdict(list), []
    for path, outcome in outcomes:
        if isinstance(outcome, Reason):
            unread.append(UnreadFile(printable_path(path), outcome))
            continue
        for one in outcome:
            found[one.fix].append(one)
    return [verdict(fix, target, found[number], unread, history) for number, fix in enumerate(search.fixes)]


def _crashed(_: TreeFile) -> Outcome:
    return Reason.CRASH


def _work(search: Search, store: ObjectStore | None, batch: Sequence[TreeFile]) -> list[Outcome]:
    store = store and worker_store(store)
    files = worker_reader(store).ahead(batch, lambda file: [file.location]) if store else batch
    return [_search_file(search, file, store) for file in watched(files)]


def _search_file(search: Search, file: TreeFile, store: ObjectStore | None) -> Outcome:
    try:
        return _search_text(search, file.path, plain_text(read_file(file, store)))
    except SkipError as skip:
        return skip.reason


def _search_text(search: Search, path: str, text: bytes) -> list[Found]:
    code = code_of(lexed := lex_code(path, text))
    pieces = [piece for _, piece, _ in search.lookup.search(file_keys(code.tokens))]
    return search.found_in(path, code, pieces, partial(function_spans, path, lexed)) if pieces else []
