"""Results that have no page of their own, as a page of tables."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

from gitvec.report.pages import page

if TYPE_CHECKING:
    from gitvec.repos.analysis.classes import Classification

Table = tuple[str, Sequence[str], Iterable[Sequence[object]]]
"""A title, the names of the columns, and the rows."""


def records_page(*tables: Table) -> str:
    return page(
        "gitvec", "records", [{"title": title, "fields": names, "rows": [*rows]} for title, names, rows in tables]
    )


def classes_page(found: "Classification") -> str:
    tables: list[Table] = []
    if validation := found.validation:
        title = f"{validation.folds}-fold cross-validation: accuracy {validation.accuracy:.3f}"
        labels = [metrics.label for metrics in validation.classes]
        counts = ([label, *row] for label, row in zip(labels, validation.confusion, strict=True))
        tables.append((title, ["class", "precision", "recall", "F1", "size"], map(astuple, validation.classes)))
        tables.append(("Confusion matrix", ["true, and predicted:", *labels], counts))
    return records_page(*tables, ("Labels", ["name", "label", "probability", "examples"], map(astuple, found.records)))
