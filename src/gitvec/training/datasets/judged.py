"""Turn the judged output of a scan into the rows of a label file."""

import json
import re
from pathlib import Path
from typing import Any

from gitvec.errors import GitvecError
from gitvec.storage.tables import Record, read_text

JUDGED_COLUMNS = ("commit", "judgement.probability")

_JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
_SCAN_KEY = re.compile(rb'"(code_score|judgement)"\s*:')
_BYTES_SEARCHED = 2**20


def is_scan_json(path: Path) -> bool:
    """Tell a scan's records from OSV records, whose files have the same endings."""
    if path.suffix.lower() not in _JSON_ENDINGS or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_SCAN_KEY.search(file.read(_BYTES_SEARCHED)))


def judged_json(path: Path) -> list[Record]:
    """The records of an array are numbered by their position in it, and those of JSON Lines by their line."""
    text = read_text(path)
    if text.lstrip().startswith("["):
        documents = list(enumerate(_parse(path, text, 1), 1))
    else:
        lines = enumerate(text.split("\n"), 1)
        documents = [(number, _parse(path, line, number)) for number, line in lines if line.strip()]
    records = []
    for number, document in documents:
        match document:
            case {"commit": str(commit), "judgement": {"probability": int() | float() | str()} as judgement}:
                cells = {f"judgement.{name}": str(value) for name, value in judgement.items() if value is not None}
                records.append((number, {"repo": str(document.get("repo") or ""), "commit": commit, **cells}))
            case {"commit": str()} if document.get("judgement") is None:
                pass
            case _:
                raise GitvecError(f"{path}, record {number}: expected a commit, and a judgement with a probability")
    return judged_rows(path, records)


def judged_rows(path: Path, records: list[Record]) -> list[Record]:
    """Keep the judged commits. A scan's own `label` and `weakness` are the detector's guesses, so they are dropped."""
    rows = [
        (
            number,
            {name: record[name] for name in ("repo", "commit", "project", "weight") if name in record}
            | {name: record.get(f"judgement.{name}", "") for name in ("probability", "weakness")},
        )
        for number, record in records
        if record.get("judgement.probability")
    ]
    if not rows:
        raise GitvecError(
            f"{path} is the output of a scan in which no commit was judged; scan with --judge or --judge-answers, "
            "or write a CSV with the columns repo, commit and label"
        )
    return rows


def _parse(path: Path, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise GitvecError(f"{path}, line {line}: this is not valid JSON; write the scan's output again") from None
