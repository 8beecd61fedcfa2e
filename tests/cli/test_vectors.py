import io
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

from gitvec.model.embeddings import Embeddings
from gitvec.report.vectors import vector_writer


@pytest.mark.parametrize("count", [0, 2])
def test_pyarrow_reads_every_kind_of_parquet_column(count):
    fields = {"name": ["é", ""], "date": [None, "2024"], "line": [1, 2**40], "test": [True, False]}
    fields = {name: values[:count] for name, values in fields.items()}
    vectors, output = np.arange(3 * count, dtype=np.float32).reshape(count, 3), io.BytesIO()
    vector_writer(Path("a.parquet"))(Embeddings(fields, vectors, {}), output)
    table = pyarrow.parquet.read_table(output)
    assert table.to_pydict() == fields | {"vector": vectors.tolist()}
    assert table.schema.field("vector").type == pyarrow.list_(pyarrow.float32(), 3)
