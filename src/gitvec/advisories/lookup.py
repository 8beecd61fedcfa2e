"""Turn what a user names, a file, a folder or an id, into flaws."""

import os
import re
from contextlib import closing, nullcontext
from pathlib import Path

from gitvec.advisories.files import Record, read_records
from gitvec.advisories.flaws import Flaw, flaw_from_record, names_of
from gitvec.advisories.osv import current
from gitvec.errors import GitvecError
from gitvec.services.osv import Osv
from gitvec.storage.cache import KeyValueCache
from gitvec.storage.paths import StrPath

_ID = re.compile(r"[A-Za-z]+(?:-[A-Za-z0-9:_]+)+")
_PROSE_ENDINGS = (".txt", ".md", ".html")
_CACHE_BYTES = 16 * 2**20


def read_flaws(advisory: StrPath | Record, database: StrPath | None, *, cache: bool) -> list[Flaw]:
    """`advisory` is a record, a path, or an id. An id is sought in `database`, and without one at OSV's API."""
    name = "the advisory" if isinstance(advisory, dict) else os.fspath(advisory).strip()
    is_id = bool(_ID.fullmatch(name)) and not os.path.exists(name)
    if database is not None:
        if not is_id:
            raise GitvecError("--advisories is where an id is looked up; give --advisory an id, or leave one out")
        return [_from_database(name, Path(database))]
    if isinstance(advisory, dict):
        records = [(name, advisory)]
    elif not is_id:
        records = _from_files(Path(advisory))
    else:
        with (
            KeyValueCache("advisories", _CACHE_BYTES) if cache else nullcontext() as kept,
            closing(Osv(kept, offline=False)) as osv,
        ):
            records = [(f"OSV's answer for {name}", osv.record(_spelled(name)))]
    if not (flaws := current(records, flaw_from_record)):
        raise GitvecError(f"{name} has been withdrawn; to search for it all the same, give its words with --text")
    # A record may come twice with the same date.
    return list({flaw.id: flaw for flaw in flaws}.values())


def _from_files(path: Path) -> list[tuple[str, Record]]:
    try:
        return list(read_records(path))
    except GitvecError as error:
        is_prose = path.suffix.lower() in _PROSE_ENDINGS if os.path.exists(path) else " " in str(path)
        if is_prose:
            raise GitvecError(f"{error}; to search by a description, give its words with --text") from None
        raise


def _from_database(name: str, database: Path) -> Flaw:
    """Several records may have the name as an alias. Its own record is preferred, and then the longest."""

    def if_named(record: Record) -> Flaw | None:
        return flaw_from_record(record) if name.lower() in map(str.lower, names_of(record)) else None

    if not (flaws := [*filter(None, current(read_records(database), if_named))]):
        raise GitvecError(f"{database} has no current record of {name}; check the id, or leave out --advisories")
    return max(flaws, key=lambda flaw: (str(flaw.id).lower() == name.lower(), len(flaw.text)))


def _spelled(name: str) -> str:
    """OSV's ids are case-sensitive."""
    prefix, _, rest = name.partition("-")
    if prefix.upper() == "GHSA":
        return f"GHSA-{rest.lower()}"
    return name.upper() if name.islower() else name
