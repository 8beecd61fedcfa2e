"""The data set format: a manifest, and shards of memory-mapped arrays with a row for each example."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitvec.errors import GitvecError
from gitvec.storage.files import write_atomically
from gitvec.syntax.bag import FEATURE_VERSION, SHAPE, Bag
from gitvec.syntax.miner import Extraction
from gitvec.syntax.text.hunks import Tokens

FORMAT = 2
"""Format 1 has no hunks, and its rows end at `origin`."""
MANIFEST = "dataset.json"

Indices = NDArray[np.intp]
"""Positions of examples in a data set."""

_REBUILD = "an older gitvec made it (format 1), and this one cannot add to it: build into another folder, or delete it"
_RAGGED = ("terminals", "contexts", "words", "lines", "hunks")
_SIZES = "shapes"
"""The name of the file that holds the sizes of each change."""
_NOTHING = np.empty(0, np.uint32)

NO_BAG = Bag(_NOTHING, _NOTHING, np.zeros(len(SHAPE), np.float32))
PLAIN_TEXT = "plain text"
"""The language of a commit that changes only files without a grammar."""


@dataclass(frozen=True, slots=True)
class Row:
    """What an example is, apart from its code."""

    repo: str
    project: str
    id: str
    """A commit's id, or a function's file and line."""
    label: str
    language: str = ""
    date: str | None = None
    message: str = ""
    origin: str = "labelled"
    """Whether it was "labelled" in the input, or sampled as a "random" or a "hard" negative."""
    probability: float | None = None
    """The probability that the commit is a fix, where that is not certain."""
    weakness: str | None = None
    weight: float = 1
    """How much the example counts in training a network."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """The words around the code, apart from the message."""
    sizes: Sequence[float] = ()
    history: Sequence[float] = ()


@dataclass(frozen=True)
class Example:
    bag: Bag
    words: NDArray[np.uint32] = field(default_factory=_NOTHING.copy)
    """Hashes of the words that a pretext task predicts."""
    lines: NDArray[np.uint32] = field(default_factory=_NOTHING.copy)
    """For the baselines, hashes of the changed lines' subtokens; the lowest bit is set if removed."""
    hunks: Tokens = field(default_factory=_NOTHING.copy)


class Dataset:
    """A finished data set, opened for reading."""

    def __init__(self, path: str | os.PathLike[str], *, unfinished: bool = False) -> None:
        self.path = Path(path)
        manifest = read_manifest(self.path)
        if not (manifest["complete"] or unfinished):
            remedy = "run the command that builds it again to resume" if manifest["format"] == FORMAT else _REBUILD
            raise GitvecError(f"the data set {path} is unfinished; {remedy}")
        self.kind: str = manifest["kind"]
        """commits, messages or methods."""
        self.extraction = Extraction(**manifest["extraction"])
        self.has_contexts: bool = manifest.get("contexts", True)
        self.has_hunks = manifest["format"] > 1 and self.kind != "methods"
        self._ragged = _RAGGED if manifest["format"] > 1 else _RAGGED[:-1]
        self.features: int = manifest["features"]
        self.digest: str = manifest["plan"]
        self.labels: dict[str, int] = manifest["labels"]
        self.projects: dict[str, int] = manifest["projects"]
        self.skipped: dict[str, int] = manifest["skipped"]
        self.starts = np.cumsum([0, *manifest["shards"]])

    def __len__(self) -> int:
        return int(self.starts[-1])

    def rows(self) -> Iterator[Row]:
        for shard in range(len(self.starts) - 1):
            try:
                with (_shard_path(self.path, shard) / "rows.jsonl").open(encoding="utf-8") as lines:
                    yield from (Row(**json.loads(line)) for line in lines)
            except (OSError, ValueError, TypeError) as error:
                raise _damaged(self.path, error) from None

    def examples(self, indices: NDArray[np.intp] | None = None) -> Iterator[Example]:
        """Yield copies of the examples at `indices`, mapping one shard at a time. Sorted is fastest."""
        indices = np.arange(len(self)) if indices is None else indices
        shards = np.searchsorted(self.starts, indices, side="right") - 1
        current, arrays = -1, dict[str, Any]()
        for shard, index in zip(shards.tolist(), (indices - self.starts[shards]).tolist(), strict=True):
            if shard != current:
                current, arrays = shard, self._map(shard)
            starts, stops = arrays["offsets"][index : index + 2].tolist()
            terminals, contexts, *others = (
                arrays[name][start:stop].copy() for name, start, stop in zip(self._ragged, starts, stops, strict=True)
            )
            yield Example(Bag(terminals, contexts, arrays[_SIZES][index].copy()), *others)

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """For each example, the first one that makes nearly the same change."""
        if self.kind != "commits":
            return np.arange(len(self))
        try:
            return np.asarray(np.load(self.path / "groups.npy"), np.intp)
        except (OSError, ValueError, EOFError) as error:
            raise _damaged(self.path, error) from None

    def _map(self, shard: int) -> dict[str, Any]:
        folder = _shard_path(self.path, shard)
        try:
            names = (*self._ragged, "offsets", _SIZES)
            return {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}
        except (OSError, ValueError, EOFError) as error:
            raise _damaged(self.path, error) from None


class DatasetWriter:
    """Appends shards. The manifest counts the planned items that they cover, so a build can resume."""

    def __init__(self, path: Path, kind: str, extraction: Extraction | None, plan: str) -> None:
        """Without `extraction`, the examples have no path contexts."""
        self.path = path
        identity: dict[str, object] = {"kind": kind, "extraction": asdict(extraction or Extraction()), "plan": plan}
        identity |= {"format": FORMAT, "features": FEATURE_VERSION, "contexts": bool(extraction)}
        if (path / MANIFEST).exists():
            self.manifest = read_manifest(path)
            if self.manifest["format"] < FORMAT:
                # Only a data set of methods is the same in both formats, so only that can be used again.
                if not (self.manifest["complete"] and kind == "methods"):
                    raise GitvecError(f"{path} already holds a data set; {_REBUILD}")
                del identity["format"], identity["contexts"]
            if any(self.manifest.get(key) != value for key, value in identity.items()):
                raise GitvecError(f"{path} holds a data set from other input or settings; choose another folder")
        elif path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise GitvecError(f"{path} exists and is not a data set; choose a new or empty folder")
        else:
            path.mkdir(parents=True, exist_ok=True)
            counts: dict[str, Any] = {"shards": [], "labels": {}, "projects": {}, "skipped": {}}
            self.manifest = {**identity, "complete": False, "items_done": 0, **counts}
            self._save()

    def append(self, entries: Sequence[tuple[Row, Example]], skips: Sequence[tuple[str, str, str]], items: int) -> None:
        """Store the examples of the next `items` planned items, and the repo, id and reason of each skip."""
        folder = _shard_path(self.path, len(self.manifest["shards"]))
        shutil.rmtree(folder, ignore_errors=True)  # An interrupted build may have left it.
        folder.mkdir()
        examples = [example for _, example in entries]
        parts = [(one.bag.terminals, one.bag.contexts, one.words, one.lines, one.hunks) for one in examples]
        for column, name in enumerate(_RAGGED):
            np.save(folder / f"{name}.npy", np.concatenate([part[column] for part in parts] or [_NOTHING]))
        np.save(folder / "offsets.npy", np.cumsum([[0] * len(_RAGGED), *([*map(len, part)] for part in parts)], axis=0))
        np.save(folder / f"{_SIZES}.npy", np.array([example.bag.shape for example in examples], np.float32))
        lines = (json.dumps({name: getattr(row, name) for name in Row.__slots__}) + "\n" for row, _ in entries)
        (folder / "rows.jsonl").write_text("".join(lines), encoding="utf-8")
        (folder / "skipped.json").write_text(json.dumps(skips), encoding="utf-8")
        for key, values in (
            ("labels", [row.label for row, _ in entries if self.manifest["kind"] == "commits"]),
            ("projects", [row.project for row, _ in entries]),
            ("skipped", [reason for _, _, reason in skips]),
        ):
            self.manifest[key] = dict(Counter(self.manifest[key]) + Counter(values))
        self.manifest["shards"].append(len(entries))
        self.manifest["items_done"] += items
        self._save()

    def skips(self) -> Iterator[list[str]]:
        for shard in range(len(self.manifest["shards"])):
            yield from json.loads((_shard_path(self.path, shard) / "skipped.json").read_bytes())

    def finish(self) -> Dataset:
        self.manifest["complete"] = True
        self._save()
        return Dataset(self.path)

    def _save(self) -> None:
        with write_atomically(self.path / MANIFEST) as output:
            output.write(json.dumps(self.manifest, indent=1).encode())


def read_manifest(path: Path) -> dict[str, Any]:
    if not (path / MANIFEST).is_file():
        raise GitvecError(f"{path} is not a data set: it has no {MANIFEST}; build one with 'gitvec dataset'")
    try:
        manifest: dict[str, Any] = json.loads((path / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise GitvecError(f"the data set {path} has format {manifest['format']}; upgrade gitvec to read it")
        Extraction(**manifest["extraction"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(path, error) from None
    return manifest


def _shard_path(path: Path, shard: int) -> Path:
    return path / f"shard-{shard:05}"


def _damaged(path: Path, error: Exception) -> GitvecError:
    return GitvecError(f"the data set {path} is damaged ({error}); delete it and build it again")
