"""Read from a snapshot all that the three views are made of."""

import os
import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from gitvec.errors import Reason, SkipError
from gitvec.functions.extraction import find_functions, read_source
from gitvec.git.tree import Snapshot, TreeFile, read_file
from gitvec.model.kernels import Floats
from gitvec.model.loading import FUNCTIONS, load_context_model
from gitvec.model.patch2vec import ContextModel
from gitvec.repos.views.words import code_words
from gitvec.runtime.workers import watched
from gitvec.sources.metadata import Metadata, is_manifest, prose, read_manifest, readme_among
from gitvec.syntax.files import is_excluded, is_test, language_of

READING_VERSION = 4
"""Raise it when a repository is read differently, so that a refresh embeds each entry again."""

_MANIFEST_CHARACTERS = 200_000
_BUILT = re.compile(r"^([^/]*/)?dist/")
# These tell which editor the author used, and would bring projects together for it.
_LITTER = re.compile(
    r"(^|/)(\.idea|\.settings|\.metadata|\.gradle|\.vs|\.vscode|nbproject|__pycache__|out/production"
    r"|build/(intermediates|generated|classes|tmp|outputs)|bin/(classes|res|dexedLibs)"
    r"|target/(classes|test-classes|maven-\w+))/|\.(class|pyc|iml)$|(^|/)\.(classpath|project|DS_Store)$"
)
_FILE_BYTES = 100_000


@dataclass(frozen=True)
class Budget:
    """How much of a large repository is read. A sample of its files gives nearly the same words as all."""

    files: int | None
    parsed_bytes: int | None
    """How many bytes of source text have their functions embedded."""


@dataclass(frozen=True)
class Content:
    metadata: Metadata
    readme: str
    paths: list[str]
    """Every file that is not vendored, generated, compiled or an editor's."""
    language: str | None
    """The language of most source files."""
    words: Counter[str]
    """For each word of their identifiers, strings and comments, the number of files that have it."""
    imports: Counter[str]
    functions: list[Floats]
    """For each file that was parsed, its functions' vectors."""


def read_content(snapshot: Snapshot, stated: Metadata, budget: Budget) -> Content:
    files = _unwrapped(_own_files(snapshot.files))
    metadata, readme = _metadata(snapshot, files)
    code = sorted((file for file in files if language_of(file.path)), key=_sampling_order)
    languages = Counter(language.name for file in code if (language := language_of(file.path)))
    words, imports, functions = Counter[str](), Counter[str](), []
    model, room = load_context_model(FUNCTIONS), budget.parsed_bytes
    for file, text in _texts(snapshot, code[: budget.files]):
        for counts, found in zip((words, imports), code_words(text[:_FILE_BYTES]), strict=True):
            counts.update(found)
        if room is None or (len(text) <= room and not is_test(file.path)):
            room = None if room is None else room - len(text)
            functions += _function_vectors(model, file.path, text)
    main_language = max(sorted(languages), key=languages.__getitem__, default=None)
    return Content(
        stated.over(metadata), readme, [file.path for file in files], main_language, words, imports, functions
    )


def _own_files(files: Sequence[TreeFile]) -> list[TreeFile]:
    own = [file for file in files if not is_excluded(file.path, file.marked) and not _is_litter(file)]
    if any(language_of(file.path) for file in own):
        return own
    # A published package may have no code but what was built.
    built = (file for file in files if not is_excluded(_BUILT.sub(r"\1", file.path), file.marked))
    return [replace(file, marked=False) for file in built]


def _is_litter(file: TreeFile) -> bool:
    return file.marked is None and not language_of(file.path) and bool(_LITTER.search(file.path))


def _unwrapped(files: list[TreeFile]) -> list[TreeFile]:
    """Drop the top folder from the paths if it holds everything, as it does in an unpacked package."""
    prefix = files[0].path.partition("/")[0] + "/" if files else ""
    if all(file.path.startswith(prefix) for file in files):
        return [replace(file, path=file.path.removeprefix(prefix)) for file in files]
    return files


def _metadata(snapshot: Snapshot, files: Sequence[TreeFile]) -> tuple[Metadata, str]:
    readme_path = readme_among(file.path for file in files)
    if "/" in (readme_path or "/") and (target := snapshot.link_target("README.md")):  # Monorepos often link it.
        readme_path = posixpath.normpath(target)
    chosen = [file for file in files if file.path == readme_path or is_manifest(file.path)]
    snapshot.prefetch(chosen)
    metadata, readme = Metadata(), ""
    for file in sorted(chosen, key=lambda file: file.path):
        with suppress(SkipError):
            data = read_file(file, snapshot.store)
            text = data[:_MANIFEST_CHARACTERS].decode("utf-8-sig", errors="replace")
            if file.path == readme_path:
                readme = text
            else:
                found, long_description = read_manifest(file.path, text)
                metadata, readme = metadata.over(found), readme or long_description
    return metadata, prose(readme)


def _sampling_order(file: TreeFile) -> tuple[int, str]:
    # Only the end of the path counts, so that a copy under another name gives the same sample.
    return zlib.crc32(os.fsencode("/".join(file.path.split("/")[-2:]))), file.path


def _texts(snapshot: Snapshot, files: Sequence[TreeFile]) -> Iterator[tuple[TreeFile, bytes]]:
    snapshot.prefetch(files)
    missing = 0
    for file in watched(files):
        try:
            yield file, read_source(file, snapshot.store)
        except SkipError as skip:
            missing += skip.reason in (Reason.MISSING, Reason.UNREADABLE)
    if 2 * missing > len(files):  # A vector of the few files that remain would mislead.
        raise SkipError(Reason.MISSING if snapshot.store else Reason.UNREADABLE)


def _function_vectors(model: ContextModel, path: str, text: bytes) -> list[Floats]:
    settings = model.config.extraction
    try:
        bags = find_functions(path, text, settings).bags(settings.max_contexts)
    except SkipError:
        return []
    vectors = model.vectors([bag for _, bag in bags])
    return [vectors] if len(vectors) else []
