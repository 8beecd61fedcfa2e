"""Every change is read, and only documentation, media, comments and formatting count as none."""

import pytest
from histories import diff, java, same_bag
from hypothesis import given
from hypothesis import strategies as st

import gitvec
from gitvec import Reason
from gitvec.commits.reading.difference import difference
from gitvec.git.changes import Commit, FileChange
from gitvec.syntax import files
from gitvec.syntax.miner import Extraction

SWALLOWING_KOTLIN = (
    'class A {\n    @Value($$"${a:b}")\n    val d = ""\n    fun f(n: Int): Int {\n        return @@\n    }\n}\n'
)
QT = '<?xml version="1.0"?>\n<TS><message><source>Open</source>\n<translation>@@</translation></message></TS>\n'


def edited(path, frame, old, new):
    return diff(frame.replace("@@", old), frame.replace("@@", new), path)


def commit_of(*changes):
    return difference(Commit("id", files=changes), None, Extraction())


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        ("page.html", "<p>{{ name@@ }}</p>\n", "|safe", ""),
        ("Auth.scala", "val ok = a @@ b\n", "<", "<="),
        ("auth.unheard-of", "@@", "", "a"),
        ("pom.xml", "<version>@@</version>\n", "2.14.0", "2.17.1"),
        ("requirements.txt", "django==@@\n", "4.1", "4.2"),
        ("templates/mail.txt", "Dear @@\n", "$name", "$safe_name"),
        ("reset.txt", "Go to {{ @@ }}\n", "host", "site"),
        ("logo.svg", "<svg><script>@@</script></svg>\n", "eval(a)", "use(a)"),
        ("logo.svg", "<svg @@/>\n", 'onload="a()"', ""),
        ("app/history.html", "<p>@@</p>\n", "<%= a %>", "<%- a %>"),
        ("db/changelog/users.yaml", "grant: @@\n", "all", "select"),
        ("news.sql", "select @@;\n", "*", "id"),
        ("a.yml", "a:\n  b: 1\n@@c: 2\n", "", "  "),
        ("a.yml", "- a:\n  @@b: 1\n", "", "  "),
        ("a.yml", "a: |\n  b\n\n  # @@\nc: 1\n", "one", "two"),
        ("a.yml", "- run: !!str >- # Why\n    echo @@\n", '"$a"', "'$a'"),
        ("a.css", "a@@.b { c: d }\n", " ", ""),
        ("a.scss", "a { &@@:hover { c: d } }\n", " ", ""),
        ("docs/a.mdx", "import A from '@@'\n\nText\n", "one", "two"),
        ("a.mdx", "Text\n\n<A html={@@} />\n", "a", "clean(a)"),
        ("a.mdx", "export function f(a) {\n  g()\n\n  @@\n\n}\n", "eval(a)", "use(a)"),
        ("Makefile", "all:\n@@check\n", "\t", "    "),
        ("a.sh", "rm -r /a@@/b\n", " ", ""),
        ("a.sh", "run @@\n", '"$a"', "'$a'"),
        ("a.sh", "#!/bin/sh@@\nrun\n", "", " -e"),
        ("a.json", '{"a": "b@@c"}\n', " ", ""),
        ("a.sql", "select 1 /*!50000 @@ */;\n", "a", "b"),
        ("A.kt", SWALLOWING_KOTLIN, "load(n)", "load(clean(n))"),
        ("A.kt", SWALLOWING_KOTLIN, "(n + 1) * 2", "n + 1 * 2"),
        ("a.py", 'run(@@"select {x}")\n', "f", "t"),
        ("a.py", "# note\rimport os\ros.system(@@)\r", "a", "quote(a)"),
        ("a.py", "if a:\r  b()\r@@c()\r", "  ", ""),
        ("a.yml", "a: @@\n", "'b\\n'", '"b\\n"'),
        ("a.php", '<?php /** @Regex("^a@@$") */ function a() {}', "*", ""),
        ("src/main/resources/hosts.txt", "@@\n", "a.example", "b.example"),
        ("a.c", "void f() {\n  // check @@\n  check();\n}\n", "\\", ""),
        ("a.c", "int a[2] = @@;\n", "{{0}}", "{0}"),
        ("a.cpp", "void f() { T a@@; }\n", "", "{}"),
        ("A.java", "class A { int[][] a = @@; }\n", "{{}}", "{}"),
        ("A.java", "class A { void f() { // a @@ run();\n} }\n", "", "\\u000a"),
        ("a.php", "<?php\n/**\n * Shows.\n@@ */\nfunction a() {}\n", " * @NoCSRFRequired\n", ""),
        ("a.php", '<?php\n/** @Route("/a",\n * methods={@@}) */\nfunction a() {}\n', '"GET"', '"POST"'),
        ("a.go", "//go:build @@\npackage a\n", "debug", "!debug"),
        ("a.rb", "get('/') { erb :a }\n__END__\n<%= @@ %>\n", "a", "h(a)"),
    ],
)
def test_a_change_is_read(path, frame, old, new):
    for found in (edited(path, frame, old, new), edited(path, frame, new, old)):
        assert found.bag and [source.path for source in found.sources] == [path] and not found.unread


@pytest.mark.parametrize(
    ("path", "frame", "old", "new"),
    [
        ("a.yml", "a: 1 # @@\n", "one", "two"),
        ("a.yml", "a:\n@@b:\n@@@@- c\n", "  ", "    "),
        ("a.yml", "a: | # @@\n  b\n# @@\nc: 1 # @@\n", "one", "two"),
        ("a.css", "@@a,@@.b@@>@@.c@@{@@d@@:@@.5em;@@}@@.e{}\n", "", " "),
        ("a.css", "a@@.b { }\n", " ", "\n  "),
        ("a.json", '{"a":@@[1,@@2]}\n', "", "\n  "),
        ("a.sh", "if a; then\n@@b@@\nfi\n", " ", "\t"),
        ("a.xml", "<a>@@<b/></a>\n", "", "\n<!-- why -->\n"),
        ("a.yml", "a: [@@1,@@2@@]\n", "", " "),
        ("a.ini", "; a@@b\nc@@=@@1\n", "", " "),
        ("a.twig", "{# @@ #}<b>\n", "one", "two"),
        ("Dockerfile.dev", "# @@\nUSER a\n", "one", "two"),
        ("a.py", "# @@\rf()\r", "one", "two"),
        ("requirements.txt", "# @@\ndjango\n", "one", "two"),
        ("bin/run", "#!/bin/sh\n# @@\nrun\n", "one", "two"),
        ("a.py", "def f():\n    '@@'\n    return 1\n", "One.", "Two."),
        ("a.py", "f(@@)\n", "a, (b + c)", "\n    a,\n    b + c,\n"),
        ("a.py", "a = @@\n", "b + \\\n  c", "(b +\n  c)"),
        ("a.js", "f(@@)\n", "(a) => 'b', c", '(a) => "b", c,'),
        ("a.js", "f()@@\n", "", ";"),
        ("a.rb", "=begin\n@@\n=end\nf\n", "one", "it's two"),
        ("a.rs", "/* a /* b */ @@ */\nfn f() {}\n", "one", "two"),
        ("A.kt", "fun f() { g()@@ }\n", ";", ""),
        ("A.cs", "#region @@\nclass A {}\n#endregion\n", "one", "two"),
        ("a.php", "<?php\n/** @param @@ $a */\nfunction a($a) {}\n", "int", "string"),
        ("a.php", '<?php\n/** @@\n * @Route("/a") */\nfunction a() {}\n', "One.", "Two."),
    ],
)
def test_comments_and_formatting_are_no_change(path, frame, old, new):
    assert edited(path, frame, old, new).skipped == Reason.NO_CODE_CHANGE


@pytest.mark.parametrize(
    ("path", "frame"),
    [
        ("notes.txt", "@@\n"),
        ("docs/templates/tags.txt", "{% @@ %}\n"),
        ("logo.svg", '<svg id="@@"/>\n'),
        ("i18n/de.ts", QT),
        ("a.mdx", "import A from 'a'\n\nSay `{@@}`.\n\n```js\n\nf({@@})\n```\n\n<A />\n"),
        ("changelogs/fragments/1.yml", "bugfixes: @@\n"),
        ("ChangeLog-1.2", "@@\n"),
        ("COPYING.LIB", "@@\n"),
        ("vendor/a/README.md", "@@\n"),
        ("a.png", "\0@@"),
    ],
)
def test_documentation_and_media_are_no_code(path, frame):
    assert edited(path, frame, "one", "two").skipped == Reason.NO_CODE_FILES


@given(st.text("ab #'\n\t-", max_size=30), st.text("ab #'\n\t-", max_size=30), st.sampled_from(["a.yml", "a.sh", "a"]))
def test_any_two_texts_give_a_bag_or_no_change(before, after, path):
    found = diff(before, after, path)
    assert len(found.bag.contexts) if found.bag else found.skipped == Reason.NO_CODE_CHANGE


def test_plain_text_has_evidence_and_a_diff(repo):
    settings = "".join(f"option{number} = {number}\n" for number in range(30))
    repo.commit({"app.cfg": settings})
    commit = repo.commit({"app.cfg": settings.replace("= 20", "= off")})
    explanation = gitvec.explain(repo, commit)
    assert {(item.path, item.start_line, item.end_line) for item in explanation.record.evidence} == {
        ("app.cfg", 21, 21)
    }
    assert [line.text for line in explanation.lines if line.side == "added"] == ["option20 = off"]


@pytest.mark.parametrize(
    ("path", "text", "language"),
    [
        ("a.module", "<?php\nf();\n", "PHP"),
        ("a.inc", "<p><?php f(); ?></p>\n", "PHP"),
        ("a.inc", "mov ax, 1\n", None),
        ("bin/run", "#!/usr/bin/env -S python3.11 -u\nf()\n", "Python"),
        ("a.cgi", "#!/usr/bin/ruby\nf\n", "Ruby"),
    ],
)
def test_content_decides_the_language(path, text, language):
    (source,) = diff("", text, path).sources
    assert (source.language and source.language.name) == language


@pytest.mark.parametrize(
    ("path", "vendored"),
    [
        ("app/Http/Controllers/Vendor/A.php", False),
        ("app/controllers/vendor/a.rb", False),
        ("src/oauth-2.0.js", False),
        ("public/js/oauth-2.0.js", False),
        ("Vendor/Lib/a.c", True),
        ("web/vendor/a/b.php", True),
        ("web/jquery-1.4.js", True),
        ("public/js/moment-2.1.0.js", True),
    ],
)
def test_what_is_vendored(path, vendored):
    assert files.is_excluded(path, None) == vendored


def test_a_large_vendored_change_is_sampled():
    found = commit_of(*(FileChange(f"vendor/{number}.go", b"var a = 1\n", b"var a = 2\n") for number in range(100)))
    assert (len(found.sources), len(found.unread)) == (40, 60)


def test_a_lock_file_is_read_only_on_its_own():
    lock, manifest = (FileChange(path, b'{"a": 1}', b'{"a": 2}') for path in ("package-lock.json", "package.json"))
    assert commit_of(lock).bag
    assert [source.path for source in commit_of(lock, manifest).sources] == ["package.json"]


def test_other_files_never_shift_or_crowd_out_parsed_code(monkeypatch):
    monkeypatch.setattr("gitvec.runtime.limits.FILES_PER_COMMIT", 2)
    code = FileChange("A.java", java("a();").encode(), java("b();").encode())
    others = [FileChange(path, b"", b"<?php f();") for path in ("a.inc", "app/Vendor/a.php", "a.yml")]
    found = commit_of(code, *others)
    assert same_bag(found.bag, commit_of(code).bag) and len(found.unread) == 3
