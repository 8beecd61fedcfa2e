"""Results for a person at a terminal. Everything goes through `Text`, so nothing is read as markup."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from gitvec.commits.records import Evidence, Judgement, ScanRecord
from gitvec.errors import first_few
from gitvec.report.text import plain, short_id

if TYPE_CHECKING:
    from gitvec.commits.explain import Explanation
    from gitvec.training.evaluation.measuring import Result

_EVIDENCE_SHOWN = 2
_SECOND_EVIDENCE = 0.25
_BACKPORTS_SHOWN = 6
_BAR = 5
_METRIC_TITLES = {"recall_at_1": "AT 1% FP", "recall_at_5": "AT 5% FP"}
_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "unchanged": (" ", "dim")}


def print_scan(records: Sequence[tuple[str, ScanRecord]], top: int, fields: Sequence[str], output: TextIO) -> None:
    """Print the `top` changes, a fix and its backports as one. Each comes with its repository's name, if any."""
    backports = defaultdict(list)
    for repo, record in records:
        backports[repo, record.backport_of].append(record)
    leaders = [(repo, record) for repo, record in records if not record.skipped and not record.backport_of][:top]
    if not leaders:
        return
    shown = [record for _, record in leaders]
    columns: dict[str, list[str]] = {
        "JUDGE": [f"{record.judgement.probability:.2f}" if record.judgement else "" for record in shown],
        "SIMILAR": [f"{record.similarity or 0:.3f}" for record in shown] if "similarity" in fields else [],
        "SCORE": [f"{record.score:.3f}" for record in shown],
        "CODE": [f"{record.code_score:.3f}" for record in shown],
        "REPOSITORY": [repo for repo, _ in leaders],
        "COMMIT": [short_id(record.commit) for record in shown],
        "DATE": [(record.date or "")[:10] for record in shown],
        "FIRST TAG": [record.first_tag or "" for record in shown],
        "LABEL": [record.label or "" for record in shown] if "label" in fields else [],
        "WEAKNESS": [record.weakness or "" for record in shown],
        "ANNOUNCED": [record.announced or "" for record in shown],
        "ADVISORY": [" ".join(record.advisories or ["none"]) for record in shown] if "advisories" in fields else [],
        "SUBJECT": [record.subject for record in shown],
    }
    header, *rows = aligned([[name, *cells] for name, cells in columns.items() if any(cells)])
    lines = [Text(header, "bold")]
    for (repo, record), row in zip(leaders, rows, strict=True):
        lines.append(Text(row))
        lines[-1].stylize("bold", 0, row.index(" "))
        if record.judgement:
            lines.append(Text(f"    judge: {_reason(record.judgement)}", "magenta"))
        for position, evidence in enumerate(record.evidence[:_EVIDENCE_SHOWN]):
            if not position or evidence.weight >= _SECOND_EVIDENCE:
                lines.append(Text(f"    {_place(evidence)}", "cyan"))
        if twins := backports[repo, record.commit]:
            listed = [f"{short_id(twin.commit)} ({twin.first_tag or 'no tag'})" for twin in twins]
            lines.append(Text(plain(f"    same change: {first_few(listed, _BACKPORTS_SHOWN)}"), "dim"))
        if record.unread:
            unread = first_few([file.path for file in record.unread], 1)
            lines.append(Text(plain(f"    not read: {unread}"), "yellow"))
    print_lines(lines, output)


def print_explanation(explanation: "Explanation", output: TextIO) -> None:
    record = explanation.record
    lines = [Text(plain(f"{record.commit}  {(record.date or '')[:10]}  {record.subject}"), "bold")]
    if record.skipped:
        lines.append(Text(f"skipped: {record.skipped}"))
    else:
        lines.append(Text(f"score {record.score:.3f}, from the code alone {record.code_score:.3f}"))
        announced = f"announced by its {record.announced}" if record.announced else "not announced as a security fix"
        lines.append(Text(f"weakness {record.weakness}; {announced}" if record.weakness else announced))
    lines += [Text(plain(f"{one.contribution:+6.2f}  {one.place}: {one.text}"), "blue") for one in explanation.factors]
    if judgement := record.judgement:
        lines.append(Text(f"judge {judgement.probability:.2f}: {_reason(judgement)}", "magenta"))
    lines += [Text(f"{evidence.weight:6.0%}  {_place(evidence)}", "cyan") for evidence in record.evidence]
    lines += [Text(plain(f"not read: {file.path} ({file.reason})"), "yellow") for file in record.unread]
    strongest = max((abs(line.contribution) for line in explanation.lines), default=0) or 1
    path, next_old, next_new = None, 0, 0
    for line in explanation.lines:
        if line.path != path:
            lines += [Text(), Text(plain(line.path), "bold underline")]
        elif line.old_line and line.new_line and (line.old_line, line.new_line) != (next_old, next_new):
            lines.append(Text("  ...", "dim"))
        path = line.path
        next_old, next_new = (line.old_line or next_old - 1) + 1, (line.new_line or next_new - 1) + 1
        strength = abs(line.contribution) / strongest
        mark, colour = _MARKS[line.side]
        tint = "dark_orange" if line.contribution > 0 else "blue"
        weight = f"{line.contribution:+.2f}" if abs(line.contribution) >= 0.005 else ""
        driving = line.contribution > 0 and strength >= 0.3
        lines.append(
            Text.assemble(
                (f"{weight:>6} {'█' * round(_BAR * strength):<{_BAR}} ", tint),
                (f"{line.old_line or '':>5} {line.new_line or '':>5} ", "dim"),
                (f"{mark} ", colour),
                (plain(line.text.expandtabs(4)), f"bold {tint}" if driving else colour),
            )
        )
    print_lines(lines, output)


def print_results(results: Sequence["Result"], output: TextIO) -> None:
    """Print each method's metrics in percent, with their deviation over the folds."""
    columns = [["METHOD", *(result.method for result in results)]]
    for name in results[0].mean:
        cells = [
            f"{100 * result.mean[name]:.1f}" + (f" ± {100 * result.deviation[name]:.1f}" if result.runs[1:] else "")
            for result in results
        ]
        columns.append([_METRIC_TITLES.get(name, name.upper().replace("_", "-")), *cells])
    header, *rows = aligned(columns)
    print_lines([Text(header, "bold"), *map(Text, rows)], output)


def _reason(judgement: Judgement) -> str:
    return plain(f"{judgement.weakness}. {judgement.reason}" if judgement.weakness else judgement.reason)


def _place(evidence: Evidence) -> str:
    lines = f"{evidence.start_line}" + (f"-{evidence.end_line}" if evidence.end_line > evidence.start_line else "")
    function = f" in {evidence.function}" if evidence.function else ""
    marks = " (removed)" * (evidence.side == "removed") + " (test)" * evidence.test
    return plain(f"{evidence.path}:{lines}{function}{marks}")


def aligned(columns: list[list[str]]) -> list[str]:
    columns = [[plain(cell) for cell in column] for column in columns]
    widths = [max(map(cell_len, column)) for column in columns[:-1]]
    return ["  ".join([*map(set_cell_size, row, widths), row[-1]]).rstrip() for row in zip(*columns, strict=True)]


def print_lines(lines: list[Text], output: TextIO) -> None:
    console = Console(file=output, soft_wrap=True, highlight=False)
    # Rendered apart from the writing, since Rich would exit on its own at a closed pipe.
    with console.capture() as captured:
        console.print(Text("\n").join(lines))
    output.write(captured.get())
