"""The repositories that a user asks for: where each is, what to call it, and what is said about it."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gitvec.errors import GitvecError
from gitvec.git.repository import Source, location, spellings
from gitvec.sources.metadata import Metadata
from gitvec.sources.names import longer_and_longer_names
from gitvec.storage.paths import StrPath
from gitvec.storage.tables import find_records, read_text

_OTHER_COLUMNS = re.compile(
    r"(?i)(.*[,;\t|])?[ \"]*(name|revision|description|topics|repo(sitory)?|url)[ \"]*[,;\t|].*"
)


@dataclass(frozen=True)
class Listed:
    """A source, with the optional columns of a list file."""

    source: Source
    name: str | None = None
    revision: str | None = None
    description: str = ""
    topics: Sequence[str] = ()

    @property
    def location(self) -> str:
        return location(self.source)

    @property
    def metadata(self) -> Metadata:
        # A folder's name is no title, since it differs from clone to clone. The owner says nothing of purpose.
        return Metadata((self.name or "").rpartition("/")[2], self.description, tuple(self.topics))


def as_listed(sources: Sequence[Source | Listed]) -> list[Listed]:
    """Drop repeats, and refuse one name for two things."""
    if isinstance(sources, str | os.PathLike):
        raise GitvecError("sources must be a list, not one path")
    distinct: dict[object, Listed] = {}
    for source in sources:
        listed = source if isinstance(source, Listed) else Listed(source)
        first = distinct.setdefault(listed.name or (spellings(listed.location), listed.revision), listed)
        if listed.name and (first.location, first.revision) != (listed.location, listed.revision):
            raise GitvecError(f"the name {listed.name!r} is given to two sources; change one")
    return list(distinct.values())


def possible_names(sources: Sequence[Listed]) -> list[list[str]]:
    """List the names that each source could have, shortest first, without those that another would take too."""
    names = [
        [listed.name] if listed.name else longer_and_longer_names(listed.source, listed.revision) for listed in sources
    ]
    uses = Counter(name for own in names for name in own)
    return [[name for name in own if uses[name] == 1] or own[-1:] for own in names]


def read_list(path: StrPath) -> list[Listed]:
    """Read a CSV with a `source` column, or one source a line."""
    path = Path(path)
    text = read_text(path)
    if (records := find_records(path, text, ["source"], ["name", "revision", "description", "topics"])) is None:
        lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
        records = [(number, {"source": line.strip(',;"')}) for number, line in lines if not line.startswith("#")]
        records = [(number, record) for number, record in records if record["source"]]
        if any(_OTHER_COLUMNS.fullmatch(record["source"] + ",") for _, record in records[:1] if "," in text):
            raise GitvecError(f"{path} has a header without the column source; name the column of paths or URLs so")
    if not records:
        raise GitvecError(f"{path} lists no source")
    if empty := [line for line, record in records if not record["source"]]:
        raise GitvecError(f"{path}, line {empty[0]}: the source is empty; fill it in or remove the row")
    return [
        Listed(
            _located(record["source"], path.parent),
            record.get("name") or None,
            record.get("revision") or None,
            record.get("description", ""),
            tuple(re.findall(r"[^\s,;|]+", record.get("topics", ""))),
        )
        for _, record in records
    ]


def _located(source: str, folder: Path) -> str:
    source = os.path.expanduser(source)
    return str(folder / source) if not os.path.exists(source) and os.path.exists(folder / source) else source
