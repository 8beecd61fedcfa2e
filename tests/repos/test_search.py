import csv
import io

import numpy as np
import pytest
from histories import run, run_json
from projects import TOPICS, project, write

import gitvec


def test_a_query_by_name_path_new_source_or_words(collection, tmp_path):
    index = collection / "index"
    by_name = run_json("similar", "MUSIC0", "--index", index)
    assert by_name == run_json("similar", collection / "music0", "--index", index)
    assert len(by_name) == 11
    assert {"name", "similarity", "metadata", "structure", "source", "description", "terms"} <= by_name[0].keys()
    assert gitvec.compare("music0", by_name[0]["name"], index=index).similarity == pytest.approx(
        by_name[0]["similarity"]
    )
    new = gitvec.similar(write(tmp_path / "new", project("crypto", 9)), index, top=2, language="python")
    assert {match.name for match in new} == {"crypto1", "crypto3"}
    assert set(new[0].terms) & set(TOPICS["crypto"].split())
    assert gitvec.similar(None, index, text="listening to jazz")[0].name.startswith("music")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["musik0"], "did you mean 'music0'"),
        (["music0", "--weights", "1,1"], "three weights"),
        (["music0", "--weights", "0,0,0"], "three weights"),
        (["music0", "--weights", "1,nan,1"], "three weights"),
        (["music0", "--weights", "a"], "three numbers"),
        (["music0", "--language", "Cobol"], "it has: Java, Python"),
        (["--text", "qxzjvk"], "none of these words"),
        ([], "either a repository or"),
    ],
)
def test_bad_queries(collection, arguments, cause):
    finished = run("similar", *arguments, "--index", collection / "index")
    assert (finished.returncode, cause in finished.stderr) == (2, True), finished.stderr


def test_a_description_stays_text(tmp_path, collection):
    listed = gitvec.Listed(collection / "music1", "=name[b]", description="=cmd() \x1b[2J[red]</script> songs")
    gitvec.index([collection / "music0", listed], tmp_path)
    table, sheet, page = (
        run("similar", "music0", "--index", tmp_path, "--format", name).stdout for name in ("table", "csv", "html")
    )
    assert "\\x1b[2J[red]" in table
    (row,) = csv.DictReader(io.StringIO(sheet))
    assert row["name"][0] == row["description"][0] == "'"
    assert page.count("</script>") == page.count("<script") == 3  # the import map, the data and the module


def test_embed_repos_writes_sources_and_indexes_alike(collection, tmp_path):
    assert run("embed", "repos", collection / "crypto0", "-o", tmp_path / "one.npz").returncode == 0
    assert run("embed", "repos", "--index", collection / "index", "-o", tmp_path / "all.npz").returncode == 0
    one, every = np.load(tmp_path / "one.npz"), np.load(tmp_path / "all.npz")
    assert (one["name"][0], every["vector"].shape) == ("crypto0", (12, 384))
    assert (one["vector"][0] == every["vector"][0]).all()
