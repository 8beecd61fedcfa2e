"""Lay out the file: groups of rows with one page for each column, and then a footer that says where they are.

The numbers in a struct are the ids of its fields in parquet.thrift, of https://github.com/apache/parquet-format.
"""

import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gitvec.model.embeddings import Embeddings
from gitvec.report.parquet.arrow import arrow_schema
from gitvec.report.parquet.thrift import Long, Struct, Value, encode, varint

_MAGIC = b"PAR1"
_GROUP_ROWS = 8192
_TYPES = {bool: 0, int: 2, float: 4, str: 6}
_OPTIONAL, _REPEATED = 1, 2
_UTF8, _LIST = 0, 3
_PLAIN, _RUN_LENGTH = 0, 3
_UNCOMPRESSED, _GZIP = 0, 2
_DATA_PAGE = 0
_VECTOR_PATH = "vector", "list", "element"


@dataclass(frozen=True)
class _Page:
    path: Sequence[str]
    kind: type
    count: int
    data: bytes
    codec: int


def write_parquet(embeddings: Embeddings, output: BinaryIO) -> None:
    kinds = {name: _kind(values) for name, values in embeddings.fields.items()}
    position = output.write(_MAGIC)  # The output may be a pipe, which cannot tell its position.
    groups: list[Value] = []
    for start in range(0, len(embeddings), _GROUP_ROWS):
        rows, size = slice(start, start + _GROUP_ROWS), min(_GROUP_ROWS, len(embeddings) - start)
        pages = [_field_page(name, kinds[name], values[rows]) for name, values in embeddings.fields.items()]
        pages.append(_vector_page(embeddings.vectors[rows]))
        chunks: list[Value] = []
        for page in pages:
            written, chunk = _write_page(page, position, output)
            position += written
            chunks.append(chunk)
        groups.append({1: chunks, 2: Long(sum(len(page.data) for page in pages)), 3: Long(size)})
    metadata: Struct = {1: b"ARROW:schema", 2: arrow_schema(kinds, embeddings.vectors.shape[1])}
    footer = encode({1: 1, 2: _schema(kinds), 3: Long(len(embeddings)), 4: groups, 5: [metadata], 6: b"gitvec"})
    output.write(footer + len(footer).to_bytes(4, "little") + _MAGIC)


def _kind(values: Sequence[Any]) -> type:
    first = next((value for value in values if value is not None), "")
    return str if isinstance(first, str) else type(first)


def _schema(kinds: dict[str, type]) -> list[Value]:
    outer, middle, inner = map(str.encode, _VECTOR_PATH)
    columns: list[Value] = [{4: b"schema", 5: len(kinds) + 1}]
    for name, kind in kinds.items():
        columns.append({1: _TYPES[kind], 3: _OPTIONAL, 4: name.encode(), **({6: _UTF8} if kind is str else {})})
    return [
        *columns,
        {3: _OPTIONAL, 4: outer, 5: 1, 6: _LIST},
        {3: _REPEATED, 4: middle, 5: 1},
        {1: _TYPES[float], 3: _OPTIONAL, 4: inner},
    ]


def _field_page(name: str, kind: type, values: Sequence[Any]) -> _Page:
    """The page starts with a bit for each row, which says whether it has a value."""
    given, bits = [value for value in values if value is not None], _bits([value is not None for value in values])
    if kind is str:
        data = b"".join([_sized(value.encode(errors="replace")) for value in given])
    else:
        data = _bits(given) if kind is bool else np.array(given, "<i8").tobytes()
    return _Page([name], kind, len(values), _sized(varint(2 * len(bits) + 1) + bits) + data, _GZIP)


def _vector_page(vectors: NDArray[np.float32]) -> _Page:
    """Runs of levels say which numbers start a row (0) or continue it (1), and that none is null (3)."""
    repetitions = (_run(0, 1) + _run(1, vectors.shape[1] - 1)) * len(vectors)
    data = _sized(repetitions) + _sized(_run(3, vectors.size)) + np.asarray(vectors, "<f4").tobytes()
    return _Page(_VECTOR_PATH, float, vectors.size, data, _UNCOMPRESSED)


def _write_page(page: _Page, position: int, output: BinaryIO) -> tuple[int, Struct]:
    """Return the number of bytes written, and the footer's entry for them."""
    stored = gzip.compress(page.data, 1, mtime=0) if page.codec == _GZIP else page.data
    layout: Struct = {1: page.count, 2: _PLAIN, 3: _RUN_LENGTH, 4: _RUN_LENGTH}
    header = encode({1: _DATA_PAGE, 2: len(page.data), 3: len(stored), 5: layout})
    written = output.write(header) + output.write(stored)
    column: Struct = {1: _TYPES[page.kind], 2: [_PLAIN, _RUN_LENGTH], 3: [*map(str.encode, page.path)], 4: page.codec}
    column |= {5: Long(page.count), 6: Long(len(header) + len(page.data)), 7: Long(written), 9: Long(position)}
    return written, {2: Long(0), 3: column}


def _bits(flags: Sequence[bool]) -> bytes:
    return np.packbits(np.array(flags, bool), bitorder="little").tobytes()


def _run(level: int, length: int) -> bytes:
    return varint(2 * length) + bytes([level]) if length else b""


def _sized(data: bytes) -> bytes:
    return len(data).to_bytes(4, "little") + data
