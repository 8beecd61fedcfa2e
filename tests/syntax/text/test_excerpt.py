import random
from pathlib import Path

import pytest

from gitvec.syntax.files import language_of
from gitvec.syntax.grammar import load_grammar
from gitvec.syntax.parser import parse
from gitvec.syntax.text.excerpt import _block_end, excerpt_around
from gitvec.syntax.text.regions import regions_of
from gitvec.syntax.tokens import as_array
from gitvec.syntax.units import unit_at

SAMPLES = sorted((Path(__file__).parents[2] / "fixtures").glob("sample.*"))


def around(text, kind, indented=False):
    found = excerpt_around(text.encode(), kind, text[: text.index("HERE")].count("\n"), indented=indented)
    assert not found or b"HERE" in found[0].split(b"\n")[found[1]]
    return found and " ".join(found[0].decode().split())


def test_each_block_keeps_its_first_statement_and_those_at_the_line():
    text = """/* { */ package a;
        import b;
        class A {
            void first() { one(); }
            void second() { two("}"); }
            void third() {
                if (a) { three(); }
                else {
                    HERE(); // why
                }
            }
            int last;
        }
        """
    assert around(text, "java") == (
        "package a; class A { void first() {} void third() { if (a) {} else { HERE(); // why } } int last; }"
    )


def test_indented_blocks_keep_their_decorators_and_brackets():
    text = "import a\nimport b\nclass A:\n  c = 1\n  d = [\n1]\n  @e\n  def f():\n    HERE\n  g = 1\n  h = 1\n  i = 1\n"
    assert around(text, "py", indented=True) == "import a class A: c = 1 @e def f(): HERE i = 1"


@pytest.mark.parametrize("text", ["{ HERE\n", "HERE }\n", "{ ( HERE }\n", "{" * 500 + "HERE" + "}" * 500 + "\n"])
def test_brackets_that_do_not_match_or_nest_too_deeply_give_none(text):
    assert around(text, "java") is None


def test_tabs_among_spaces_give_none():
    assert around("class A:\n    def f():\n\ta\n\tb\n    def g():\n\tc\n\tHERE\n", "py", indented=True) is None


@pytest.mark.parametrize("row", [1, 5])
def test_a_line_past_the_end_gives_none(row):
    assert excerpt_around(b"a;\n", "java", row, indented=False) is None


@pytest.mark.parametrize(
    "path", [path for path in SAMPLES if language_of(path.name).blocks], ids=lambda path: path.name
)
def test_an_excerpt_names_the_same_function_as_its_file(path):
    language, text = language_of(path.name), path.read_bytes()
    grammar = load_grammar(language)
    whole = parse(grammar, text).root_node
    for row, line in enumerate(text.splitlines()):
        if line.strip():
            excerpt = excerpt_around(text, path.suffix[1:], row, indented=language.blocks == "indentation")
            root = parse(grammar, excerpt[0]).root_node
            assert not root.has_error
            assert unit_at(grammar, root, *excerpt).name == unit_at(grammar, whole, text, row).name


@pytest.mark.parametrize("seed", range(20))
def test_a_block_ends_at_its_own_brace(seed):
    draw = random.Random(seed)

    def body(depth):
        parts = draw.choices(["a;", '"}"', "/* { */", "'{'", None if depth else "b"], k=draw.randrange(6))
        return "".join(part or f"{{{body(depth - 1)}}}" for part in parts)

    inside = body(4)
    for rest, end in (("} c; {}", len(inside)), ("", 0)):
        text = (inside + rest).encode()
        assert _block_end(as_array(text), regions_of(text, "java"), 0) == end
