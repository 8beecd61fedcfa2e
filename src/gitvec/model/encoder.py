"""A sentence encoder in ONNX form: read from a folder, or downloaded once from its hub."""

import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from gitvec.errors import GitvecError
from gitvec.model.kernels import Floats

FOLDER_VARIABLE = "GITVEC_ENCODER"
TOKENIZER = "tokenizer.json"

_TOKENS = 256
_CHARACTERS = 20 * _TOKENS


class EncoderMissingError(GitvecError):
    """The encoder's files are neither on this machine nor to be downloaded."""


@dataclass(frozen=True)
class Encoder:
    """Says which encoder a model needs. Its files are found and loaded on first use."""

    graph: str
    """The path of its ONNX file, in its folder and on the hub."""
    checksum: int
    """The CRC-32 of the tokenizer and the graph. Another encoder's vectors would not fit the model."""
    repository: str | None = None
    revision: str | None = None
    folder: str | None = None
    """Where it was when the model was fitted, if it is not on the hub."""

    @classmethod
    def in_folder(cls, graph: Path) -> "Encoder":
        """Describe an ONNX file that has `tokenizer.json` beside it or one folder up."""
        graph = graph.absolute()
        folder = next((folder for folder in graph.parents[:2] if (folder / TOKENIZER).is_file()), None)
        if not folder or not graph.is_file():
            raise GitvecError(f"{graph} is no encoder; give an ONNX file with {TOKENIZER} beside it or a folder up")
        name = graph.relative_to(folder).as_posix()
        return cls(name, _checksum(*_contents(folder, name)), folder=str(folder))

    def encode(self, text: str) -> Floats:
        """Return the mean of the first tokens' vectors, at length 1.

        Texts are never batched: in a quantised graph, a text's vector would depend on the others in its batch.
        """
        with _running():
            tokenizer, session = _loaded(self, os.environ.get(FOLDER_VARIABLE))
            text = text[:_CHARACTERS].encode(errors="replace").decode().strip() or "."
            tokens = tokenizer.encode(text, encode_special_tokens=True)
            given = {
                "input_ids": tokens.ids,
                "attention_mask": tokens.attention_mask,
                "token_type_ids": tokens.type_ids,
            }
            inputs = {wanted.name: np.array([given[wanted.name]], np.int64) for wanted in session.get_inputs()}
            mean: Floats = session.run(None, inputs)[0][0].mean(axis=0)
        return mean / max(float(np.linalg.norm(mean)), 1e-12)


@contextmanager
def _running() -> Iterator[None]:
    try:
        yield
    except GitvecError:
        raise
    except Exception as error:  # The errors of the runtime and of the tokenizer have no base of their own.
        raise GitvecError(
            f"cannot run the sentence encoder ({error}); it must be an ONNX model that gives a vector for each token"
        ) from None


@lru_cache(maxsize=2)
def _loaded(encoder: Encoder, chosen: str | None) -> tuple[Any, Any]:
    folder = Path(chosen or encoder.folder or _downloaded(encoder))
    try:
        vocabulary, graph = _contents(folder, encoder.graph)
    except OSError as error:
        raise EncoderMissingError(
            f"cannot read the sentence encoder's {error.filename} ({error.strerror}); "
            f"set {FOLDER_VARIABLE} to a folder with its {TOKENIZER} and {encoder.graph}"
        ) from None
    if _checksum(vocabulary, graph) != encoder.checksum:
        remedy = f"set {FOLDER_VARIABLE} to a true copy" if chosen or encoder.folder else "delete that folder"
        raise GitvecError(f"the sentence encoder in {folder} is damaged, or is not this model's; {remedy}")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It counts only if it is set before the runtime starts.
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    onnxruntime.disable_telemetry_events()
    tokenizer = Tokenizer.from_str(vocabulary.decode())
    tokenizer.padding, tokenizer.truncation = None, Truncation(_TOKENS)
    options = onnxruntime.SessionOptions()
    # The workers use every core already, and a session with threads would not survive their fork.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return tokenizer.compile(), onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _downloaded(encoder: Encoder) -> Path:
    folder = user_cache_path("gitvec") / "encoders" / f"{encoder.checksum:08x}"
    if lacking := [name for name in (TOKENIZER, encoder.graph) if not (folder / name).exists()]:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        import huggingface_hub as hub  # It takes longer to import than the encoder does to load.

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It would report each of its attempts.
        repository, revision = encoder.repository or "", encoder.revision
        try:
            # This is asked once, so it fails at once without a network. A download would retry for 25 seconds.
            hub.get_hf_file_metadata(hub.hf_hub_url(repository, TOKENIZER, revision=revision), token=False)
            for name in lacking:
                hub.hf_hub_download(repository, name, revision=revision, local_dir=folder, token=False)
        except Exception as error:  # The hub's client raises its own errors, its HTTP library's and the system's.
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise EncoderMissingError(
                f"cannot download the sentence encoder {repository} to {folder} ({cause}); check the network, "
                f"or set {FOLDER_VARIABLE} to a folder with its {TOKENIZER} and {encoder.graph}"
            ) from None
    return folder


def _contents(folder: Path, graph: str) -> tuple[bytes, bytes]:
    return (folder / TOKENIZER).read_bytes(), (folder / graph).read_bytes()


def _checksum(vocabulary: bytes, graph: bytes) -> int:
    return zlib.crc32(graph, zlib.crc32(vocabulary))
