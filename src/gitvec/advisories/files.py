"""Read whole OSV records from a JSON, JSON Lines or YAML file, or from a folder or a zip of such files."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import yaml

from gitvec.errors import GitvecError

Record = dict[str, Any]

FILE_BYTES = 512 * 2**20

_YAML = (".yaml", ".yml")
_ENDINGS = (".json", ".jsonl", *_YAML)
_YAML_NESTING = 100


def read_records(path: Path) -> Iterator[tuple[str, Record]]:
    """Yield each record with the name of its file."""
    if re.match(r"(?i)[a-z][a-z0-9+]+:/", str(path)) and not path.exists():
        # The URL is not repeated, because it may hold a password.
        raise GitvecError("advisories are read from a file, folder or zip, not from a URL; download them first")
    found = False
    for name, content in _files(path):
        with invalid_as_error(name):
            for document in yaml_documents(content) if name.lower().endswith(_YAML) else _json_documents(content):
                listed = document.get("vulns", [document]) if isinstance(document, dict) else document
                for record in listed if isinstance(listed, list) else ():
                    if isinstance(record, dict) and "id" in record:
                        found = True
                        yield name, record
    if not found:
        raise GitvecError(f"{path} holds no OSV records; give a .json or .yaml file, a folder of them or a zip")


@contextmanager
def invalid_as_error(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, yaml.YAMLError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise GitvecError(f"{name} is not a valid OSV record: {cause}") from None


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        if path.is_dir():
            for file in sorted(path.rglob("*")):
                if _is_listed(file.relative_to(path).as_posix()) and file.is_file():
                    yield _read(str(file), file.open("rb"), file.stat().st_size)
        elif path.is_file() and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    if _is_listed(member.filename):
                        yield _read(f"{path}/{member.filename}", archive.open(member), member.file_size)
        else:
            yield _read(str(path), path.open("rb"), path.stat().st_size)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise GitvecError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _is_listed(name: str) -> bool:
    """A checkout of a database also has hidden folders, such as .github, whose YAML is something else."""
    return name.lower().endswith(_ENDINGS) and not re.search(r"(^|/)(\.[^./]|__MACOSX/)", name)


def _read(name: str, file: IO[bytes], size: int) -> tuple[str, bytes]:
    with file:
        # A pipe states no size, so the read is bounded too.
        if size > FILE_BYTES or len(content := file.read((size or FILE_BYTES) + 1)) > FILE_BYTES:
            raise GitvecError(f"{name} is larger than {FILE_BYTES // 2**20} MB; split it into a folder of files")
    return name, content


def _json_documents(content: bytes) -> Iterator[Any]:
    text, decoder = content.decode(json.detect_encoding(content)), json.JSONDecoder()
    position = 0
    while start := re.compile(r"\S").search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        yield document


def yaml_documents(content: bytes) -> Iterator[Any]:
    # The loader is written in C, and would overflow the stack on deep nesting.
    depth = 0
    for event in yaml.parse(content, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _YAML_NESTING:
            raise ValueError("it is nested too deeply")
    return yaml.load_all(content, yaml.CSafeLoader)
