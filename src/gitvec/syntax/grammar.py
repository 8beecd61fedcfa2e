"""Load a language's parser, and turn its table entry into look-ups by node kind id."""

import importlib
from dataclasses import dataclass
from functools import cache

import numpy as np
import tree_sitter
from numpy.typing import NDArray

from gitvec.syntax import kinds
from gitvec.syntax.languages import Language

# What the walk does at a node.
DESCEND, EMIT, DROP, NEST, TEMPLATE, STATEMENT, PUNCTUATED = range(7)

# What a node becomes in the flat tree.
NODE, TRANSPARENT, TOKEN, UNIT = range(4)

# How a terminal's text is read.
SPACELESS, QUOTED, VERBATIM, MACRO = range(4)

# Columns of `Grammar.table`.
ROLE, SHARED_KIND, OPERATOR_ID, READING, IS_SEQUENCE, IS_POSITIONAL, IS_OPERATED, NAME_HASH = range(8)

ERROR_ID = 65535
OPERATOR_NAMES = ("", *kinds.OPERATORS)
_SHARED = {kind: shared for shared, members in kinds.SHARED.items() for kind in members.split()}
_OPERATORS = {
    spelling: name for name, spellings in kinds.OPERATORS.items() for spelling in spellings.split()
} | kinds.TWO_WORD_OPERATORS
_READINGS = {"string": QUOTED, "fragment": VERBATIM, "macro_text": MACRO}


@dataclass(frozen=True, eq=False)
class Grammar:
    language: Language
    parser: tree_sitter.Language
    actions: bytes
    """The walk's action for each node kind id."""
    table: NDArray[np.int64]
    """A row for each node kind id; then one for errors and one for plain strings."""
    labels: list[str]
    """The text of each shared kind and operator, at `kind * len(OPERATOR_NAMES) + operator`."""
    label_hashes: NDArray[np.int64]
    """For each label, Java's hash of "(" + label, and 31 to the power of that text's length."""
    function_ids: frozenset[int]

    @property
    def string_id(self) -> int:
        """The kind id given to a template string that interpolates nothing."""
        return len(self.table) - 1


def java_hash(text: str) -> int:
    """Java's `String.hashCode` of ASCII text, unsigned: code2vec's hash of a path."""
    value = 0
    for code in text.encode():
        value = (31 * value + code) & 0xFFFFFFFF
    return value


@cache
def load_grammar(language: Language) -> Grammar:
    module, function = language.grammar.split(":")
    parser = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    count = parser.node_kind_count
    entries = [(parser.node_kind_for_id(kind) or "", parser.node_kind_is_named(kind)) for kind in range(count)]
    entries += [("ERROR", True), ("character_literal", True)]
    described = [_describe(language, name, named) for name, named in entries]
    shared_ids = {shared: index for index, shared in enumerate(dict.fromkeys(shared for shared, _, _ in described))}
    table = np.array(
        [
            (
                role,
                shared_ids[shared],
                0 if named else OPERATOR_NAMES.index(_OPERATORS.get(name, "")),
                _READINGS.get(shared, SPACELESS),
                shared in kinds.SEQUENCES,
                shared in kinds.POSITIONAL,
                shared in kinds.OPERATED,
                java_hash(name),
            )
            for (name, named), (shared, _, role) in zip(entries, described, strict=True)
        ],
        np.int64,
    )
    labels = [_label(shared, operator) for shared in shared_ids for operator in OPERATOR_NAMES]
    hashes = [(java_hash("(" + label), pow(31, len(label) + 1, 2**32)) if label else (0, 0) for label in labels]
    return Grammar(
        language,
        parser,
        bytes(action for _, action, _ in described[:count]).ljust(ERROR_ID + 1, bytes([DESCEND])),
        table,
        labels,
        np.array(hashes, np.int64),
        frozenset(kind for kind, (shared, _, _) in enumerate(described) if shared == "function"),
    )


def _describe(language: Language, name: str, named: bool) -> tuple[str, int, int]:
    """Return a node kind's shared kind, action and role."""
    if not named:
        if name in kinds.KEYWORDS.split():
            return "modifier", EMIT, NODE
        return "token", DROP if name in kinds.PUNCTUATION else EMIT, TOKEN
    if name in language.functions.split():
        return "function", NEST, UNIT
    if name in language.scopes.split():
        return "class", NEST, UNIT
    shared = language.kinds.get(name) or _SHARED.get(name, name)
    if shared == "token":
        return shared, EMIT, TOKEN
    action = EMIT if shared in kinds.ATOMS else {"ignored": DROP, "template": TEMPLATE}.get(shared, DESCEND)
    if name in kinds.PUNCTUATED.split():
        action = PUNCTUATED
    elif name == ("expression_statement" if language.docstrings else "jsx_expression"):
        action = STATEMENT  # Such a node may hold nothing but a comment or a docstring.
    return shared, action, TRANSPARENT if shared == "transparent" else NODE


def _label(shared: str, operator: str) -> str:
    if not operator:
        return shared
    if shared not in kinds.OPERATED:
        return ""
    if shared == "binary":
        shared = "comparison" if operator in kinds.COMPARISONS else "logic" if operator in kinds.LOGIC else shared
    return f"{shared}:{operator}"
