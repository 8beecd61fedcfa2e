import pytest
from copies import ANCHOR, FIXED, FLAWED, GUARD, HALF_FIXED, UNRELATED, edited, reformatted, renamed, upstream
from histories import FIXTURES, Repo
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


def test_upstreams_history_dates_reworked_code(repo, tmp_path):
    older = FLAWED.replace(ANCHOR, "    log(target)\n" + ANCHOR).replace("info.compress_size", "len(info)")
    reworked = FIXED.replace(GUARD, "    ensure_inside(destination, target)\n").replace("info.file_size", "size(info)")
    repo.commit({"unzip/core.py": older})
    fix = upstream(repo)
    repo.commit({"unzip/core.py": reworked})
    targets = [write(tmp_path / str(number), {"z/core.py": text}) for number, text in enumerate((older, reworked))]
    assert [it.status for it in gitvec.missing(repo, commits=[fix], targets=targets, jobs=1)] == ["missing", "applied"]
    patch = repo.git("diff", f"{fix}^", fix, text=False)
    assert "applied" not in [it.status for it in gitvec.missing(None, patch=patch, targets=targets, jobs=1)]


def test_old_code_that_never_had_one_removed_line_is_not_cleared(repo, tmp_path):
    line = '    trace(template, "rendering", values)\n'
    repo.commit({"render.py": UNRELATED.replace("    if not values", line + "    if not values"), "core.py": FLAWED})
    fix = repo.commit({"render.py": UNRELATED, "core.py": FIXED.replace(GUARD, GUARD * 6)})
    assert check((repo, fix), tmp_path / "old", {"render.py": UNRELATED}).status == "unclear"


def test_another_version_number_is_neither_the_old_nor_the_new_one(repo, tmp_path):
    repo.commit({"setup.py": FLAWED + 'NEEDS = "zlib >= 5.1.1"\n' + UNRELATED})
    fix = repo.commit({"setup.py": FLAWED + 'NEEDS = "zlib >= 5.1.2"\n' + UNRELATED})
    texts = {
        number: FLAWED + f'NEEDS = "zlib >= {number}"\n' + UNRELATED for number in ("5.1.1", "5.1.2", "5.9.1", "5.0.2")
    }
    found = [check((repo, fix), tmp_path / number, {"setup.py": text}).status for number, text in texts.items()]
    assert found == ["missing", "applied", "unclear", "unclear"]


def test_a_commit_that_a_shallow_clone_hides_is_unclear(library, tmp_path):
    library[0].git("clone", "-q", "--depth=1", library[0].path.as_uri(), str(tmp_path / "shallow"))
    (record,) = gitvec.missing(tmp_path / "shallow", targets=[write(tmp_path / "copy", {"z.py": FLAWED})], jobs=1)
    assert (record.status, record.reason) == ("unclear", gitvec.Reason.SHALLOW)


def test_a_reverted_fix_is_missing(repo, tmp_path):
    fix = upstream(repo)
    repo.commit({"unzip/core.py": FLAWED})
    repo.git("tag", "v1.2")
    assert [it.status for it in gitvec.missing(repo, commits=[fix], tags=True, jobs=1)] == [
        "missing",
        "applied",
        "missing",
    ]


@pytest.mark.parametrize(
    ("text", "status"), [(FLAWED, "missing"), (FIXED, "applied"), (UNRELATED, "absent")], ids=str.__len__
)
def test_a_patch_needs_no_upstream(library, tmp_path, text, status):
    patch = library[0].git("format-patch", "-1", "--stdout", library[1], text=False)
    (record,) = gitvec.missing(None, patch=patch, targets=[write(tmp_path, {"z.py": text})], jobs=1)
    assert record.status == status


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_may_be_saved_in_any_way(library, tmp_path, encoding):
    (tmp_path / "z.py").write_bytes(FLAWED.replace("\n", "\r\n").encode(encoding))
    (record,) = gitvec.missing(library[0], commits=[library[1]], targets=[tmp_path / "z.py"], jobs=1)
    assert (record.status, record.evidence[0].start_line) == ("missing", 15)


def test_an_unread_file_of_the_fixs_name_clears_nothing(library, tmp_path):
    record = check(library, tmp_path, {"a/core.py": FIXED, "b/core.py": "\0" + FLAWED})
    assert (record.status, record.unread) == ("unclear", (gitvec.UnreadFile("b/core.py", gitvec.Reason.BINARY),))


def test_every_language_is_read(repo, tmp_path):
    before = {path.name: path.read_text() for path in FIXTURES.glob("sample.*")}
    repo.commit(before)
    after = {name: "return checked + ".join(text.rsplit("return ", 1)) for name, text in before.items()}
    fixes = [repo.commit({name: text}) for name, text in after.items() if text != before[name]]
    targets = [write(tmp_path / "before", before), write(tmp_path / "after", after)]
    records = gitvec.missing(repo, commits=fixes, targets=targets, jobs=1)
    assert len(fixes) > 9
    assert [record.status for record in records] == ["missing", "applied"] * len(fixes)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "say where to look"),
        ({"tags": True, "targets": ["."]}, "say where to look"),
        ({"targets": ["no/such/folder"]}, "does not exist"),
        ({"targets": "folder"}, "must be a list"),
        ({"index": "no/such/index"}, "holds no index"),
    ],
)
def test_bad_input_is_refused(library, options, cause):
    with pytest.raises(gitvec.GitvecError, match=cause):
        gitvec.missing(library[0], **options)
