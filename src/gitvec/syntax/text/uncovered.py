"""Find a change that two equal syntax trees hide.

A grammar can swallow text in an error or drop a prefix that it does not know, and tools obey some comments. So
where the trees show no change, the words of the text are compared too.
"""

import numpy as np
from tree_sitter import Node

from gitvec.syntax.grammar import Grammar
from gitvec.syntax.text.cutting import MARGIN
from gitvec.syntax.text.lexer import Lexed, lex, lex_change
from gitvec.syntax.text.plain import TextChange, compared, obeyed_change, selected, text_change
from gitvec.syntax.text.regions import STRING
from gitvec.syntax.tokens import as_array
from gitvec.syntax.units import is_comment

# Formatters add and remove these. Where they matter, they change a tree that has no error.
_IS_PUNCTUATION = np.zeros(256, bool)
_IS_PUNCTUATION[list(b"(),;\\")] = True
# The trees leave out these nodes too, but they are not comments.
_NOT_COMMENTS = frozenset(["string_start", "string_end", "interpolation_start", "uninterpreted"])
_SPACE, _NEWLINE = b" \n"


def uncovered_change(
    grammar: Grammar, roots: tuple[Node, Node], parsed: tuple[bytes, bytes], originals: tuple[bytes, bytes]
) -> TextChange | None:
    """`parsed` holds the texts that the trees were built from, and `originals` the same with all their comments."""
    kind = grammar.language.suffixes.split()[0][1:]
    commented = originals if grammar.language.preprocessed else parsed
    if any(b"\r" in text for text in commented):  # Compilers end a line there, and the grammars do not.
        return text_change(*commented, kind)
    if compared(*lex_change(*parsed, kind, MARGIN)):
        old, new = (_code(grammar, root, text, kind) for root, text in zip(roots, parsed, strict=True))
        if change := compared(old, new):
            return change
    return obeyed_change(*lex_change(*commented, kind, MARGIN), kind)


def _code(grammar: Grammar, root: Node, text: bytes, kind: str) -> Lexed:
    """Return a text's tokens without the comments and punctuation that its tree accounts for."""
    source = as_array(text).copy()
    understood = np.zeros(len(text), bool)
    understood[root.start_byte : root.end_byte] = True
    nodes = [root]
    while nodes:
        node = nodes.pop()
        if node.is_error:
            understood[node.start_byte : node.end_byte] = False
        if node.type not in _NOT_COMMENTS and is_comment(grammar.actions, node):
            comment = source[node.start_byte : node.end_byte]
            comment[comment != _NEWLINE] = _SPACE
        else:
            nodes += node.named_children
    lexed = lex(source.tobytes(), kind)
    return selected(lexed, ~(understood & _IS_PUNCTUATION[source] & (lexed.regions != STRING)))
