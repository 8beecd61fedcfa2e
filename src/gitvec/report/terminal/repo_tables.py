"""Repositories, matches, clusters and classes for a person at a terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

from rich.text import Text

from gitvec.report.terminal.copy_tables import containment_notes
from gitvec.report.terminal.tables import aligned, print_lines
from gitvec.report.text import plain

if TYPE_CHECKING:
    from gitvec import ClassRecord, Cluster, Clustering, Entry, Match, Pair, Validation

_DESCRIPTION = 100
_GROUPS, _GROUP_NAMES = 20, 6


def print_entries(entries: Iterable["Entry"], output: TextIO) -> None:
    rows = [(entry.name, entry.language or "", f"{entry.files:,}", _short(entry.description)) for entry in entries]
    _print_table(["NAME", "LANGUAGE", "FILES", "DESCRIPTION"], rows, output)


def print_ranking(matches: Sequence["Match"], output: TextIO) -> None:
    """Say where the matches stop fitting."""
    fitting, rest = ([match for match in matches if match.fits == fits] for fits in (True, False))
    print_matches(fitting, output)
    if rest:
        output.write("\nNothing else fits. The next nearest:\n\n" if fitting else "Nothing fits. The nearest:\n\n")
        print_matches(rest, output)


def print_pairs(pairs: Sequence["Pair"], output: TextIO) -> None:
    _print_table(
        ["SIMILAR", "FIRST", "SECOND"], [(f"{pair.similarity:.3f}", pair.first, pair.second) for pair in pairs], output
    )


def print_matches(matches: Sequence["Match"], output: TextIO) -> None:
    def row(match: "Match") -> list[str]:
        scores = match.similarity, match.metadata, match.structure, match.source
        return [*("-" if score is None else f"{score:.3f}" for score in scores), match.language or "", match.name]

    notes = [
        (_short(match.description), _listed("shared", match.terms), *containment_notes(match)) for match in matches
    ]
    _print_table(
        ["SIMILAR", "METADATA", "STRUCTURE", "SOURCE", "LANGUAGE", "NAME"], [*map(row, matches)], output, notes
    )


def print_clusters(clustering: "Clustering", output: TextIO) -> None:
    def row(cluster: "Cluster") -> list[str]:
        return [str(cluster.cluster), f"{cluster.size:,}", f"{cluster.cohesion:.2f}", cluster.topic]

    within = {record.cluster: str(record.coarse_cluster) for record in clustering.records}
    _print_table(["COARSE", "SIZE", "COHESION", "TOPIC"], [*map(row, clustering.coarse)], output)
    output.write("\n")
    rows = [[within[cluster.cluster], *row(cluster)] for cluster in clustering.clusters]
    typical = [
        [_listed("words", cluster.words), _listed("typical", cluster.typical[:3])] for cluster in clustering.clusters
    ]
    _print_table(["COARSE", "CLUSTER", "SIZE", "COHESION", "TOPIC"], rows, output, typical)
    _print_duplicates(clustering.duplicates, output)


def print_validation(validation: "Validation", output: TextIO) -> None:
    classes = validation.classes
    output.write(f"{validation.folds}-fold cross-validation: accuracy {validation.accuracy:.3f}, ")
    output.write(f"mean F1 {sum(metrics.f1 for metrics in classes) / len(classes):.3f}\n\n")
    rows = [
        [f"{number} {own.label}", f"{own.size:,}", *(f"{score:.3f}" for score in (own.precision, own.recall, own.f1))]
        for number, own in enumerate(classes, 1)
    ]
    _print_table(["CLASS", "SIZE", "PRECISION", "RECALL", "F1"], rows, output)
    output.write("\nConfusion matrix\n")
    counts = [[row[0], *map(str, predicted)] for row, predicted in zip(rows, validation.confusion, strict=True)]
    _print_table(["TRUE \\ PREDICTED", *map(str, range(1, len(classes) + 1))], counts, output)
    _print_duplicates(validation.duplicates, output)
    output.write("\n")


def print_labels(records: Sequence["ClassRecord"], output: TextIO) -> None:
    rows = [
        (record.name, record.label, f"{record.probability:.3f}", ", ".join(record.examples))
        if record.label is not None
        else (record.name, "none of these", "", "")
        for record in records
    ]
    _print_table(["NAME", "LABEL", "PROBABILITY", "NEAREST EXAMPLES"], rows, output)


def _print_duplicates(groups: Sequence[Sequence[str]], output: TextIO) -> None:
    if groups:
        output.write("\n")
    rows = [
        (f"{len(group):,}", ", ".join(group[:_GROUP_NAMES]) + ", ..." * (len(group) > _GROUP_NAMES)) for group in groups
    ]
    more = [("", f"and {len(groups) - _GROUPS:,} more groups")] * (len(groups) > _GROUPS)
    _print_table(["SIZE", "NEAR-DUPLICATES"], rows[:_GROUPS] + more, output)


def _print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], output: TextIO, notes: Sequence[Sequence[str]] = ()
) -> None:
    """`notes` has for each row the lines that go under it."""
    if not rows:
        return
    title, *cells = aligned([list(column) for column in zip(header, *rows, strict=True)])
    if not notes:  # Rich would take seconds over a long list.
        print_lines([Text(title, "bold")], output)
        output.writelines(line + "\n" for line in cells)
        return
    lines = [Text(title, "bold")]
    for row, under in zip(cells, notes, strict=True):
        lines += [Text(row), *(Text(plain(f"    {note}"), "cyan") for note in under if note)]
    print_lines(lines, output)


def _listed(title: str, words: Sequence[str]) -> str:
    return f"{title}: {', '.join(words)}" if words else ""


def _short(text: str) -> str:
    return text if len(text) <= _DESCRIPTION else text[: _DESCRIPTION - 3] + "..."
