"""yarn.lock, of Yarn 1 and of its successors. Both indent each entry's fields under a line of its ranges."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from gitvec.dependencies.dependency import Dependency
from gitvec.dependencies.locks.file import LockFile
from gitvec.dependencies.locks.javascript.origins import origins, split_name

_FIELD = re.compile(r'  (version|resolved|resolution):? "?([^"]*)"?')


def read(file: LockFile) -> Iterator[Dependency]:
    origin = origins(file)
    for line, ranges, fields in _entries(file):
        name, wanted = split_name(fields.get("resolution") or ranges.partition(",")[0].strip('"'))
        if wanted.startswith("patch:"):  # The patched package has an entry of its own.
            continue
        resolved = fields.get("resolved")
        if "resolution" in fields:
            archive = unquote(wanted.partition("__archiveUrl=")[2])
            resolved = archive if wanted.startswith("npm:") else wanted
        elif wanted.startswith("npm:"):
            name = split_name(wanted.removeprefix("npm:"))[0]
        elif wanted.startswith(("file:", "link:")):
            resolved = wanted
        yield file.dependency("npm", name, fields.get("version"), line, **origin(name, resolved))


def _entries(file: LockFile) -> list[tuple[int, str, dict[str, str]]]:
    entries: list[tuple[int, str, dict[str, str]]] = []
    for number, line in file.lines():
        if line.strip() and not line.startswith((" ", "#")):
            if not line.rstrip().endswith(":"):
                raise ValueError(f"line {number} starts no entry")
            entries.append((number, line.rstrip()[:-1], {}))
        elif entries and (field := _FIELD.fullmatch(line.rstrip())):
            entries[-1][2][field[1]] = field[2]
    return [entry for entry in entries if entry[1] != "__metadata"]
