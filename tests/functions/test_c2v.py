import pytest
from projects import project, write

import gitvec
from gitvec.functions.c2v_reader import read_contexts


def written(folder, path, **options):
    with open(path, "wb") as output:
        counts = gitvec.write_contexts(folder, output, **options)
    return counts, list(read_contexts(path, 0, path.stat().st_size, 10_000))


def test_what_is_written_reads_back_the_same_with_hashed_and_with_spelled_paths(tmp_path):
    folder = write(tmp_path / "code", project("music", 0))
    counts, hashed = written(folder, tmp_path / "hashed.c2v")
    _, spelled = written(folder, tmp_path / "spelled.c2v", hash_paths=False)
    assert [label.partition("|")[0] for _, label, _ in hashed] == ["load"] * 5
    assert sum(len(bag.contexts) for _, _, bag in hashed) == counts.contexts
    assert [bag.contexts.tolist() for _, _, bag in hashed] == [bag.contexts.tolist() for _, _, bag in spelled]


def test_each_line_belongs_to_one_part_wherever_the_file_is_divided(tmp_path):
    size = (path := tmp_path / "a.c2v").write_text("first a,1,b\n\nsecond a,-2,b c,3,d  \nthird e,4,f")
    for cut in range(size + 1):
        lines = [*read_contexts(path, 0, cut, 10), *read_contexts(path, cut, size, 10)]
        assert [label for _, label, _ in lines] == ["first", "second", "third"]


def test_a_bad_line_is_named(tmp_path):
    (path := tmp_path / "a.c2v").write_text("first a,1,b\nsecond a,b\n")
    with pytest.raises(gitvec.GitvecError, match="line at byte 12"):
        list(read_contexts(path, 0, 100, 10))
