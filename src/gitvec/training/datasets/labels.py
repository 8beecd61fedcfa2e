"""Read commit labels from a CSV, project KB's CSV or OSV records."""

import re
from dataclasses import dataclass
from pathlib import Path

from gitvec.advisories.osv import read_fixes
from gitvec.errors import GitvecError
from gitvec.storage.tables import Record, find_records, one_spelling, read_text, split_rows

FIX, OTHER = "fix", "other"
FIX_NAMES = ("fix", "security", "vulnerability")
"""Labels that plainly mean a fix, whose revert is therefore none."""
POSITIVE_NAMES = (*FIX_NAMES, "pos", "positive", "vulnerable", "true", "yes", "1")
"""Labels that are taken to mean the class whose probability is the score."""

_LABEL_LIKE = re.compile(r"label|^(class|target|y)$|^is[_ ]")
_KB_LABELS = {"pos": FIX, "neg": OTHER}


@dataclass(frozen=True)
class Label:
    repo: str
    commit: str
    label: str
    project: str = ""
    probability: float | None = None
    weakness: str | None = None
    weight: float = 1


def read_labels(path: Path) -> tuple[list[Label], bool]:
    """Return the labels, and whether the file lists only fixes and leaves the negatives to us."""
    if path.is_dir() or path.suffix.lower() in (".json", ".jsonl", ".yaml", ".yml", ".zip"):
        return [Label(fix.repo, fix.commit, FIX) for fix in read_fixes(path) if not fix.may_be_release], True
    text = read_text(path)
    records = find_records(path, text, ["repo", "commit"])
    if records is None:
        records = _project_kb(path, text)
        only_fixes = all(record["label"] == FIX for _, record in records)
    else:
        only_fixes = all("label" not in record for _, record in records)
        if only_fixes and records:
            _refuse_misnamed_labels(path, records)
    if not records:
        raise GitvecError(f"{path} has a header but no rows")
    spellings: dict[str, str] = {}
    labels = []
    for line, record in records:
        record.setdefault("label", FIX)
        if empty := [column for column in ("repo", "commit", "label") if not record[column]]:
            raise GitvecError(f"{path}, line {line}: the {empty[0]} is empty; fill it in or remove the row")
        label = one_spelling(record["label"], spellings)
        probability = float(record["probability"]) if record.get("probability") else None
        weakness = record.get("weakness") or None
        project, weight = record.get("project", ""), float(record.get("weight") or 1)
        labels.append(Label(record["repo"], record["commit"], label, project, probability, weakness, weight))
    return labels, only_fixes


def _refuse_misnamed_labels(path: Path, records: list[Record]) -> None:
    """Taking every row for a fix would be a silent disaster if the labels are there under another name."""
    for column in records[0][1]:
        values = {record[column].lower() for _, record in records} - {""}
        if len(values) > 1 and (_LABEL_LIKE.search(column) or (len(values) == 2 and values & set(POSITIVE_NAMES))):
            raise GitvecError(f"{path}: name the column {column!r} 'label', or remove it if every row is a fix")


def _project_kb(path: Path, text: str) -> list[Record]:
    """Project KB's file has no header: advisory, repository URL, commit, and pos or neg."""
    for delimiter in ",;\t":
        rows = split_rows(path, text, delimiter)
        matching = [len(cells) >= 4 and "://" in cells[1] and cells[3].lower() in _KB_LABELS for _, cells in rows]
        if any(matching):
            first = matching.index(True)
            if False in matching[first:]:
                line = rows[matching.index(False, first)][0]
                raise GitvecError(f"{path}, line {line}: expected advisory, repository URL, commit, and pos or neg")
            return [
                (line, {"repo": cells[1], "commit": cells[2], "label": _KB_LABELS[cells[3].lower()]})
                for line, cells in rows[first:]
            ]
    hint = "the columns repo, commit and optionally label" if re.search(r"\S", text) else "rows: it is empty"
    raise GitvecError(f"{path} needs a header and {hint}; project KB's CSV and OSV records (.json) work too")
