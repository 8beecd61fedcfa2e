import time
from collections import Counter
from itertools import count

import numpy as np
import pytest
from histories import diff, java, same_bag
from hypothesis import given
from hypothesis import strategies as st

from gitvec import Reason
from gitvec.commits.reading.difference import difference
from gitvec.commits.reading.edit import unmatched
from gitvec.git.changes import Commit, FileChange
from gitvec.runtime import limits
from gitvec.syntax.bag import CHANGED, FLAGS, REMOVED, context_keys
from gitvec.syntax.files import language_of
from gitvec.syntax.forest import flatten
from gitvec.syntax.grammar import load_grammar
from gitvec.syntax.miner import Extraction, mine
from gitvec.syntax.parser import VersionParser, parse
from gitvec.syntax.units import all_units

PYTHON = load_grammar(language_of("a.py"))
statements = st.sampled_from(
    [
        "a = 1",
        "check(a, b)",
        "# a comment",
        "import os",
        "if a < b:\n    use(a)",
        "def f(x):\n    return x + 1",
        "def f(x):\n    return g(x)",
        "class C:\n    size = 2\n    def m(self):\n        pass",
        "class C:\n    size = 3\n    def m(self):\n        pass",
    ]
)
programs = st.lists(statements, max_size=12).map(lambda parts: "".join(f"{part}\n" for part in parts).encode())


def all_keys(text):
    units = all_units(PYTHON, parse(PYTHON, text).root_node, text)
    forest = flatten(PYTHON, units, [text] * len(units))
    return Counter(context_keys(mine(forest, forest.leaves(), Extraction()), forest.tokens).tolist())


@given(programs, programs)
def test_equals_the_symmetric_difference_of_the_whole_files(before, after):
    old, new = all_keys(before), all_keys(after)
    found = diff(before, after, "a.py", max_contexts=10_000)
    if old != new:
        assert found.bag.shape[:2].tolist() == [(new - old).total(), (old - new).total()]
        assert len(found.bag.contexts) == len(new - old) + len(old - new)


@given(st.lists(programs, min_size=2, max_size=5))
def test_reusing_a_tree_gives_the_tree_of_a_fresh_parse(versions):
    parser = VersionParser()
    for text in versions:
        reused, fresh = parser.parse(PYTHON, "a.py", text).root_node, parse(PYTHON, text).root_node
        assert str(reused) == str(fresh)
        assert [child.byte_range for child in reused.children] == [child.byte_range for child in fresh.children]


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.booleans()), max_size=40))
def test_unmatched_is_the_difference_of_multisets(items):
    keys = np.array([key << 40 for key, _, _ in items], np.uint64)
    flags = np.array([REMOVED * removed + CHANGED * edited for _, removed, edited in items], np.uint8)
    old, new = (Counter(key for key, removed, _ in items if removed == side) for side in (True, False))
    marked = [item[:2] for item, surplus in zip(items, unmatched(keys, flags), strict=True) if surplus]
    assert Counter(key for key, removed in marked if removed) == old - new
    assert Counter(key for key, removed in marked if not removed) == new - old


def test_a_fix_and_its_revert_differ_by_side():
    before, after = java("use(index);"), java("check(index); use(index);")
    fix, revert = diff(before, after).bag, diff(after, before).bag
    assert fix.shape[0] == revert.shape[1] > fix.shape[1] == revert.shape[0]
    assert (fix.terminals[fix.terminals[:, FLAGS] & CHANGED > 0, FLAGS] == CHANGED).all()


@pytest.mark.parametrize(
    "member",
    ["Store() { a = 1; }", "int size = 1;", "static { load(1); }", "{ a = 1; }", "void added() { b(1); }"],
)
def test_constructors_fields_initialisers_and_whole_functions_count(member):
    plain, with_member = "class Store { }", f"class Store {{ {member} }}"
    assert diff(plain, with_member).bag and diff(with_member, plain).bag
    assert diff(with_member, with_member.replace("1", "2")).bag


def test_the_cap_depends_only_on_the_content():
    body = "\n".join(f"call{number}(index, {number});" for number in range(300))
    plain = diff(java(""), java(body)).bag
    moved = diff("// first\n" + java(""), "\n\n" + java(body.replace(";", "; // why")), "other/Store.java").bag
    assert len(plain.contexts) == 500
    assert same_bag(plain, moved)


def test_a_comment_elsewhere_does_not_alter_the_bag():
    text = "class A {\n int f() { return 1; }\n int g() { return 2; }\n}\n"
    changed = text.replace("1", "3")
    assert same_bag(diff(text, changed).bag, diff(text, changed.replace("return 2;", "/* CVE */ return 2;")).bag)


def test_a_change_beyond_the_reach_of_paths_still_counts():
    before = "def f():\n    for a in b:\n        c.d.e.f.g.h.i.j.k.l\n        m.n.o.p.q.r.s.t.u.v\n"
    assert diff(before, before.replace("        m.n", "    m.n"), "a.py", max_length=2).bag


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("README.md", b"text", Reason.NO_CODE_FILES),
        ("LICENSE", b"text", Reason.NO_CODE_FILES),
        ("lib/auth.jar", b"PK\0", Reason.BINARY),
        ("A.cs", "class A {}".encode("utf-16"), Reason.BINARY),
        ("a.c", b"int a;\n" * (limits.FILE_BYTES // 7 + 1), Reason.FILE_SIZE),
        ("a.c", b"int a = " + b"(" * 30_000 + b"1" + b")" * 30_000 + b";", Reason.NESTING),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_skips_name_their_reason(path, content, reason):
    assert diff(b"", content, path).skipped == reason


def test_code_nested_thousands_deep_is_read():
    text = "int f(int a) {\n" + "if (a) g(1); else " * 3000 + "g(2);\n}\n"
    assert diff(text, text.replace("g(2)", "g(3)"), "a.c").bag


def test_a_slow_parse_costs_one_file(monkeypatch):
    monkeypatch.setattr(limits, "PARSE_SECONDS", -1)
    assert diff("", java("a();" * 500)).skipped == Reason.PARSE_TIME
    monkeypatch.undo()
    assert diff("", java("b();")).bag


def test_too_many_files(monkeypatch):
    monkeypatch.setattr(limits, "FILES_PER_COMMIT", 2)
    changes = [FileChange(f"{name}.py", b"", b"a = 1\n") for name in "abc"]
    assert difference(Commit("id", files=changes), None, Extraction()).skipped == Reason.FILE_COUNT


def test_an_unread_file_is_never_hidden_by_the_others():
    script = FileChange("run.sh", b"a", b"b")
    comment, code = FileChange("a.py", b"# a\n", b"# b\n"), FileChange("a.py", b"a = 1\n", b"a = 2\n")
    found = difference(Commit("id", files=[comment, script]), None, Extraction())
    assert found.bag and not found.unread and [source.path for source in found.sources] == ["run.sh"]
    found = difference(Commit("id", files=[code, script]), None, Extraction())
    assert same_bag(found.bag, diff(code.before, code.after, "a.py").bag)
    assert [(file.path, file.reason) for file in found.unread] == [("run.sh", Reason.LEFT_OUT)]
    assert [source.path for source in found.sources] == ["a.py", "run.sh"]


def test_a_table_with_too_many_paths_is_read_as_words():
    assert diff("", "a = [[" + "1, " * 3000 + "], [" + "2, " * 3000 + "]]", "a.py").bag


def test_waiting_does_not_count_towards_the_parse_limit(monkeypatch):
    clock = count(step=60)
    monkeypatch.setattr("time.monotonic", lambda: next(clock))
    assert diff("", java("c();" * 500)).bag


@pytest.mark.parametrize("piece", ["/* a\n", "/* a\n}\n", 'R"x(a\n'])
def test_unclosed_comments_and_strings_are_quick(piece):
    text = "int a = 1;\n" + piece * 20_000
    diff("int a;", "int b;", "a.c")
    start = time.process_time()
    assert diff(text, text.replace("1", "2"), "a.c").bag
    assert time.process_time() - start < 5
