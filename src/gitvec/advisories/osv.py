"""Read the fixing commits that OSV records name (schema 1.7)."""

import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitvec.errors import GitvecError

_COMMIT_LINK = re.compile(r"(https?://\S+?)(?:/-|/pull/\d+)?/(?:commits?|\+)/([0-9a-fA-F]{7,64})\b")
_RECORD_BYTES = 512 * 2**20


@dataclass(frozen=True)
class KnownFix:
    advisory: str
    repo: str
    commit: str


def read_fixes(path: Path) -> list[KnownFix]:
    """Read a JSON or JSON Lines file, a folder of them, or a zip. Withdrawn records are dropped."""
    fixes, found_record = [], False
    for name, content in _documents(path):
        try:
            for record in _records(content):
                found_record = True
                fixes += [] if record.get("withdrawn") else _fixes(record)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise GitvecError(f"{name} is not a valid OSV record: {error!r}") from None
    if not found_record:
        raise GitvecError(f"{path} holds no OSV records; give a .json file, a folder of them or a zip")
    return list(dict.fromkeys(fixes))


def _documents(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        if path.is_dir():
            yield from ((str(file), file.read_bytes()) for file in sorted(path.rglob("*.json")))
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    if member.file_size > _RECORD_BYTES:
                        raise GitvecError(f"{member.filename} in {path} is larger than {_RECORD_BYTES // 2**20} MB")
                    if member.filename.endswith(".json") and not member.filename.startswith("__MACOSX/"):
                        yield f"{member.filename} in {path}", archive.read(member)
        else:
            yield str(path), path.read_bytes()
    except (OSError, zipfile.BadZipFile) as error:
        raise GitvecError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _records(content: bytes) -> Iterator[dict[str, Any]]:
    text, decoder = content.decode("utf-8-sig"), json.JSONDecoder()
    position = 0
    while start := re.compile(r"\S").search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        listed = document if isinstance(document, list) else document.get("vulns", [document])
        yield from (record for record in listed if "id" in record)


def _fixes(record: dict[str, Any]) -> list[KnownFix]:
    events = [
        (span["repo"], event["fixed"].lower())
        for affected in record.get("affected") or ()
        for span in affected.get("ranges") or ()
        if span["type"] == "GIT"
        for event in span["events"]
        if "fixed" in event
    ]
    # GitHub's advisories file their fixes under WEB, and have no git ranges.
    types = ("FIX", "WEB") if record["id"].startswith("GHSA-") else ("FIX",)
    references = (reference["url"] for reference in record.get("references") or () if reference["type"] in types)
    links = [(link[1], link[2].lower()) for url in references if (link := _COMMIT_LINK.match(url))]
    if links and record["id"].startswith("CVE-"):
        events = []  # In records converted from NVD, `fixed` may be the release and not the patch.
    return [KnownFix(record["id"], repo, commit) for repo, commit in events + links]
