"""A change to whole lines of comments needs no parser, and nothing else may pass for one."""

import pytest

from gitvec import Reason
from gitvec.commits.reading.hunks import commit_hunks
from gitvec.git.changes import Commit, FileChange


def skipped(path, text, old="one", new="two"):
    before, after = (text.replace("HERE", part).encode() for part in (old, new))
    return commit_hunks(Commit("id", files=[FileChange(path, before, after)]), None).skipped


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.c", "/*\n * HERE\n */\n#define A(b) \\\n  (b)\nint f(void) { return '\"'; }\n"),
        ("a.py", 'def f(a):\n    """HERE\n\n    more"""\n    # HERE\n    return [\n        # HERE\n        a]\n'),
        ("a.js", "/** HERE */\nconst a = `b ${c}\n`;\n// HERE\n"),
        ("a.php", "<?php\n/** HERE */\n$a = <<<TEXT\nb\nTEXT;\n# HERE\n"),
        ("a.rs", "/// HERE\nfn f<'a>(b: &'a str) {}\n"),
    ],
)
@pytest.mark.parametrize("new", ["two", "one  more"])
def test_lines_of_comments_are_recognised_without_parsing(path, text, new, monkeypatch):
    monkeypatch.setattr("gitvec.commits.reading.hunks.find_change", None)
    assert skipped(path, text, new=new) == Reason.NO_CODE_CHANGE


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.cpp", 'auto a = R"(\n// HERE\n)";\n'),
        ("a.cs", 'class A { string b = @"\n// HERE\n"; }\n'),
        ("a.py", 'a = compile(\n    r"""\n    HERE\n    """)\n'),
        ("a.py", 'a = {"b":\n    """\n    HERE\n    """}\n'),
        ("a.py", 'a = f"{b["#HERE"]}"\n'),
        ("a.js", "a = `${b.map(c => `\n// HERE\n`)}`;\n"),
        ("a.jsx", "a = <p>\n// HERE\n</p>;\n"),
        ("a.js", "function f() { return /[/*]/ }\nHERE();\n/* a */\n"),
        ("a.php", "<?php\n$a = <<<text\n# HERE\ntext;\n"),
        ("a.php", "<?php\n/** @IsGranted(HERE) */\nfunction f() {}\n"),
        ("a.rb", "a = <<-text\n# HERE\ntext\n"),
        ("a.rb", "a = %q(\n# HERE\n)\n"),
        ("a.rb", 'a = "b\n# HERE\n"\n'),
        ("a.rb", "a = %r{#HERE}\n"),
        ("a.rb", 'run "\n  SELECT #{a}\n  #{HERE}\n"\n'),
        ("a.py", "a = 1\n# b\rHERE()\n"),
        ("a.py", 'a = (b +\n# c\n"""HERE"""\n)\n'),
        ("a.py", '"""\nHERE\n""".format(a).run()\n'),
        ("a.js", "f = s => /[`]/.test(s);\na = `\n// ${HERE}\n`;\n"),
        ("a.jsx", "a = <p>\n// HERE\n http://b</p>;\n"),
        ("a.kt", 'val a = """C:\\"""\nval b = """\n// ${HERE}\n"""\n'),
        ("a.php", "<?php\n$a = `b\n// HERE\n`;\n"),
        ("a.rs", 'fn f() { g(r#"a"\n// HERE\n"#); }\n'),
    ],
)
def test_text_that_only_looks_like_a_comment_counts(path, text):
    assert not skipped(path, text)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.c", "#define A 1 \\\nHERE+ 2\nint b;\n"),
        ("a.py", 'a = """\nHEREb"""\n'),
        ("a.php", '<?php $a = "\nHEREb";\n'),
    ],
)
def test_a_blank_line_counts_in_a_string_or_after_a_backslash(path, text):
    assert not skipped(path, text, "", "\n")


def test_code_that_leaves_a_nested_comment_counts():
    assert not skipped("a.rs", "fn f() {\nHERE/* */\ncheck();\n// */\n}\n", "/* ", "")
