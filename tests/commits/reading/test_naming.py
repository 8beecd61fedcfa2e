"""Evidence names the true function or none. In each text, HERE marks the line that is asked about."""

import pytest

import gitvec
from gitvec.commits.reading.naming import function_at
from gitvec.commits.reading.sources import SourceChange
from gitvec.syntax.files import language_of


def name(path, text, heading=None):
    skipped = 0 if heading is None else 100
    fragment = None if heading is None else (0, skipped, heading)
    source = SourceChange(path, language_of(path), b"", text.encode(), fragment)
    return function_at(source, skipped + text[: text.index("HERE")].count("\n") + 1, "added")


@pytest.mark.parametrize(
    ("path", "text", "function"),
    [
        ("a.c", "static __printf(2, 3) int say(char *b,\n    const char *f, ...)\n{\n    HERE();\n}\n", "say"),
        ("a.c", "void __lock(struct s *a)\n\t__acquires(a->b) {\nout:\n\tHERE();\n}\n", "__lock"),
        ("a.c", "API(int) __attribute__((cold)) stop() NONNULL(1)\n{\n#if A\n  HERE();\n#endif\n}\n", "stop"),
        ("a.c", "copy(to, from)\nchar *to;\n  char *from;\n{\n  HERE();\n}\n", "copy"),
        ("a.h", "static char *\ncopy(to)\n  char *to;\n{\n  each(to) {\n    HERE();\n  }\n}\n", "copy"),
        ("a.c", "int f(void)\n{\n}\nstatic struct s t[] = {\n  { HERE },\n};\n", None),
        ("a.c", "int f(void)\n{\n  g();\n}\n#define HERE 1\n", None),
        ("a.c", "int API copy(to,\n    from)\n  char *to, *from;\n{\n  HERE();\n}\n", "copy"),
        ("a.c", "PHP_FUNCTION(strlen)\n{\n  HERE();\n}\n", "strlen"),
        ("a.c", "static PHP_FUNCTION( strlen )\n{\n  HERE();\n}\n", "strlen"),
        ("a.c", "unittest(parses)\n{\n  HERE();\n}\n", "parses"),
        ("a.c", "uint8_t (*rows(void))[4]\n{\n  HERE();\n}\nint f() {}\n", "rows"),
        ("a.c", "int\nmain(void)\n{\n  HERE();\n}\n", "main"),
        ("a.c", "int f(void)\n{\nint HERE;\n}\n", "f"),
        ("a.h", "int f(void);\nstruct s {\n  int HERE;\n};\n", None),
        ("a.h", "class API A {\n  A(int a) :\n    Base(HERE)\n  {\n  }\n};\n", "A"),
        ("a.c", "int f(void);\nint HERE;\nint g(void)\n{\n}\n", None),
        ("a.cpp", "namespace n {\nStore::Store(int a) : size(a) {\n  HERE();\n}\n}\n", "Store"),
        ("a.cpp", "class A {\npublic:\n  bool operator==(A b) const {\n    return HERE;\n  }\n};\n", "operator=="),
        ("a.js", "export function show<T>(a: Node): Array<T> | null {\n  const b = (a: any);\n  HERE;\n}\n", "show"),
        ("a.js", "class A {\n  show(a: ?Node): void {\n    if (a) {\n      (HERE: any);\n    }\n  }\n}\n", "show"),
        ("a.js", "const show = (a: ?Node): void => {\n  (HERE: any);\n};\n", "show"),
        ("a.js", "const show = (HERE) => {\n  a();\n};\n", "show"),
        ("A.java", "class A {\n  int HERE;\n  void f() {}\n}\n", "A"),
        ("A.kt", 'fun Route.files() {\n    val a = b()\n    get("/") {\n        HERE\n    }\n}\n', "files"),
        ("a.py", "class A:\n    @cached\n    def f(self):\n        HERE\n", "f"),
        ("a.sh", "clean() {\n  if a; then\n    rm HERE\n  fi\n}\n", "clean"),
        ("a.pl", "sub clean {\n  HERE;\n}\n", "clean"),
        ("a.lua", "function M.clean(a)\n  a()\nend\nHERE()\n", None),
        ("a.scala", "object A {\n  def f(a: Int) = {\n    g(a) {\n      HERE\n    }\n  }\n}\n", "f"),
        ("a.yml", "a: function b\n  c: HERE\n", None),
    ],
)
def test_whole_files(path, text, function):
    assert name(path, text) == function


@pytest.mark.parametrize(
    ("path", "heading", "text", "function"),
    [
        ("a.c", "void step(int a)", "\t}\n\telse if (a) {\n\t\tHERE();\n\t}\n", "step"),
        ("a.c", "static int step(int a,", "\tfor_each(a) {\n\t\tHERE();\n", "step"),
        ("a.c", "void step(int a)", "\ta();\n}\n\nstatic int HERE;\n", None),
        ("a.c", "void step(int a)", "}\n\nint next(void)\n{\n\tHERE();\n", "next"),
        ("a.c", "void step(int a)", "}\nstruct s {\n\tint HERE;\n", None),
        ("a.c", "void step(int a);", "\tHERE,\n", None),
        ("a.c", "static struct s t = MAKE(", "\tHERE,\n", None),
        ("a.c", "out:", "\tHERE();\n", None),
        ("a.js", "if (a) {", "  while (b) {\n    HERE();\n", None),
        ("a.go", "func (s *Store) Read(a int) error {", "\tif a {\n\t\tHERE()\n", "Read"),
        ("a.rb", "module A", "  def valid?\n    HERE\n", "valid?"),
        ("a.py", "def first():", "    a()\n\nHERE = 1\n", None),
        ("a.py", "class Store:", "        HERE()\n", None),
        ("A.java", "public class A {", "    }\n    int read(int a) throws B {\n        HERE();\n", "read"),
        ("a.php", "function show($a) {", "  // the function that\n    HERE();\n", "show"),
    ],
)
def test_hunks(path, heading, text, function):
    assert name(path, text, heading) == function


def test_a_file_that_parsed_only_in_part_is_named(tmp_path):
    (tmp_path / "A.java").write_text("class A { int bad( { ) ;; int f(int b) { return b; } }")
    (tmp_path / "B.java").write_text("class B { int f(int b) { return b; } }")
    assert gitvec.embed_functions(tmp_path, jobs=1).partly_parsed == ("A.java",)


def test_an_error_elsewhere_in_a_file_costs_no_name():
    text = "class A {\n  int a;\n  int b = 0x_ 1 2;\n  int c;\n  int HERE;\n}\n"
    assert name("A.java", text) == "A"


@pytest.mark.parametrize(("opening", "function"), [("", None), ("def table():\n", "table")])
def test_a_long_table_is_not_parsed(opening, function, monkeypatch):
    monkeypatch.setattr("gitvec.commits.reading.naming.parse", None)
    rows = "".join(f"        'word{number}': [{number}],\n" for number in range(10_000))
    assert name("a.py", f"{opening}{'    ' * bool(opening)}words = {{\n{rows}        'HERE': 1,\n    }}\n") == function
