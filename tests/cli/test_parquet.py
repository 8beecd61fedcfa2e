import io
from unittest.mock import patch

import numpy as np
import pyarrow.parquet
from hypothesis import given
from hypothesis import strategies as st

from gitvec.model.embeddings import Embeddings
from gitvec.report.parquet import writer

ROWS = st.tuples(st.none() | st.text(), st.none() | st.integers(-(2**63), 2**63 - 1), st.none() | st.booleans())


def read_back(fields, vectors):
    output = io.BytesIO()
    writer.write_parquet(Embeddings(fields, vectors, {}), output)
    table = pyarrow.parquet.read_table(output)
    table.validate(full=True)
    return table


@given(st.lists(ROWS, max_size=40), st.sampled_from([1, 3, 192]), st.sampled_from([1, 9, 100]))
def test_pyarrow_reads_what_was_written(rows, width, group_rows):
    fields = {name: [row[column] for row in rows] for column, name in enumerate(["name", "line", "test"])}
    vectors = np.random.default_rng(0).normal(size=(len(rows), width)).astype(np.float32)
    with patch.object(writer, "_GROUP_ROWS", group_rows):
        table = read_back(fields, vectors)
    assert table.to_pydict() == fields | {"vector": vectors.tolist()}
    assert table.schema.field("vector").type == pyarrow.list_(pyarrow.float32(), width)


def test_each_column_has_its_type():
    table = read_back({"name": ["a\udc80"], "date": [None], "line": [1], "test": [True]}, np.ones((1, 2), np.float32))
    assert [*map(str, table.schema.types[:4])] == ["string", "string", "int64", "bool"]
    assert table["name"].to_pylist() == ["a?"]
