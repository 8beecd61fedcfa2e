"""Trace a score back to the changed terminals, and through them to lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from gitvec.commits.reading.difference import Difference
from gitvec.commits.reading.naming import function_at
from gitvec.commits.reading.sources import SourceChange
from gitvec.commits.records import Evidence
from gitvec.git.changes import printable_path
from gitvec.model.patch2vec import ContextModel, Prediction
from gitvec.syntax.bag import CHANGED, REMOVED, TEST
from gitvec.syntax.forest import UNIT_ID
from gitvec.syntax.miner import PATH

_MOST_EVIDENCE = 5
_LINE_GAP = 2


@dataclass(slots=True)
class Span:
    """Lines of one side of a file, and what they add to the log-odds."""

    source: SourceChange
    removed: bool
    test: bool
    start_line: int
    end_line: int
    contribution: float
    function: str | None = None
    is_named: bool = False
    """Whether `function` is certain. If not, it is looked up for the few spans that become evidence."""


_FIELDS = attrgetter(*Span.__slots__)


def terminal_spans(found: Difference, model: ContextModel, prediction: Prediction) -> Iterator[Span]:
    """Yield a span for each terminal to which a context's weight is assigned, in the order of the files."""
    assert found.bag and found.ends is not None
    by_context, by_terminal = model.contributions(prediction)
    slope = model.config.calibration.slope
    offsets = np.cumsum([0, *(len(edit.flags) for edit in found.edits)])
    blamed = np.concatenate([edit.blamed + offset for edit, offset in zip(found.edits, offsets, strict=False)])
    if by_terminal is not None:
        terminals = found.bag.contexts[:, :PATH]
        by_context = by_context + (by_terminal / np.bincount(terminals.ravel()))[terminals].sum(axis=1)
    # A context's weight goes to its edited terminals. If neither is edited, it goes to the edit between them.
    edited = found.bag.terminals[found.bag.contexts[:, :PATH], -1] & CHANGED > 0
    nodes = np.where(edited, found.ends, np.where(edited[:, ::-1], found.ends[:, ::-1], blamed[found.ends[:, :1]]))
    rows, places = np.unique(nodes.ravel(), return_inverse=True)
    contributions = np.bincount(places, np.repeat(by_context / 2, 2)).tolist()
    bounds = np.searchsorted(rows, offsets).tolist()
    for edit, offset, start, stop in zip(found.edits, offsets, bounds, bounds[1:], strict=False):
        if stop > start:
            own = rows[start:stop] - offset
            described = edit.lines(own), edit.flags[own].tolist(), edit.forest.nodes[own, UNIT_ID].tolist()
            for (first, last), flags, unit, contribution in zip(*described, contributions[start:stop], strict=True):
                removed, test, added = bool(flags & REMOVED), bool(flags & TEST), slope * contribution
                yield Span(edit.source, removed, test, first, last, added, edit.names[unit], edit.names_are_certain)


def strongest(spans: Iterable[Span], least_weight: float = 0) -> tuple[Evidence, ...]:
    """Join neighbouring spans, and return those that raise the score most, or else the least harmless.

    After the first, only those with at least `least_weight` are returned.
    """
    joined: list[Span] = []
    for span in spans:
        last = joined[-1] if joined else None
        if (
            last
            and last.source is span.source
            and last.start_line <= span.start_line <= last.end_line + _LINE_GAP
            and last.removed == span.removed
            and last.function == span.function
        ):
            last.end_line = max(last.end_line, span.end_line)
            last.contribution += span.contribution
        else:
            joined.append(Span(*_FIELDS(span)))
    joined.sort(key=lambda span: -span.contribution)
    total = sum(span.contribution for span in joined if span.contribution > 0)
    # A test can give a fix away, but the reader is looking for the fix.
    joined = [span for span in joined if not span.test] or joined
    raising = [span for span in joined if span.contribution > 0]
    raising = raising[:1] + [span for span in raising[1:] if span.contribution >= least_weight * total]
    return tuple(
        Evidence(
            printable_path(span.source.path),
            _function(span),
            span.start_line,
            span.end_line,
            round(span.contribution / total, 4) if raising else 0.0,
            "removed" if span.removed else "added",
            span.test,
        )
        for span in raising[:_MOST_EVIDENCE] or joined[:1]
    )


def _function(span: Span) -> str | None:
    if span.is_named:
        return span.function
    return function_at(span.source, span.start_line, "removed" if span.removed else "added")
