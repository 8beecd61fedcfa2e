import io
import re

import pytest
from histories import FIXTURES, diff

import gitvec
from gitvec import Reason
from gitvec.commits.reading.difference import difference
from gitvec.git.changes import Commit, FileChange
from gitvec.syntax import files
from gitvec.syntax.bag import FLAGS, TEST
from gitvec.syntax.grammar import load_grammar
from gitvec.syntax.languages import LANGUAGES
from gitvec.syntax.miner import Extraction

SAMPLES = sorted(FIXTURES.glob("sample.*"))
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.suffix)


def line_of(text, needle):
    return text[: text.index(needle)].count("\n") + 1


def test_every_language_has_a_fixture():
    assert {files.language_of(sample.name) for sample in SAMPLES} == set(LANGUAGES)
    assert len({language.name for language in LANGUAGES}) == 12


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.grammar)
def test_the_table_names_only_kinds_that_the_grammar_has(language):
    parser = load_grammar(language).parser
    named = [*language.functions.split(), *language.scopes.split(), *language.kinds]
    assert [kind for kind in named if not parser.id_for_node_kind(kind, True)] == []


@each_sample
def test_the_same_idea_has_the_same_path_in_every_language(sample):
    output = io.BytesIO()
    gitvec.write_contexts(sample, output, hash_paths=False, jobs=1)
    (line,) = output.getvalue().decode().splitlines()
    assert line.startswith("read|item ")
    assert not re.search("readitem,|,readitem", line)
    assert "index,(name0)^(comparison:lt)^(condition)_(block)_(assignment)_(name0),total" in line
    assert re.search(r"index,\(name\d\)\^\(call1\)_\(string\d\),key", line)


@each_sample
def test_changes_are_traced_to_their_function_and_line(sample, repo):
    text = sample.read_text()
    repo.commit({sample.name: text})
    repo.commit({sample.name: (text := text.replace("index <", "index <="))})
    repo.commit({sample.name: text.replace("TLSv1", "TLSv1.2")})
    constant, operator, _ = sorted(gitvec.scan(repo, jobs=1), key=lambda record: record.date, reverse=True)
    assert {(item.function.lower().replace("_", ""), item.start_line) for item in operator.evidence} == {
        ("readitem", line_of(text, "index <"))
    }
    assert {item.start_line for item in constant.evidence} == {line_of(text, "TLSv1")}


@each_sample
def test_comments_and_formatting_are_no_change(sample):
    text = sample.read_text()
    for changed in (
        text.replace("NOTE", "Stop an attacker here"),
        text.replace("index <", "index   <").replace('"key"', ' "key"').replace("\n\n", "\n\n\n"),
        "\ufeff" + text.replace("\n", "\r\n"),
        text.rstrip("\n"),
    ):
        assert diff(text, changed, sample.name).skipped == Reason.NO_CODE_CHANGE


@each_sample
def test_no_word_of_code_can_change_unnoticed(sample):
    text = sample.read_text()
    for word in re.finditer(r"\w+", text):
        if word[0] not in ("NOTE", "php"):
            assert diff(text, f"{text[: word.end()]}x{text[word.end() :]}", sample.name).bag, word


@each_sample
def test_a_file_with_syntax_errors_gives_what_did_parse(sample):
    broken = sample.read_text().replace("return", "return ) ( ]", 1)
    assert diff(broken, broken.replace('"key"', '"other"'), sample.name).bag


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.c", "#define MAX(a) ((a) > 1)\n", "#define MAX(a) ((a) >= 1)\n"),
        ("a.c", "#if A\nint a = 1;\n#else\nint a = 2;\n#endif\n", "#if A\nint a = 1;\n#else\nint a = 3;\n#endif\n"),
        ("a.py", "run('rm %s' % name)\n", "run('rm \"%s\"' % name)\n"),
        ("a.py", "check = lambda x: x[1:]\n", "check = lambda x: x[:1]\n"),
        ("a.py", "check()\nuse()\n", "use()\ncheck()\n"),
        ("a.php", "<?php if ($a == $b) go();", "<?php if ($a === $b) go();"),
        ("a.rb", 'run "#{name}"\n', "run '#{name}'\n"),
        ("a.js", "p.then(() => allow(), () => deny());\n", "p.then(() => deny(), () => allow());\n"),
        ("a.rs", "#[guard]\nfn a() {}\nfn b() {}\n", "fn a() {}\n#[guard]\nfn b() {}\n"),
        ("a.go", "package a\nfunc f() { go func() { a(1) }() }\n", "package a\nfunc f() { go func() { a(2) }() }\n"),
        ("a.rb", "a =~ /^b$/i\n", "a =~ /^b$/m\n"),
        ("a.cpp", "int *a = new int[3];\n", "int *a = new int[3]();\n"),
        ("a.py", "x = a,\n", "x = a\n"),
        ("a.rs", "fn f() { vec![0, n]; }\n", "fn f() { vec![0; n]; }\n"),
        ("a.js", "const [a] = b;\n", "const [, a] = b;\n"),
        ("a.c", "void f() { for (;a();) b(); }\n", "void f() { for (;;a()) b(); }\n"),
        ("a.php", "<?php $x ?>", "<?= $x ?>"),
        ("a.php", '<?php f("a\\n");', "<?php f('a\\n');"),
        ("a.c", '#define A (c == \'"\' ? "http://a" : 0)\n', '#define A (c == \'"\' ? "http://a" : 1)\n'),
        ("A.java", "class A { public void f() {} }", "class A { private void f() {} }"),
    ],
)
def test_subtle_changes_count(path, before, after):
    assert diff(before, after, path).bag


@pytest.mark.parametrize(
    ("path", "text", "comment"),
    [("a.c", "#define A(x) \\\n  f(x); @ \\\n  g(x)\n", "/* why */"), ("a.jsx", "a = <b>@<i /></b>;\n", "{/* why */}")],
)
def test_comments_in_odd_places_are_no_change(path, text, comment):
    assert diff(text.replace("@", ""), text.replace("@", comment), path).skipped == Reason.NO_CODE_CHANGE


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        ("a.c", "void f() {\n@}\n", "n = sizeof(*p);", "n = sizeof(**p);"),
        ("a.c", "void f() {\nfor_each(p) {\n@}\n}\n", "a.b = i++;", "a->b = i++;"),
        ("a.py", "def f():\n@", " x = y[1:]", " x = y[:1]"),
        ("a.py", "def f():\n run('''\n@''')\n", " select a", " select b"),
    ],
)
def test_evidence_finds_the_one_line_in_a_long_function(repo, path, frame, old, new):
    steps = "".join(f" step({number});\n" for number in range(10))
    for line in (old, new):
        repo.commit({path: (text := frame.replace("@", f"{steps}{line}\n{steps}"))})
    (record,) = gitvec.scan(repo, max_count=1)
    line = line_of(text, new)
    assert {(item.function, item.start_line, item.end_line) for item in record.evidence} == {("f", line, line)}


def test_quote_style_is_formatting():
    assert diff("a = 'b'\n", 'a = "b"\n', "a.py").skipped == Reason.NO_CODE_CHANGE


def test_a_brace_inside_a_c_comment_ends_no_section():
    text = "/*\nint old(void)\n{\n}\nstill a comment(1);\n*/\nint a;\n"
    assert diff(text, text.replace("(1)", "(2)"), "a.c").skipped == Reason.NO_CODE_CHANGE


@pytest.mark.parametrize(
    "path", ["src/test/A.java", "ATest.java", "a_test.go", "test_a.py", "a.spec.ts", "A.Tests/B.cs"]
)
def test_tests_are_marked(path):
    assert files.is_test(path)


@pytest.mark.parametrize("path", ["src/Latest.java", "contest/a.py", "attest.go", "src/Testament.java"])
def test_other_code_is_not(path):
    assert not files.is_test(path)


@pytest.mark.parametrize("path", ["com/shop/vendor/Vendor.java", "app/assets/javascripts/lib/url.js"])
def test_own_code_is_not_taken_for_vendored(path):
    assert not files.is_excluded(path, None)


def test_rust_test_modules_are_marked():
    text = "mod tests {\n    fn a() { b(1); }\n}\n"
    assert (diff(text, text.replace("1", "2"), "lib.rs").bag.terminals[:, FLAGS] & TEST).all()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("vendor/a/b.go", "package a\nvar b = 1\n"),
        ("static/js/lib/a.js", "var a = 1;\n"),
        ("a.min.js", "var a = 1;\n"),
        ("a.js", "a=b(c,d);" * 1000),
        ("R.java", "/* AUTO-GENERATED FILE.  DO NOT MODIFY.\n */\nclass R { int a = 1; }\n"),
        ("B.java", "/** Automatically generated file. DO NOT MODIFY */\nclass B { int a = 1; }\n"),
        ("a.go", "// Code generated by a tool. DO NOT EDIT.\npackage a\nvar b = 1\n"),
    ],
)
def test_vendored_generated_and_minified_code_is_read_only_on_its_own(path, text):
    assert diff("", text, path).bag
    changes = [FileChange(path, b"", text.encode()), FileChange("own.yml", b"", b"a: 1\n")]
    found = difference(Commit("id", files=changes), None, Extraction())
    assert [(file.path, file.reason) for file in found.unread] == [(path, Reason.EXCLUDED)]
