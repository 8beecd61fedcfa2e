import io
import random
import re

import numpy as np

import gitvec
from gitvec.functions.c2v_spelling import clean_token, spell_contexts


def plainly_cleaned(text):
    lower = re.sub(rb"\\n|[^!-~]|[\"',]", b"", {b"Integer": b"int", b"Character": b"char"}.get(text, text).lower())
    return (re.sub(rb"[^a-z]", b"", lower) or lower)[:50] or b"BLANK"


def test_tokens_are_cleaned_as_the_plain_rule_says():
    draw = random.Random(0)
    pieces = [b"Integer", b"Character", b"\\", b"n", b"N", b"1", b"_" * 30, b"x" * 30, b" ", b'"', b",", "é".encode()]
    for _ in range(3000):
        text = b"".join(draw.choices(pieces, k=draw.randrange(5)))
        assert clean_token(text) == plainly_cleaned(text)


def test_a_path_is_a_signed_number_of_any_length():
    paths = [0, -(2**31), 2**31 - 1, *(sign * (10**n - less) for n in range(10) for sign in (1, -1) for less in (0, 1))]
    table = np.zeros((2, 64), np.uint8)
    table[0, :50], table[1, :1], table[:, -1] = ord("a"), ord("b"), (50, 1)
    contexts = np.array([(0, 1, path, 0, 0) for path in paths]).astype(np.uint32)
    assert spell_contexts(contexts, table).tobytes() == b"".join(b" %s,%d,b" % (b"a" * 50, path) for path in paths)


def test_comments_and_imports_change_neither_contexts_nor_lines(tmp_path):
    method = 'int f(Integer a) {{ return{}g("/* Integer */", "Integer"); }}'
    plain, full = tmp_path / "A.java", tmp_path / "B.java"
    plain.write_text(f"class A {{ {method.format(' ')} }}")
    full.write_text(f"/* a\n b */ package a;\nimport b.*; // c\nclass A {{ /**\n */ {method.format('/**/')} }}")
    outputs = [io.BytesIO(), io.BytesIO()]
    for path, output in zip((plain, full), outputs, strict=True):
        gitvec.write_contexts(path, output, jobs=1)
    assert outputs[0].getvalue() == outputs[1].getvalue()
    assert {b"int", b"integer"} <= set(re.split(rb"[ ,\n]", outputs[0].getvalue()))
    assert gitvec.embed_functions(full, jobs=1).fields["start_line"] == [5]
