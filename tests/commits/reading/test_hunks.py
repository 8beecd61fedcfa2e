"""A whole commit as hunks, and the words around its code."""

import random

import pytest
from histories import java
from hypothesis import given, settings
from hypothesis import strategies as st
from lexing import KINDS, texts

import gitvec
from gitvec import Reason
from gitvec.commits.reading.hunks import commit_hunks
from gitvec.commits.scores.assessing import study
from gitvec.git.changes import Commit, FileChange
from gitvec.model.hunks.surroundings import SIZE_FACTS
from gitvec.syntax.text.hunks import starts


def read(files):
    changes = [FileChange(path, before.encode(), after.encode()) for path, (before, after) in files.items()]
    return commit_hunks(Commit("id", files=changes), None)


FIX = {
    "src/test/StoreTest.java": ("class T {\n}\n", "class T {\n  void rejectsNegative() { }\n}\n"),
    "src/Store.java": (java("use(index);"), java("check(index); // Never negative\n        use(index);")),
    "page.twig": ("{{ name }}\n", "{{ name|escape }}\n"),
    "CHANGELOG.md": ("Old\n", "Reject negative indexes\n\nOld\n"),
}


def test_code_comes_before_tests_and_the_sizes_count_both():
    found = read(FIX)
    paths = [source.path for source in found.hunk_sources]
    assert (sorted(paths[:2]), paths[2:]) == (["page.twig", "src/Store.java"], ["src/test/StoreTest.java"])
    assert {name: size for name, size in zip(SIZE_FACTS, found.sizes, strict=True) if size} == {
        "files": 3,
        "test files": 1,
        "files without a grammar": 1,
        "other files": 1,
        "hunks": 2,
        "tokens added": 7,
        "tokens added in tests": 6,
        "changelog lines": 1,
    }


def test_the_words_around_the_code():
    assert {place: set(text.split("\n")) for place, text in read(FIX).texts.items()} == {
        "paths": set(FIX) - {"CHANGELOG.md"},
        "functions": {"read"},
        "comments": {"// Never negative"},
        "tests": {"rejectsNegative"},
        "changelog": {"Reject negative indexes"},
    }


def test_a_test_that_the_file_had_already_is_not_named():
    start = "def set_up():\n" + "".join(f"    step({number})\n" for number in range(100))
    found = read({"test_store.py": (start, f"{start}def set_up():\n    pass\ndef test_negative():\n    pass\n")})
    assert found.texts["tests"] == "test_negative"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.properties", "# {}\n# {}\nx=1\n"),
        ("a.rb", "=begin\n{}\n{}\n=end\nx = 1\n"),
        ("A.java", "// {} {}\nint x;\n"),
    ],
)
def test_words_that_change_places_in_a_comment_are_no_change(path, text):
    assert read({path: (text.format("one", "two"), text.format("two", "one"))}).skipped == Reason.NO_CODE_CHANGE


def test_much_data_is_left_unread_and_does_not_crowd_out_a_template(monkeypatch):
    monkeypatch.setattr("gitvec.runtime.limits.DATA_BYTES", 200_000)
    words = "".join(f"word{number}\n" for number in range(10_000))
    data = {f"words/{name}.csv": (words, f"{words}{name}\n") for name in "abcd"}
    found = read(data | {"zone.twig": FIX["page.twig"]})
    assert [source.path for source in found.sources] == ["words/a.csv", "words/b.csv", "zone.twig"]
    assert {file.path: file.reason for file in found.unread} == dict.fromkeys([*data][2:], Reason.FILE_COUNT)


def test_statements_that_change_places_are_recognised_without_parsing(monkeypatch):
    monkeypatch.setattr("gitvec.commits.reading.hunks.find_change", None)
    assert not read({"Store.java": (java("use(index); check(index);"), java("check(index); use(index);"))}).skipped


def test_repeated_edits_and_long_additions_leave_room_for_a_fix():
    files = {
        f"A{number}.java": (java(f"old(); f({number});"), java(f"renamed(); f({number});")) for number in range(99)
    }
    files["Long.java"] = ("", java("\n".join(f"step({number});" for number in range(9000))))
    files["Z.java"] = (java("use(index);"), java("check(index); use(index);"))
    paths = [source.path for source in read(files).hunk_sources]
    assert len(paths) == 24 and "Z.java" in paths[:4]


def test_the_files_past_the_limit_of_hunks_are_named():
    files = [FileChange(f"a{number}.c", b"old();", b"new%d();" % number) for number in range(12)]
    found = commit_hunks(Commit("", files=files), None, most=10)
    assert len(starts(found.tokens)) == len(found.hunk_sources) == 10
    assert [(file.path, file.reason) for file in found.unread] == [(f"a{n}.c", Reason.HUNK_COUNT) for n in (10, 11)]


@pytest.mark.parametrize(
    ("path", "before", "after", "is_change"),
    [
        ("A.java", java("f(a, b);"), java("f(a, /* Why */\n b);"), False),
        ("a.py", 'def f():\n    """Old."""\n    g("a")\n', "def f():\n    '''New.'''\n    g('a')\n", False),
        ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", True),
        ("a.yml", "a:\n  b: 1\nc: 2\n", "a:\n  b: 1\n  c: 2\n", True),
        ("a.sh", 'rm "$a"\n', "rm '$a'\n", True),
        ("a.go", "//go:build linux\npackage a\n", "//go:build windows\npackage a\n", True),
        ("A.java", java('f("a b");'), java('f("a  b");'), True),
        ("A.java", java("f(a < b);"), java("f(a <= b);"), True),
        ("A.java", java("f(); // a\n"), java("f(); // \\u000a g();\n"), True),
        ("a.go", "func f() { c <- a }\n", "func f() { c < -a }\n", True),
        ("a.go", "func f() {\n\treturn g()\n}\n", "func f() {\n\treturn\n\tg()\n}\n", True),
    ],
)
def test_only_comments_and_formatting_give_no_hunk(path, before, after, is_change):
    found = read({path: (before, after)})
    assert (found.skipped, len(found.tokens) > 0) == (None if is_change else Reason.NO_CODE_CHANGE, is_change)


@pytest.mark.parametrize("path", ["A.java", "a.go"])
def test_comments_and_indentation_are_recognised_without_parsing(path, monkeypatch):
    monkeypatch.setattr("gitvec.commits.reading.hunks.find_change", None)
    found = read({path: ('/* Old */\nf {\n  g("a") // Why\n}\n', '// New\n\nf {\n\tg("a")\n}\n')})
    assert found.skipped == Reason.NO_CODE_CHANGE


@settings(max_examples=200)
@given(
    st.sampled_from(KINDS), texts, texts, texts, st.sampled_from([b"", b" ", b"\n", b"\r", b"'", b"#"]), st.booleans()
)
def test_any_change_is_scored_with_lines_that_exist_or_is_skipped(hunk_model, kind, head, tail, old, new, is_small):
    before, after = head + (b"" if is_small else old) + tail, head + new + tail
    for versions in ((before, after), (after, before)):
        found = study(gitvec.load_model(hunk_model), Commit("id", files=[FileChange(f"a.{kind}", *versions)]), None)
        record = found.assessment.record
        assert record.skipped or (0 < record.code_score < 1 and found.spans)
        for span in found.spans:
            text = span.source.before if span.removed else span.source.after
            assert span.end_line <= text.count(b"\n") + text.count(b"\r")


@pytest.mark.parametrize("seed", range(30))
def test_the_guessed_function_is_the_nearest_one_further_left(seed):
    draw = random.Random(seed)
    lines = [(draw.choice([0, 2, 4, 6]), draw.choice([f"def f{row}():", "if a:", "] + b"])) for row in range(12)]
    before = "".join(" " * indent + code + "\n" for indent, code in lines)
    expected, least = b"", 6
    for indent, code in reversed(lines):
        if indent < least and code[0].isalpha():
            expected, least = expected or (code[4:-3].encode() if code.startswith("def") else b""), max(indent, 1)
    (place,) = read({"a.py": (before, f"{before}      added\n")}).places
    assert place.heading() == expected


@pytest.mark.parametrize("seed", range(60))
def test_a_changelogs_new_lines_are_those_that_it_had_nowhere(seed):
    draw = random.Random(seed)
    head, old, new, tail = ("".join(draw.choices("ab \n", k=draw.choice([0, 3, 20, 300]))) for _ in range(4))
    before, after = head + old + tail, head + new + tail
    found = read({"NEWS": (before, after), "a.c": ("a;", "b;")})
    assert found.changelog == [
        line.encode() for line in after.split("\n") if line.strip() and line not in before.split("\n")
    ]
