"""Read the lists and CSV files that users write, as editors and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from gitvec.errors import GitvecError

_DELIMITERS = ",;\t|"
_GUARD = re.compile(r"^'(?=[=+@-])")
"""What `spreadsheet_safe` puts in front."""
_URL = re.compile(r"(?i)[a-z][a-z0-9+]+:/")
_TITLE_ROWS = 20
_MAX_BYTES = 512 * 2**20

Record = tuple[int, dict[str, str]]
"""A row's line number, and its cells by lower-case column name."""


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise GitvecError(f"{path} is larger than {_MAX_BYTES // 2**20} MB; split it")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        # A Path shortens the two slashes of a URL to one, after which its password is no longer recognised.
        if _URL.match(str(path)):
            raise GitvecError("a URL was given where a file is needed; download it, and give the file") from None
        raise GitvecError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise GitvecError(f"{path} is not UTF-8 text; save it as UTF-8 (in a spreadsheet: 'CSV UTF-8')")
    return text


def read_records(path: Path, required: Sequence[str]) -> list[Record]:
    """Return the rows under the header that has the `required` columns, whatever separates them."""
    if (found := find_records(path, read_text(path), required)) is None:
        raise GitvecError(f"{path} has no header row with the columns {', '.join(required)}")
    return found


def find_records(
    path: Path, text: str, required: Sequence[str], optional: Sequence[str] = ("label",)
) -> list[Record] | None:
    for delimiter in _DELIMITERS:
        rows = split_rows(path, text, delimiter)
        for position, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
            header = [cell.lower() for cell in cells]
            if set(required) <= set(header):
                if repeated := [name for name in (*required, *optional) if header.count(name) > 1]:
                    raise GitvecError(f"{path} has two columns named {repeated[0]!r}; remove one")
                _check_quoting(path, text, delimiter, rows[position:], header[-1] in (*required, *optional))
                return [
                    (line, _by_name(header, cells))
                    for line, cells in rows[position + 1 :]
                    if [cell.lower() for cell in cells] != header
                ]
    return None


def _check_quoting(path: Path, text: str, delimiter: str, rows: list[tuple[int, list[str]]], last_counts: bool) -> None:
    """Refuse what the csv module would read as fewer rows or cells than were meant."""
    try:
        deque(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True), 0)
    except csv.Error as error:
        if "end of data" in str(error):
            line = rows[-2][0] + 1 if len(rows) > 1 else 1
            raise GitvecError(f"{path}, line {line}: a quote is never closed; close it, or double it") from None
    if last_counts and (long := [line for line, cells in rows if any(cells[len(rows[0][1]) :])]):
        raise GitvecError(
            f"{path}, line {long[0]}: more cells than columns; put quotes around a cell with {delimiter!r}"
        )


def _by_name(header: list[str], cells: list[str]) -> dict[str, str]:
    record = dict.fromkeys(header, "")
    for name, cell in zip(header, cells, strict=False):  # Jira's export has a column for each of a ticket's labels.
        record[name] = f"{record[name]} {cell}".strip()
    return record


def split_rows(path: Path, text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """Return the line number and trimmed cells of each row that is not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [_GUARD.sub("", cell.strip()) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise GitvecError(f"{path}, line {reader.line_num}: {error}") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def read_commit_list(path: Path) -> list[str]:
    """Return the first word of each line, or the `commit` column if the file has one."""
    text = read_text(path)
    if (records := find_records(path, text, ["commit"])) is not None:
        if empty := [line for line, record in records if not record["commit"]]:
            raise GitvecError(f"{path}, line {empty[0]}: the commit is empty; fill it in or remove the row")
        return [record["commit"] for _, record in records]
    words = (re.findall(r"[^\s,;\"']+", line) for line in text.splitlines())
    return [found[0] for found in words if found and not found[0].startswith("#")]


def one_spelling(label: str, spellings: dict[str, str]) -> str:
    """Spell a label as it first appeared, whatever its letter case."""
    return spellings.setdefault(unicodedata.normalize("NFKC", label).casefold(), label)


def spreadsheet_safe(cell: str) -> str:
    """Keep a spreadsheet from reading text as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
