import pytest
from histories import run

import gitvec
from gitvec.sources.listing import possible_names
from gitvec.sources.names import repo_name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no source"),
        ("repo,name\na,b\n", "column source"),
        ("source,name\n,a\n", "line 2"),
        ('source,name\na,"5 inch\nb,c\n', "line 2: a quote"),
        ("source,topics\na,b,c\n", "more cells"),
    ],
)
def test_bad_lists(tmp_path, text, cause):
    (tmp_path / "list").write_text(text)
    with pytest.raises(gitvec.GitvecError, match=cause):
        gitvec.read_list(tmp_path / "list")


def test_a_url_in_place_of_a_list_does_not_show_its_password(service, tmp_path):
    url = service.url.replace("//", "//me:hunter2@") + "/list.csv?token=hunter2"
    finished = run("index", "--list", url, "--index", tmp_path)
    assert (finished.returncode, "download it" in finished.stderr, "hunter2" in finished.stderr) == (2, True, False)


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/owner/tool",
        "https://me:secret@example.org/group/owner/tool.git/",
        "git@example.org:owner/tool.git",
        "ssh://git@example.org:22/owner/tool",
    ],
)
def test_an_index_and_a_data_set_give_a_url_the_same_name(url):
    assert repo_name(url) == possible_names([gitvec.Listed(url)])[0][0] == "owner/tool"


def test_a_folder_is_named_without_its_git_folder(tmp_path):
    (folder := tmp_path / "owner" / "tool" / ".git").mkdir(parents=True)
    assert (repo_name(folder), possible_names([gitvec.Listed(folder)])[0][:2]) == ("owner/tool", ["tool", "owner/tool"])
