"""The words that tell a person what a repository is about, spelled as the repository spells them."""

import re
from collections import Counter, defaultdict

import numpy as np

from gitvec.repos.english import FILLER_WORDS, FUNCTION_WORDS
from gitvec.repos.views.content import Content
from gitvec.repos.views.vectors import normalised
from gitvec.repos.views.word_model import Bags, WordModel
from gitvec.repos.views.words import singular
from gitvec.sources.sentences import opening

_KEYWORDS = 50
_PROSE_CHARACTERS = 4000
_PATHS = 5000
_FIELD_WEIGHTS = {"heading": 1.0, "readme": 1.0, "paths": 0.3, "identifiers": 0.5, "imports": 0.3}
_UNKNOWN_FIT, _LEAST_FIT = 0.15, 0.03
_PROSE_ALONE = 0.5
"""The discount on a word that the code never uses, as it never uses "ultimate" or "proudly"."""
_WORD = re.compile(r"\b[a-z][a-z0-9]{2,23}\b")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PAPERWORK = frozenset(
    """abc app authors badge bsd changelog changes codecov com conda conf conftest contributing contribution
    contributions contributors copyright coveralls cpython dev developed doc docs documentation example examples
    flake8 github gitignore gradle index init install installation installed installing issue issues java license
    licence main makefile maven mit mypy npm org pip pypi pypy pyproject pytest python python2 python3 readme
    readthedocs release releases requirements rst ruff setup setuptools src toml tox travis txt typing unittest usage
    util utils versions workflows www yml""".split()
)
_UNTELLING = FUNCTION_WORDS | FILLER_WORDS | _PAPERWORK


def keywords(content: Content, bags: Bags, model: WordModel) -> tuple[str, ...]:
    """Rank the words of the prose and the paths by how rare they are, and by how well they suit the whole.

    Code only adds to a word's rank, since the words that it alone has are mostly those of its tools.
    """
    spellings, scores = _spellings(content), defaultdict[str, float](float)
    for field, weight in _FIELD_WEIGHTS.items():
        for word, value in model.strongest(field, bags[field]):
            if word in spellings:
                scores[word] += weight * value
    topic = normalised(np.sum(model.view_means(bags), axis=0))
    for word in scores:
        rows = np.array(model.lexicon.pieces(word), np.intp)
        fit = normalised(model.lexicon.vectors(rows).sum(axis=0)) @ topic if len(rows) else _UNKNOWN_FIT
        scores[word] *= max(float(fit), _LEAST_FIT) * (1 if word in content.words else _PROSE_ALONE)
    return tuple(spellings[word] for word in sorted(scores, key=lambda word: -scores[word])[:_KEYWORDS])


def _spellings(content: Content) -> dict[str, str]:
    """Map the singular that the model knows a word by to the word's commonest form here."""
    metadata = content.metadata
    prose = " ".join(
        [metadata.title, metadata.description, *metadata.topics, opening(content.readme, _PROSE_CHARACTERS)]
    )
    paths = content.paths[:: len(content.paths) // _PATHS + 1]
    names = {part for path in paths for part in path.rsplit(".", 1)[0].split("/") if not path.startswith(".")}
    words = Counter(_WORD.findall(f"{prose} {' '.join(_NAME_PART.findall(' '.join(sorted(names))))}".lower()))
    # The model knows a short plural such as "bars" as a word of its own, and one of the two forms is enough.
    untelling = _UNTELLING | {f"{word}s" for word in words if len(word) == 3}
    return {singular(word): word for word, _ in reversed(words.most_common()) if word not in untelling}
