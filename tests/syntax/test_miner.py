from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitvec import GitvecError
from gitvec.syntax.forest import DEPTH, END, INDEX, LABEL, PARENT, Forest
from gitvec.syntax.grammar import java_hash
from gitvec.syntax.miner import Extraction, mine, path_text
from gitvec.syntax.tokens import subtokens

LABELS = ["a", "call", "comparison:lt"]
GRAMMAR = SimpleNamespace(
    labels=LABELS,
    label_hashes=np.array([(java_hash(f"({label}"), pow(31, len(label) + 1, 2**32)) for label in LABELS]),
)
trees = st.recursive(
    st.tuples(st.integers(0, 2), st.integers(-1, 9), st.just([])),
    lambda inner: st.tuples(st.integers(0, 2), st.integers(-1, 9), st.lists(inner, min_size=1, max_size=5)),
    max_leaves=40,
)


def lay_out(roots):
    """Return the flat forest, and each leaf's trail of (row, position among siblings, text) from its root."""
    rows, trails = [], []

    def visit(tree, trail, position):
        label, index, children = tree
        row = [0] * 10
        row[PARENT], row[DEPTH], row[LABEL], row[INDEX] = trail[-1][0] if trail else -1, len(trail), label, index
        trail = [*trail, (len(rows), position, f"({LABELS[label]}{index if index >= 0 else ''})")]
        rows.append(row)
        for place, child in enumerate(children):
            visit(child, trail, place)
        row[END] = len(rows)
        if not children:
            trails.append(trail)

    for root in roots:
        visit(root, [], 0)
    return Forest(GRAMMAR, np.array(rows, np.int32), *[None] * 5), trails


def brute_force(trails, max_length, max_width):
    for left, right in combinations(trails, 2):
        shared = sum(ours == theirs for ours, theirs in zip(left, right, strict=False))
        if not shared or len(left) + len(right) - 2 * shared > max_length:
            continue
        if right[shared][1] - left[shared][1] <= max_width:
            up = "^".join(text for _, _, text in reversed(left[shared - 1 :]))
            down = "".join(f"_{text}" for _, _, text in right[shared:])
            yield left[-1][0], right[-1][0], up, left[shared - 1][2], down


@given(st.lists(trees, min_size=1, max_size=3), st.integers(2, 10), st.integers(1, 4))
def test_agrees_with_brute_force(roots, max_length, max_width):
    forest, trails = lay_out(roots)
    expected = list(brute_force(trails, max_length, max_width))
    assert mine(forest, forest.leaves(), Extraction(max_length, max_width)).tolist() == [
        [left, right, java_hash(up + down), java_hash(up), java_hash(top + down)]
        for left, right, up, top, down in expected
    ]
    assert [path_text(forest, left, right) for left, right, *_ in expected] == [
        up + down for *_, up, _, down in expected
    ]


def test_two_wide_siblings_give_every_pair():
    wide = (0, -1, [(0, -1, [])] * 100)
    forest, _ = lay_out([(0, -1, [wide, wide])])
    assert len(mine(forest, forest.leaves(), Extraction())) == 100 * 100 + 2 * (99 + 98)


def test_paths_hash_as_in_code2vec():
    assert java_hash("(VoidType0)^(MethodDeclaration)_(NameExpr1)") == 1726006538


def test_subtokens_ignore_naming_style():
    expected = subtokens(b"parse http header 2", 9).tolist()
    assert len(set(expected)) == 4
    assert subtokens(b"parseHTTPHeader2", 9).tolist() == subtokens(b"$PARSE_HTTP_HEADER_2", 9).tolist() == expected
    assert subtokens(b"parseHttpHeader2", 2).tolist() == expected[:2]


def test_impossible_settings_are_refused():
    with pytest.raises(GitvecError, match="path length"):
        Extraction(max_length=1)
