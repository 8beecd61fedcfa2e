"""Read commit labels from a CSV, project KB's CSV, OSV records or the judged output of a scan."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gitvec.advisories.osv import read_fixes
from gitvec.errors import GitvecError
from gitvec.storage.tables import Record, find_records, one_spelling, read_text, split_rows
from gitvec.training.datasets.cells import read_probability, read_weakness, read_weight
from gitvec.training.datasets.judged import JUDGED_COLUMNS, is_scan_json, judged_json, judged_rows

FIX, OTHER = "fix", "other"
FIX_NAMES = ("fix", "security", "vulnerability")
"""Labels that plainly mean a fix. Training may then take the revert of such a commit for a negative."""
POSITIVE_NAMES = (*FIX_NAMES, "pos", "positive", "vulnerable", "true", "yes", "1")
"""Labels that are taken to mean the class whose probability is the score."""

_NEGATIVE_NAMES = frozenset("neg negative false no benign non-security nonsecurity non-fix".split())
_LABEL_LIKE = re.compile(
    r"label|verdict|^prob|^is[_ -]|^(class|target|y|category|kind|type|score|confidence|security|vuln\w*|fix)\??$"
)
_DESCRIPTIVE = re.compile(
    r"(^|[\W_])(advisory|author|branch|committer|cve|cvss|cwe|date|ecosystem|file|ghsa|id|lang|language|message|osv"
    r"|owner|package|path|published|severity|source|subject|url|version|year)s?($|[\W_])"
)
"""The names of columns that lists of fixes often have, whose few values are not classes."""
_MOST_CLASSES = 20
_NUMBERS = ("probability", "weight")
_KB_LABELS = {"pos": FIX, "neg": OTHER}


@dataclass(frozen=True)
class Label:
    repo: str
    """Empty in the output of a scan of one repository."""
    commit: str
    label: str
    project: str = ""
    probability: float | None = None
    weakness: str | None = None
    weight: float = 1


def read_labels(path: Path, label_column: str | None = None, all_fixes: bool = False) -> tuple[list[Label], bool]:
    """Return the labels, and whether the file lists only fixes and leaves the negatives to us."""
    if label_column and all_fixes:
        raise GitvecError("give either --label-column or --all-fixes, not both")
    is_scan = is_scan_json(path)
    is_osv = not is_scan and (path.is_dir() or path.suffix.lower() in (".json", ".jsonl", ".yaml", ".yml", ".zip"))
    if label_column and (is_scan or is_osv):
        raise GitvecError(f"{path} is not a CSV; leave out --label-column")
    if is_osv:
        return [Label(fix.repo, fix.commit, FIX) for fix in read_fixes(path) if not fix.may_be_release], True
    records, only_fixes = (judged_json(path), False) if is_scan else _table(path, label_column, all_fixes)
    spellings: dict[str, str] = {}
    place = "record" if is_scan else "line"
    labels = [_label(record, f"{path}, {place} {number}", spellings) for number, record in records]
    if any(row.probability is not None for row in labels) and not any(
        row.label.lower() in (*POSITIVE_NAMES, OTHER) for row in labels
    ):
        raise GitvecError(
            f"{path}: a probability is that of being a fix, but no label is {FIX!r}; "
            "rename that class, or remove the probabilities"
        )
    return labels, only_fixes


def _table(path: Path, label_column: str | None, all_fixes: bool) -> tuple[list[Record], bool]:
    text, column = read_text(path), (label_column or "label").strip().lower()
    if not label_column and (judged := _records(path, text, JUDGED_COLUMNS, column)) is not None:
        return judged_rows(path, judged), False
    records = _records(path, text, ["repo", "commit"], column)
    if records is None:
        if find_records(path, text, ["commit", "code_score"]) is not None:
            raise GitvecError(f"{path} is the output of a scan; have it judged, or add the columns repo and label")
        records = _project_kb(path, text)
        return records, all(record["label"] == FIX for _, record in records)
    if not records:
        raise GitvecError(f"{path} has a header but no rows")
    if empty := [line for line, record in records if not record["repo"]]:
        raise GitvecError(f"{path}, line {empty[0]}: the repo is empty; fill it in or remove the row")
    columns = records[0][1].keys()
    if not all_fixes:
        if column in columns:
            return [(line, record | {"label": record[column]}) for line, record in records], False
        if label_column:
            raise GitvecError(f"{path} has no column {label_column!r}; it has {', '.join(filter(None, columns))}")
        if "probability" in columns:
            return records, False
        _refuse_hidden_labels(path, records)
    return [(line, record | {"label": FIX}) for line, record in records], True


def _records(path: Path, text: str, required: Sequence[str], label_column: str) -> list[Record] | None:
    records = find_records(path, text, required, (label_column, *_NUMBERS, "weakness"))
    if records and records[0][1].keys() & {*_NUMBERS, *JUDGED_COLUMNS[1:]}:
        # An unquoted decimal comma pushes every later cell along, which only the last column shows.
        find_records(path, text, required, [name for name in records[0][1] if name][-1:])
    return records


def _label(record: dict[str, str], place: str, spellings: dict[str, str]) -> Label:
    probability = read_probability(record.get("probability", ""), place)
    if "label" not in record and probability is None:
        raise GitvecError(f"{place}: the probability is empty; fill it in (1 for a certain fix) or remove the row")
    label = record.get("label", FIX if (probability or 0) >= 0.5 else OTHER)
    if not (record["commit"] and label):
        raise GitvecError(f"{place}: the {'commit' if label else 'label'} is empty; fill it in or remove the row")
    return Label(
        record.get("repo", ""),
        record["commit"],
        one_spelling(label, spellings),
        record.get("project", ""),
        probability,
        read_weakness(record.get("weakness", ""), place),
        read_weight(record.get("weight", ""), place),
    )


def _refuse_hidden_labels(path: Path, records: list[Record]) -> None:
    """If the labels are there under another name, taking every row for a fix would silently ruin the data set."""
    if "code_score" in records[0][1]:
        raise GitvecError(f"{path} is the output of a scan; have it judged, add a label column, or give --all-fixes")
    for column in records[0][1]:
        if column in ("repo", "commit", "project", "weakness", "weight"):
            continue
        values = {record[column].lower() for _, record in records}
        is_few = len(values) <= min(_MOST_CLASSES, len(records) / 2) and not _DESCRIPTIVE.search(column)
        is_named_so = _LABEL_LIKE.search(column) and (len(values) > 1 or values <= {"0", "n", OTHER})
        is_yes_or_no = values & _NEGATIVE_NAMES or (len(values) == 2 and values & set(POSITIVE_NAMES))
        if is_named_so or is_yes_or_no or (is_few and len(values) > 1):
            remedy = f"give --label-column {shlex.quote(column)}" if column else "head it 'label'"
            raise GitvecError(
                f"{path} has no column 'label', but {f'its column {column!r}' if column else 'a column without a name'}"
                f" may hold labels; {remedy}, or --all-fixes if every row is a fix"
            )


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
