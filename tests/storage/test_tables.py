import pytest

from gitvec import GitvecError
from gitvec.storage.tables import read_commit_list, read_records


@pytest.mark.parametrize(
    "text",
    [
        "repo,commit\na/b,123\n",
        "\ufeffRepo;Commit\r\n;\r\na/b;123\r\n\r\n",
        "Fixes, as of May\n\n REPO \tcommit\na/b\t 123 \n",
        'sep=,\n"repo", "commit"\n"a/b", "123"',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    records = read_records(tmp_path / "table.csv", ["repo", "commit"])
    assert [record for _, record in records] == [{"repo": "a/b", "commit": "123"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name,id\na,b\n", "no header row with the columns repo, commit"),
        (b"repo,commit,Commit\n", "two columns named 'commit'"),
        ("repo,commit\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, content, message):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(GitvecError, match=message):
        read_records(tmp_path / "table.csv", ["repo", "commit"])


@pytest.mark.parametrize(
    "text", ["abc\ndef", "# ids\r\n abc Fix it\r\n\r\ndef\r\n", "Date;Commit\nMay;abc\nJune;def\n"]
)
def test_commit_lists(tmp_path, text):
    (tmp_path / "ids").write_bytes(text.encode())
    assert read_commit_list(tmp_path / "ids") == ["abc", "def"]
