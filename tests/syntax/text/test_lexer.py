import re
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lexing import KINDS, texts, words

from gitvec.syntax.text.lexer import LINE, START, lex, lex_change
from gitvec.syntax.text.regions import COMMENT, STRING, file_type

TOKEN = rb"[\w\x80-\xff]+|===?|!==|[-+*/|&:<>!]==?|&&|\|\||->|=>|::|<<|>>|\+\+|--|\.\.|[^\x00-\x20]"
SQL_REGION = re.compile(rb"""(?P<comment>/\*.*?(?:\*/|\Z)|--[^\n]*\n?)|(["'])(?:\\.?|(?!\2)[^\n\\])*\2?""", re.DOTALL)


@given(texts)
def test_text_of_no_known_kind_is_cut_as_a_regular_expression_would(text):
    lexed, expected = lex(text, "unknown"), list(re.finditer(TOKEN, text))
    assert words(lexed) == [match[0] for match in expected]
    assert lexed.tokens[:, LINE].tolist() == [text.count(b"\n", 0, match.start()) for match in expected]
    assert len(set(zip(words(lexed), lexed.hashes, strict=True))) == len(set(words(lexed))) == len(set(lexed.hashes))


@given(texts)
def test_strings_and_comments_lie_where_a_regular_expression_finds_them(text):
    expected = np.zeros(len(text), np.uint8)
    for match in SQL_REGION.finditer(text):
        expected[match.start() : match.end()] = COMMENT if match["comment"] else STRING
    assert lex(text, "sql").regions.tolist() == expected.tolist()


@pytest.mark.parametrize("kind", KINDS)
@given(text=texts)
def test_every_byte_is_in_a_token_a_comment_or_white_space(kind, text):
    lexed = lex(text, kind)
    is_read = lexed.regions == COMMENT
    for start, word in zip(lexed.tokens[:, START], words(lexed), strict=True):
        is_read[start : start + len(word)] = True
    assert all(byte <= 32 for byte, read in zip(text, is_read, strict=True) if not read)
    assert b"".join(words(lex(text, kind, exact=True))) == text


@given(st.sampled_from(KINDS), texts, texts, texts, texts, st.integers(1, 6))
def test_lexing_a_change_leaves_out_only_tokens_that_both_versions_share(kind, head, old, new, tail, margin):
    versions, left_out = (head + old + tail, head + new + tail), []
    for text, part in zip(versions, lex_change(*versions, kind, margin), strict=True):
        whole = lex(text, kind)
        before, after = whole.tokens[:, START] < part.span.start, whole.tokens[:, START] >= part.span.stop
        assert part.tokens.tolist() == whole.tokens[~before & ~after].tolist()
        left_out.append((whole.hashes[before].tolist(), whole.hashes[after].tolist()))
    assert left_out[0] == left_out[1]


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("a.c", "a /* b */ c // d\ne", "a c e"),
        ("a.c", """f("//", '"') // g""", """f ( " / / " , ' " ' )"""),
        ("a.rs", "f<'a>(x) // it's", "f < ' a > ( x )"),
        ("a.go", "`\\` // a", "` \\ `"),
        ("a.js", "a = /[/]*/; b /* c */", "a = / [ / ] * / ; b"),
        ("a.py", 'def f():\n  """Doc."""\n  x = """#"""#c', 'def f ( ) : x = " " " # " " "'),
        ("a.sh", "echo $# # a\ncat <<END\n# b\nEND\n# c", "echo $ # cat << END # b END"),
        ("a.rb", "a <<~'END'\n# b\n  END\n# c", "a << ~ ' END ' # b END"),
        ("a.php", "# a <?php #[B] // c ?> // d", "# a < ? php # [ B ] ? > / / d"),
        ("a.html", "<!-- a --><!-- {{b}} -->", "< ! -- { { b } } -- >"),
        ("src/Dockerfile", "RUN a # b", "RUN a"),
        ("a.unknown", "a # b // c", "a # b / / c"),
    ],
)
def test_each_kind_of_file_has_its_own_comments(path, text, code):
    assert b" ".join(words(lex(text.encode(), file_type(path)))).decode() == code


@pytest.mark.parametrize(
    "piece", [b"<", b"<<-", b"<<A", b"<<A\n", b"<?#?>", b"<?//?>", b"<!--", b"/*", b"(/[", b'"""', b' """a"""', b"'\\"]
)
def test_no_text_takes_quadratic_time(piece):
    lex(piece, "php")
    started = time.process_time()
    for kind in KINDS:
        lex(b"<?" + piece * (150_000 // len(piece)), kind)
    assert time.process_time() - started < 1
