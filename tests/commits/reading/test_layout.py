"""The kernels that read a commit's hunks, each against a plain version of the same rule."""

import random
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from gitvec.commits.backports import _FACTORS, hunk_sketch
from gitvec.commits.reading.hunks import commit_hunks
from gitvec.commits.reading.layout import lay_out
from gitvec.commits.scores.hunk_evidence import hunk_spans
from gitvec.git.changes import Commit, FileChange
from gitvec.model.hunks.surroundings import SIZE_FACTS
from gitvec.syntax.text.cutting import DEPTH, MARGIN, file_hunks
from gitvec.syntax.text.hunks import ADDED, REMOVED, changed_sides, owners, starts, without_paths
from gitvec.syntax.text.lexer import lex_change


@pytest.fixture(params=range(25))
def files(request):
    """Edits to a few files, drawn from so few words that many repeat."""
    draw = random.Random(request.param)

    def lines(count):
        return [" ".join(draw.choices("abc", k=draw.choice([1, 2, 30]))) + ";\n" for _ in range(count)]

    files = []
    for number in range(draw.randint(1, 30)):
        old = lines(draw.randrange(30))
        new = [
            part for line in old for part in (lines(draw.choice([0, 1, 20, 300])) if draw.random() < 0.1 else [line])
        ]
        path = f"{draw.choice(['src', 'src', 'test'])}/f{number}.java"
        files.append(FileChange(path, "".join(old).encode(), "".join([*new, "end;\n"]).encode()))
    return files


@pytest.fixture
def found(files):
    return commit_hunks(Commit("id", files=files), None)


@pytest.mark.parametrize("most", [3, 1000])
def test_hunks_are_ordered_by_how_much_they_may_matter(files, most):
    read = [file_hunks(*lex_change(file.before, file.after, "java", MARGIN), "java", most) for file in files]
    tests = np.array([file.path.startswith("test") for file in files])
    tokens, depths = (
        np.concatenate([one.tokens for one in read]),
        np.concatenate([one.summaries[:, DEPTH] for one in read]),
    )
    file_of = np.repeat(range(len(read)), [len(starts(one.tokens)) for one in read])
    hunks, in_test = np.split(tokens, starts(tokens)[1:]), tests[file_of]
    edits = [
        tuple(sorted(pair for pair in zip(changed_sides(hunk).tolist(), hunk[:, 0].tolist(), strict=True) if pair[0]))
        for hunk in hunks
    ]
    is_repeat = [edits.index(edit) < number for number, edit in enumerate(edits)]
    is_minor = is_repeat | (depths >= 2)
    order = sorted(range(len(hunks)), key=lambda hunk: (is_minor[hunk], in_test[hunk], depths[hunk]))
    chosen = order[: min(most, max(sum(~is_minor), 24))]

    layout = lay_out(read, tests, most)
    assert layout.files == file_of[chosen].tolist()
    assert layout.cut_short == [file_of[hunk] for hunk in order[len(chosen) :] if not is_minor[hunk]]
    assert layout.repeats == sum(is_repeat)
    assert layout.tokens.tolist() == [row for hunk in chosen for row in hunks[hunk].tolist()]
    counts = Counter(zip(in_test[owners(tokens)].tolist(), changed_sides(tokens).tolist(), strict=True))
    assert layout.counts == [[counts[test, side] for side in range(3)] for test in (False, True)]
    # A commit keeps no tokens for the hunks that cannot be chosen, and must come to the same result.
    found = commit_hunks(Commit("id", files=files), None, most=most)
    assert without_paths(found.tokens).tolist() == layout.tokens.tolist()


def test_many_long_files_keep_few_tokens():
    files = [FileChange(f"p{page}.html", b"", b"p%d <a> b\n" % page * 2000) for page in range(100)]
    found = commit_hunks(Commit("id", files=files), None)
    assert found.sizes[SIZE_FACTS.index("tokens added")] == 100 * 5 * 2000
    assert sum(len(file.tokens) for file in found.files) < 100 * 2000 / 3


def test_a_sketch_is_the_lowest_distinct_hashes(found):
    sides = changed_sides(found.tokens)
    texts = found.tokens[:, 0] + sides
    keys = (texts[:-2] * _FACTORS[0] + texts[1:-1] * _FACTORS[1] + texts[2:])[sides[:-2] | sides[1:-1] | sides[2:] > 0]
    assert hunk_sketch(found.tokens).tolist() == np.unique((keys ^ (keys >> 15)) * _FACTORS[2])[:24].tolist()


def test_each_token_gives_its_salience_to_the_line_of_the_nearest_change(found):
    sides, hunk_of, random = changed_sides(found.tokens), owners(found.tokens), np.random.default_rng(0)
    saliences, shares = random.random(len(sides)), random.dirichlet(np.ones(hunk_of[-1] + 1)).astype(np.float32)
    expected = Counter()
    for hunk, source in enumerate(found.hunk_sources):
        rows = np.flatnonzero(hunk_of == hunk)
        changed = rows[np.isin(sides[rows], [ADDED, REMOVED])]
        parts = [(row, 0.25 / len(changed)) for row in changed]
        parts += [(changed[abs(changed - row).argmin()], 0.75 * saliences[row] / saliences[rows].sum()) for row in rows]
        for row, part in parts:
            expected[source.path, sides[row] == REMOVED, found.lines[row] + 1] += part * shares[hunk]

    spans = hunk_spans(found, SimpleNamespace(saliences=saliences, shares=shares), 0)
    total = sum(span.contribution for span in spans)
    weights = {(span.source.path, span.removed, span.start_line): span.contribution / total for span in spans}
    assert weights == pytest.approx(dict(expected), rel=1e-5)
