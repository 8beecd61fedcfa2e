"""Write path contexts in code2vec's .c2v text format."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import BinaryIO

from gitvec.errors import Reason
from gitvec.functions.c2v_spelling import clean_token, spell_contexts, token_at, token_table
from gitvec.functions.extraction import MinedFile, map_functions
from gitvec.git.repository import Source
from gitvec.model.words import name_words
from gitvec.runtime.workers import Progress
from gitvec.syntax.miner import PATH, Extraction, path_text


@dataclass(frozen=True)
class ContextCounts:
    files: int = 0
    functions: int = 0
    contexts: int = 0
    skipped: dict[Reason, int] = field(default_factory=dict)
    """The number of files left out, by reason."""


def write_contexts(
    source: Source,
    output: BinaryIO,
    *,
    max_length: int = 8,
    max_width: int = 2,
    max_contexts: int | None = None,
    hash_paths: bool = True,
    revision: str | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> ContextCounts:
    """Write one line for each function in `source`: its name, then its contexts.

    With `max_contexts`, lines are sampled or padded to that many, as in code2vec's processed files.
    """
    settings = Extraction(max_length, max_width, 1 if max_contexts is None else max_contexts)
    files = functions = contexts = 0
    skipped = Counter[Reason]()
    finish = partial(_lines, max_contexts, hash_paths)
    for text, lines, count, reason in map_functions(source, revision, settings, finish, jobs, cache, progress):
        output.write(text)
        files, functions, contexts = files + (not reason), functions + lines, contexts + count
        skipped.update([reason] if reason else ())
    return ContextCounts(files, functions, contexts, dict(skipped))


def _lines(max_contexts: int | None, hash_paths: bool, file: MinedFile) -> tuple[bytes, int, int, Reason | None]:
    if not (functions := file.functions):
        return b"", 0, 0, file.skipped
    forest, parts, count = functions.forest, list[bytes | memoryview](), 0
    table = token_table(functions.text, forest)
    samples = list(functions.samples(max_contexts))
    for unit, contexts in samples:
        parts.append(_label(unit.name or ""))
        if hash_paths:
            parts.append(spell_contexts(contexts, table).data)
        else:
            parts += (
                b" %s,%s,%s" % (token_at(table, left), path_text(forest, left, right).encode(), token_at(table, right))
                for left, right in contexts[:, :PATH].tolist()
            )
        parts.append(b" " * ((max_contexts or 0) - len(contexts)) + b"\n")
        count += len(contexts)
    return b"".join(parts), len(samples), count, None


@lru_cache(maxsize=2**14)
def _label(name: str) -> bytes:
    return "|".join(name_words(name)).encode() or clean_token(name.encode())
