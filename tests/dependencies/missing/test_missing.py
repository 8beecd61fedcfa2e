import pytest
from copies import ANCHOR, FIXED, FLAWED, HALF_FIXED, UNRELATED, edited, reformatted, renamed, upstream
from histories import Repo
from projects import write

import gitvec


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("upstream") / "unzip")
    return repo, upstream(repo)


def check(library, folder, files):
    (record,) = gitvec.missing(library[0], commits=[library[1]], targets=[write(folder, files)], jobs=1)
    return record


@pytest.mark.parametrize("change", [str, reformatted, renamed, edited, lambda text: renamed(edited(text))])
@pytest.mark.parametrize(("text", "status"), [(FLAWED, "missing"), (FIXED, "applied")], ids=["flawed", "fixed"])
def test_a_copy_is_decided_by_its_content(library, tmp_path, change, text, status):
    assert check(library, tmp_path, {"vendor/z/other.py": change(text), "app.py": UNRELATED}).status == status


def test_evidence_is_the_targets_file_function_and_lines(library, tmp_path):
    record = check(library, tmp_path, {"third_party/z.py": "\n" * 100 + FLAWED})
    places = {(it.path, it.function, it.start_line, it.end_line, it.status) for it in record.evidence}
    assert places == {
        ("third_party/z.py", "extract_member", 115, 115, "missing"),
        ("third_party/z.py", "total_size", 126, 126, "missing"),
    }
    assert sum(place.weight for place in record.evidence) == pytest.approx(1, abs=1e-3)


def test_unrelated_code_is_absent(library, tmp_path):
    record = check(library, tmp_path, {"unzip/core.py": UNRELATED})
    assert (record.status, record.evidence) == ("absent", ())


def test_one_copied_function_is_found(library, tmp_path):
    function = FLAWED[FLAWED.index("def extract_member") : FLAWED.index("def total_size")]
    assert check(library, tmp_path, {"util.py": UNRELATED + function + UNRELATED}).status == "missing"


def test_half_a_fix_is_not_applied(library, tmp_path):
    record = check(library, tmp_path, {"core.py": HALF_FIXED})
    assert record.status == "unclear"
    assert {(it.function, it.status) for it in record.evidence} == {
        ("extract_member", "applied"),
        ("total_size", "missing"),
    }


def test_a_fix_in_a_comment_or_other_code_in_its_place_does_not_count(library, tmp_path):
    commented = FIXED.replace("    if not os.path.real", "    # if not os.path.real").replace(
        '  raise ValueError("path', '  # raise ValueError("path'
    )
    other = FLAWED.replace("compress_size", "file_size").replace(ANCHOR, "    count(member, 1)\n" + ANCHOR)
    for name, text in (("commented", commented), ("other", other)):
        assert check(library, tmp_path / name, {"core.py": text}).status in ("missing", "unclear")


def test_one_flawed_copy_beside_a_fixed_one_is_missing(library, tmp_path):
    record = check(library, tmp_path, {"a/core.py": FIXED, "b/core.py": edited(FLAWED)})
    assert (record.status, record.evidence[0].path) == ("missing", "b/core.py")


def test_tags_give_ranges_and_recognise_backports(repo):
    repo.commit({"old.py": UNRELATED})
    repo.git("tag", "v0.1")
    repo.commit({"old.py": FLAWED})
    repo.git("tag", "v0.9")
    repo.commit({"old.py": None})
    fix = upstream(repo)
    repo.commit({"unzip/core.py": "from fast_unzip import *\n"})
    repo.git("tag", "v1.10")
    repo.git("checkout", "-q", "v1.0")
    repo.commit({"unzip/core.py": edited(FIXED)}, "Tidy up")
    repo.git("tag", "v1.0.1")
    records = gitvec.missing(repo, commits=[fix], tags=True, jobs=1)
    assert [(it.target, it.status, str(it.range)) for it in records] == [
        ("v0.1", "absent", "v0.1"),
        *((tag, "missing", "v0.9 to v1.0") for tag in ("v0.9", "v1.0")),
        *((tag, "applied", "v1.0.1 to v1.10") for tag in ("v1.0.1", "v1.1", "v1.10")),
    ]
