import random
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lexing import KINDS, texts

from gitvec.syntax.text import hunks
from gitvec.syntax.text.cutting import MARGIN, file_hunks
from gitvec.syntax.text.hunks import ADDED, ECHOED, FLAGS, HEADER_ROWS, KEPT, MOVED, REMOVED
from gitvec.syntax.text.lexer import lex, lex_change

SEEDS = range(60)


def change(before, after, kind="c", most=10_000):
    return file_hunks(*lex_change(before, after, kind, MARGIN), kind, most)


def edited_lines(seed):
    """Two versions of a file as lists of lines of words. No version has a word twice."""
    draw, names = random.Random(seed), (f"w{number}" for number in range(10**6))

    def line():
        return [next(names) for _ in range(draw.choice([1, 3, 8, 8, 30, 130]))]

    old, new, rate = [line() for _ in range(draw.randrange(40))], [], draw.choice([0.03, 0.1, 0.5])
    for kept in old:
        new += [line() for _ in range(draw.randrange(4))] if draw.random() < rate else []
        if draw.random() >= rate:
            new.append([next(names) if draw.random() < rate / 4 else word for word in kept])
    return old, new + [line()] * (draw.random() < rate)


def written(lines, space=" ", end="\n"):
    return "".join(space.join(line) + end for line in lines).encode()


def side(tokens, wanted):
    return tokens[hunks.changed_sides(tokens) == wanted, 0].tolist()


def hashed(text):
    return hunks.word_hashes(text).tolist()


def test_every_changed_token_is_in_a_hunk_with_its_line():
    for seed in SEEDS:
        old, new = edited_lines(seed)
        found, rest = change(written(old), written(new)), []
        for lines, wanted in ((old, REMOVED), (new, ADDED)):
            line_of = {word: number for number, line in enumerate(lines) for word in hashed(written([line]))}
            changed = side(found.tokens, wanted)
            assert [line_of[word] for word in changed] == found.lines[
                hunks.changed_sides(found.tokens) == wanted
            ].tolist()
            distinct = set(changed)
            assert len(changed) == len(distinct)
            rest.append([word for word in line_of if word not in distinct])
        assert rest[0] == rest[1], seed


def test_hunks_are_short_hold_a_change_and_are_cut_off_at_the_limit():
    for seed in SEEDS:
        versions = [*map(written, edited_lines(seed))]
        tokens = change(*versions).tokens
        for hunk in np.split(tokens, hunks.starts(tokens))[1:]:
            assert len(hunk) <= 130 and hunks.changed_sides(hunk).any()
        for most in (0, 1, 3):
            assert change(*versions, most=most).tokens.tolist() == tokens[hunks.owners(tokens) < most].tolist()


def test_comments_formatting_and_the_unread_ends_of_a_file_do_not_change_its_hunks():
    for seed in SEEDS:
        old, new = edited_lines(seed)
        expected = file_hunks(lex(written(old), "c"), lex(written(new), "c"), "c", 10_000).tokens.tolist()
        assert change(written(old), written(new)).tokens.tolist() == expected
        assert change(written(old), written(new, " /* a */\t", " // b\r\n\n  ")).tokens.tolist() == expected
        assert not len(change(written(old), written(old, "\n")).tokens)


def test_reverting_exchanges_the_sides_and_reverting_again_restores_them():
    for seed in SEEDS:
        tokens = change(*map(written, edited_lines(seed))).tokens
        opposite = hunks.reverted(tokens)
        assert (side(opposite, ADDED), side(opposite, REMOVED)) == (side(tokens, REMOVED), side(tokens, ADDED))
        assert hunks.reverted(opposite).tolist() == tokens.tolist()


def test_reverted_hunks_are_those_of_the_opposite_change():
    before, after = b"f(a, b);\ng(a);\n", b"f(a, c + 1);\nif (a)\ng(a);\n"
    assert hunks.reverted(change(before, after).tokens).tolist() == change(after, before).tokens.tolist()


@given(st.sampled_from(KINDS), texts, texts, texts, texts, st.sampled_from([1, 2, 256]))
def test_any_bytes_give_hunks_unless_their_tokens_are_the_same(kind, head, old, new, tail, most):
    before, after = head + old + tail, head + new + tail
    tokens = change(before, after, kind, most).tokens
    assert len(tokens) or lex(before, kind).hashes.tolist() == lex(after, kind).hashes.tolist()
    assert len(hunks.starts(tokens)) <= most
    assert hunks.reverted(hunks.reverted(tokens)).tolist() == tokens.tolist()


def test_removing_the_first_lines_of_a_short_file():
    assert side(change(b"a;\nb;\n", b"b;\n").tokens, REMOVED) == hashed(b"a;")


def test_echoed_words_and_moved_lines_are_marked():
    tokens = change(b"use(size);\n", b"check(size);\nuse(size);\n").tokens
    assert tokens[tokens[:, FLAGS] & ECHOED > 0, 0].tolist() == hashed(b"size size")
    tokens = change(b"lock();\na;\nb;\nc;\n", b"a;\nb;\nc;\nlock();\n").tokens
    assert tokens[tokens[:, FLAGS] & MOVED > 0, 0].tolist() == hashed(b"lock(); lock();")
    assert (hunks.changed_sides(tokens)[:HEADER_ROWS] == KEPT).all()


@pytest.mark.parametrize(("separator", "step"), [(b" ", 1), (b"\n", 1), (b"\n", 200_000)])
def test_large_changes_take_little_time(separator, step):
    old = [b"w%d" % number for number in range(400_000)]
    new = [word if number % step else b"x" + word for number, word in enumerate(old)]
    change(b"a", b"b")
    started = time.process_time()
    tokens = change(separator.join(old), separator.join(new), most=256).tokens
    assert len(hunks.starts(tokens)) == (256 if step == 1 else 2)
    assert time.process_time() - started < 8


def test_an_added_line_has_moved_if_the_same_line_was_removed():
    for seed in SEEDS:
        draw, words = random.Random(seed), [f"w{number}" for number in range(30)]
        old, new = ([[word] * 3 for word in draw.sample(words, 20)] for _ in range(2))
        tokens = change(written(old), written(new)).tokens
        on_both_sides = {word for word in hashed(written(old)) if word in hashed(written(new))}
        for wanted in (ADDED, REMOVED):
            changed = tokens[hunks.changed_sides(tokens) == wanted]
            moved = changed[:, FLAGS] & MOVED > 0
            assert moved.any() and moved.tolist() == [word in on_both_sides for word in changed[:, 0].tolist()], seed
