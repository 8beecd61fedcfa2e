"""Learn labels from some repositories of an index, and give them to the rest (Repo2Vec, section V-A)."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.git.repository import Source
from gitvec.indexes.store import Index, IndexSource, opened
from gitvec.indexes.vectors import weighted
from gitvec.repos.analysis.classifier import METHODS, Classifier, Features, Labels, log_softmax
from gitvec.repos.analysis.collection import Collection
from gitvec.repos.analysis.fitting import calibration, fit
from gitvec.repos.analysis.numeric.sparse import Floats
from gitvec.repos.embed import entries
from gitvec.repos.views.vectors import DIMENSIONS, EQUAL, checked_weights, present
from gitvec.runtime.workers import Progress
from gitvec.sources.listing import Listed
from gitvec.storage.paths import StrPath
from gitvec.storage.tables import one_spelling, read_records

_TERMS = 20_000
_CELLS = 2**24
_UNKNOWN_SHOWN = 5


@dataclass(frozen=True, slots=True)
class ClassRecord:
    name: str
    label: str | None
    """None means none of the classes, an answer that is given only with `allow_none`."""
    probability: float | None
    examples: tuple[str, ...]
    """The nearest labelled repositories that have this label."""


@dataclass(frozen=True)
class ClassMetrics:
    label: str
    precision: float
    recall: float
    f1: float
    size: int


@dataclass(frozen=True)
class Validation:
    """What cross-validation found. Each repository is predicted once, without its near-duplicates in training."""

    folds: int
    accuracy: float
    classes: tuple[ClassMetrics, ...]
    confusion: tuple[tuple[int, ...], ...]
    """A row for each true class, and a column for each predicted one."""
    held_out: tuple[ClassRecord, ...]
    fold_of: tuple[int, ...]
    duplicates: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Classification:
    records: tuple[ClassRecord, ...]
    validation: Validation | None = None
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Why each repository that has no record could not be labelled."""


def classify(
    index: IndexSource,
    labels: StrPath | Mapping[str, object],
    *,
    method: str = "logistic",
    folds: int = 10,
    weights: Sequence[float] = EQUAL,
    seed: int = 0,
    save: StrPath | None = None,
    allow_none: bool = False,
) -> Classification:
    """`labels` is a CSV with name and label, or a mapping. `save` is a folder for `apply_classifier`.

    With `allow_none`, a repository that is unlike all the labelled ones gets no label.
    """
    if method not in METHODS or folds < 2:
        raise GitvecError(f"choose a method among {', '.join(METHODS)}, and at least 2 folds")
    checked = checked_weights(weights)
    with opened(index, DIMENSIONS) as store:
        given = _by_indexed_name(labels, store)
        collection, model = Collection.read(store, checked), (store.model, store.digest)
    classes = sorted(set(given.values()))
    if lost := set(classes) - {given.get(name) for name in collection.names}:
        raise GitvecError(f"no member of the class {min(lost)!r} has a view that the weights ask for; change them")
    is_labelled = np.array([name in given for name in collection.names], bool)
    names = [name for name in collection.names if name in given]
    truth = np.array([classes.index(given[name]) for name in names], np.intp)
    fold_of = _folds(classes, truth, collection.groups[is_labelled], folds, seed)
    strongest = list(compress(collection.terms, is_labelled))
    # Terms come from all three views, so they get the smallest of the three weights.
    terms = _shared_terms(strongest) if method == "logistic" and checked.min() else []
    of_values = weighted(np.ones(DIMENSIONS, np.float32), checked)
    features = Features.of(collection.vectors[is_labelled], strongest, terms, float(checked.min()))
    features.vectors[:] *= of_values  # The vectors are most of the memory, so they are changed in place.
    held_out = np.empty((len(names), len(classes)))
    for fold in range(fold_of.max() + 1):
        tested = fold_of == fold
        held_out[tested] = features[tested].logits(fit(method, features[~tested], truth[~tested], len(classes)))
    factor, priors = calibration(held_out, truth)
    # The weights fold into the coefficients, so that the classifier reads entries as an index stores them.
    of_squares, of_bias, of_terms = of_values**2, [1], np.full(len(terms), checked.min())
    coefficients = factor * fit(method, features, truth, len(classes))
    coefficients *= np.concatenate([of_squares, of_values, of_bias, of_terms])[:, None]
    coefficients[2 * DIMENSIONS] += priors
    examples = features.vectors
    examples /= np.sqrt(np.einsum("nd,nd->n", examples, examples))[:, None]
    examples *= of_values
    classifier = Classifier(method, classes, *model, coefficients, names, truth, examples, terms, checked.tolist())
    if save:
        classifier.save(Path(save))
    validation = _validation(classifier, factor * held_out + priors, fold_of, collection)
    records = tuple(_records(classifier, collection, np.flatnonzero(~is_labelled), allow_none))
    return Classification(records, validation, collection.skipped)


def apply_classifier(
    classifier: StrPath,
    sources: Sequence[Source | Listed] = (),
    *,
    index: IndexSource | None = None,
    allow_none: bool = False,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> Classification:
    """Label the sources, or without any all of an index, with a saved classifier."""
    from gitvec.repos.models import stored_model

    if bool(sources) == (index is not None):
        raise GitvecError("give the classifier either sources or an index to label")
    loaded = Classifier.load(Path(classifier))
    model = stored_model(loaded.model)
    if model.digest != loaded.digest:
        raise GitvecError(f"the model {loaded.model!r} has changed since the classifier learned; train it again")
    if index is not None:
        with opened(index, DIMENSIONS) as store:
            if store.digest != loaded.digest:
                raise GitvecError(
                    f"the classifier learned with the model {model.name!r}, and the index {store.folder} has "
                    f"{store.model!r}; train it again on this index, or give it sources in place of the index"
                )
    skipped: dict[str, str] = {}
    embedded = entries(sources, index, model.name, skipped, jobs=jobs, cache=cache, progress=progress)
    found = Collection.read(embedded, np.array(present(loaded.vectors).any(axis=0), np.float32))
    return Classification(
        tuple(_records(loaded, found, np.arange(len(found.names)), allow_none)), None, skipped | found.skipped
    )


def _shared_terms(strongest: Sequence[str]) -> list[str]:
    counts = Counter(chain.from_iterable(map(str.split, strongest)))
    return [term for term, count in counts.most_common(_TERMS) if count > 1]


def _by_indexed_name(labels: StrPath | Mapping[str, object], store: Index) -> dict[str, str]:
    if isinstance(labels, Mapping):
        # A data frame gives numbers, and NaN for an empty cell.
        rows = [(name, "" if label is None or label != label else str(label).strip()) for name, label in labels.items()]
    else:
        rows = [(record["name"], record["label"]) for _, record in read_records(Path(labels), ["name", "label"])]
    given: dict[str, str] = {}
    spellings: dict[str, str] = {}
    names, unknown = set(store.names()), []
    for name, label in rows:
        if not label:  # An empty label asks for a prediction.
            continue
        if not (indexed := name if name in names else (entry := store.lookup(name)) and entry.name):
            unknown.append(name)
        elif given.setdefault(indexed, label := one_spelling(label, spellings)) != label:
            raise GitvecError(f"{name!r} is labelled both {given[indexed]!r} and {label!r}; keep one")
        if len(unknown) > _UNKNOWN_SHOWN:  # Each unknown name costs a pass over all the names.
            break
    if unknown:
        listed = ", ".join(map(repr, unknown[:_UNKNOWN_SHOWN])) + " and more" * (len(unknown) > _UNKNOWN_SHOWN)
        remedy = store.suggestion(unknown[0]) or "; index them or remove their rows"
        raise GitvecError(f"the labels name repositories that are not in the index: {listed}{remedy}")
    return given


def _folds(classes: Sequence[str], labels: Labels, groups: NDArray[np.intp], folds: int, seed: int) -> Labels:
    """Deal the groups of near-duplicates to the folds, class by class."""
    if len(classes) < 2:
        raise GitvecError(f"a classifier needs at least two different labels, and there are {len(classes)}")
    for number, name in enumerate(classes):
        if len(set(members := groups[labels == number])) < 2:
            has = "one member" if len(members) == 1 else "only near-duplicates of one repository"
            raise GitvecError(f"the class {name!r} has {has}; label another, or remove the class")
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort([np.random.default_rng(seed).permutation(len(first)), labels[first]])
    return (np.argsort(order) % folds)[group_of]


def _validation(classifier: Classifier, held_out: Floats, fold_of: Labels, collection: Collection) -> Validation:
    truth, predicted, classes = classifier.labels, held_out.argmax(axis=1), classifier.classes
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (truth, predicted), 1)
    right, sizes, guesses = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    scores = right / guesses.clip(1), right / sizes, 2 * right / (sizes + guesses), sizes
    chances = np.exp(log_softmax(held_out, axis=1).max(axis=1)).tolist()
    return Validation(
        int(fold_of.max()) + 1,
        float(np.mean(truth == predicted)),
        tuple(map(ClassMetrics, classes, *(column.tolist() for column in scores))),
        tuple(map(tuple, confusion.tolist())),
        tuple(
            ClassRecord(name, classes[label], chance, ())
            for name, label, chance in zip(classifier.names, predicted, chances, strict=True)
        ),
        tuple(fold_of.tolist()),
        collection.duplicates(),
    )


def _records(
    classifier: Classifier, collection: Collection, rows: NDArray[np.intp], allow_none: bool
) -> Iterator[ClassRecord]:
    least = classifier.least_closeness() if allow_none else None
    step = _CELLS // max(len(classifier.names), 8 * DIMENSIONS) + 1
    for start in range(0, len(rows), step):
        some = rows[start : start + step].tolist()
        vectors = collection.vectors[some]
        chances = classifier.probabilities(vectors, [collection.terms[row] for row in some])
        predicted = chances.argmax(axis=1)
        examples = classifier.examples(vectors, predicted)
        strange = np.zeros(len(some), bool) if least is None else classifier.closeness(vectors).max(axis=1) < least
        for place, (row, chance) in enumerate(zip(some, chances.max(axis=1).tolist(), strict=True)):
            if strange[place]:
                yield ClassRecord(collection.names[row], None, None, ())
            else:
                label = classifier.classes[predicted[place]]
                yield ClassRecord(collection.names[row], label, round(chance, 6), examples[place])
