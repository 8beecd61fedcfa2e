"""Write embeddings as Parquet, NumPy or JSON Lines."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gitvec.errors import GitvecError
from gitvec.model.embeddings import Embeddings
from gitvec.report.parquet.writer import write_parquet


def vector_writer(path: Path) -> Callable[[Embeddings, BinaryIO], None]:
    writers = {".parquet": write_parquet, ".npz": _npz, ".jsonl": _json_lines}
    if path.suffix.lower() not in writers:
        raise GitvecError(f"cannot tell the format of {path}; end its name in {', '.join(writers)}")
    return writers[path.suffix.lower()]


def _npz(embeddings: Embeddings, output: BinaryIO) -> None:
    # A None would make an array of objects, which loads only through pickle.
    arrays = {
        name: np.array(["" if value is None else value for value in values])
        for name, values in embeddings.fields.items()
    }
    np.savez(output, allow_pickle=False, vector=embeddings.vectors, **arrays)


def _json_lines(embeddings: Embeddings, output: BinaryIO) -> None:
    # Nine digits are exact for float32, and one format call is twice as fast as the JSON encoder.
    numbers = ",".join(["%.9g"] * embeddings.vectors.shape[1])
    for vector, *values in zip(embeddings.vectors, *embeddings.fields.values(), strict=True):
        fields = json.dumps(dict(zip(embeddings.fields, values, strict=True)))
        output.write(f'{fields[:-1]}, "vector": [{numbers % tuple(vector.tolist())}]}}\n'.encode())
