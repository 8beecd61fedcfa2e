"""A tiny sentence encoder, in which the words of one topic lie together."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save
from projects import TOPICS
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

WIDTH = 160
SYNONYMS = {"music": "zorble"}
"""Words that no project has and that only this encoder knows."""


def write_encoder(folder, seed=0):
    """Return the path of its ONNX file."""
    generator = np.random.default_rng(seed)
    vectors = {"[UNK]": 0.05 * generator.normal(size=WIDTH)}
    for topic, words in TOPICS.items():
        centre = generator.normal(size=WIDTH)
        vectors |= {
            word: centre + generator.normal(size=WIDTH) for word in f"{words} {SYNONYMS.get(topic, '')}".split()
        }
    tokenizer = Tokenizer(models.WordLevel({word: row for row, word in enumerate(vectors)}, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "encoder",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["texts", "tokens", WIDTH])],
        [numpy_helper.from_array(np.array([*vectors.values()], np.float32), "table")],
    )
    (folder / "onnx").mkdir(parents=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), folder / "onnx/model.onnx"
    )
    return folder / "onnx/model.onnx"
