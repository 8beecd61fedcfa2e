import numpy as np
import pytest
from histories import FIXTURES
from hypothesis import given
from hypothesis import strategies as st

from gitvec.functions.copies.code import grams, lex_code, read_code, shapes
from gitvec.functions.copies.sketches import SHAPE_RUN, sketches
from gitvec.functions.copies.spans import function_spans
from gitvec.functions.extraction import find_functions
from gitvec.syntax.languages import LANGUAGES
from gitvec.syntax.miner import Extraction

PIECES = """( ) { } [ ] < > >> => = ; : , . " def fun func function fn end operator a b if #if #else #endif""".split()


def spans(path, text):
    return [tuple(span) for span in function_spans(path, lex_code(path, text.encode()))]


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("sample.*")), ids=lambda path: path.suffix)
def test_tokens_show_the_functions_that_the_parser_finds(path):
    units = find_functions(path.name, path.read_bytes(), Extraction()).units
    found = [(name, last) for name, _, last in spans(path.name, path.read_text())]
    assert found == [(unit.name, unit.node.end_point.row + 1) for unit in units] != []


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "a.c",
            "int g(void) PURE;\nstatic int\nold(a, b)\n int a;\n struct s *b;\n{\n each(x) { }\n}\n",
            [("old", 2, 8)],
        ),
        ("a.c", "int f(int a) {\n#ifdef X\n if (a) {\n#else\n if (!a) {\n#endif\n }\n}\n", [("f", 1, 8)]),
        (
            "a.cc",
            "A::A(int x) : b(x), c{x} {\n}\nbool operator==(A a) const { }\n",
            [("A", 1, 2), ("operator==", 3, 3)],
        ),
        (
            "a.java",
            "class A {\n@B(1)\nvoid f() throws E {\nnew C() {\nint g() { }\n};\n}\n}",
            [("f", 2, 7), ("g", 5, 5)],
        ),
        (
            "a.js",
            "a.b = async function () {\n}\nconst c = (d) => {\nif (d) {\n}\n}\nrun(() => {})",
            [("b", 1, 2), ("c", 3, 6)],
        ),
        ("a.js", "const a = b =>\n  b + 1\nc = { d: () => e(), 'f': function () {\n} }", [("a", 1, 2), ("d", 3, 3)]),
        (
            "a.js",
            "a = {\n'b': function () {}\n}\nc.$d = () => {}\ne[f] = () => {}",
            [("b", 2, 2), ("$d", 4, 4), ("e", 5, 5)],
        ),
        ("a.ts", "interface A {\nb: () => Promise<void>;\n}\nconst C: FC<{ d: E; }> = () => {\n}", [("C", 4, 5)]),
        ("a.go", "func (r *R) Do(f func()) interface{} {\n\tgo func() {\n\t}()\n}\n", [("Do", 1, 4)]),
        ("a.py", 'def f(\n  a,\n):\n  s = """\nx"""\n  def g(): pass\nend = 1\n', [("f", 1, 6), ("g", 6, 6)]),
        ("a.rb", "def self.ok?\n  a\nrescue\n  b\nend\nputs 1\n", [("ok?", 1, 5)]),
        ("a.kt", "abstract fun a()\nval b = 1\nfun <T> List<T>.c() =\n  first()\nval d = 2\n", [("c", 3, 4)]),
        ("a.cs", "int A(int b) =>\n  b + 1;\nvoid C();\n", [("A", 1, 2)]),
    ],
)
def test_headers_of_many_forms(path, text, expected):
    assert spans(path, text) == expected


@given(st.sampled_from(LANGUAGES), st.lists(st.sampled_from([*PIECES, "\n", "\n ", "\\"]), max_size=60))
def test_broken_code_gives_spans_within_the_file(language, pieces):
    text = " ".join(pieces)
    for _, first, last in spans("a" + language.suffixes.split()[0], text):
        assert 1 <= first <= last <= text.count("\n") + 1


def test_nearly_every_token_may_begin_a_function():
    stairs = "".join(" " * depth + "def\n" for depth in range(10))
    assert len(spans("a.py", stairs * 5)) == 40


def test_disabled_code_is_a_comment():
    code = read_code("a.c", b"a\n#if 0\nb\n#ifdef X\nc\n#endif\n#endif\nd // #if 0\ne\n")
    assert (code.tokens.tolist(), code.lines.tolist()) == (read_code("a.c", b"a d e").tokens.tolist(), [1, 8, 9])


@given(st.lists(st.integers(0, 2**32 - 1), min_size=SHAPE_RUN, max_size=80), st.integers(0, 9))
def test_a_vector_adds_up_the_different_tokens_and_runs_wherever_they_stand(values, offset):
    own = np.array(values, np.uint32)
    expected = np.zeros(128, int)
    for slot in {(value >> 8) % 4096 for value in (*values, *grams(shapes(own), SHAPE_RUN).tolist())}:
        expected[slot // 2 % 128] += 1 if slot % 2 else -1
    tokens = np.concatenate([own, np.arange(offset, dtype=np.uint32), own])
    bounds = np.array([[0, len(own)], [len(own) + offset, len(tokens)], [0, len(own) - 1]])
    fingerprints, vectors = sketches(tokens, grams(shapes(tokens), SHAPE_RUN), bounds, 128)
    assert vectors[0].tolist() == vectors[1].tolist() == expected.tolist()
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]
