"""The name of the function at a line of a changed file: the true one, or none."""

import re
from typing import Literal

from gitvec.commits.reading.edit import parsed_version
from gitvec.commits.reading.sources import SourceChange
from gitvec.errors import SkipError
from gitvec.syntax.grammar import load_grammar
from gitvec.syntax.parser import parse
from gitvec.syntax.text.excerpt import excerpt_around
from gitvec.syntax.text.outline import function_around
from gitvec.syntax.text.plain import text_kind
from gitvec.syntax.units import is_sound_until, unit_at

_LONGEST_EXCERPT = 250_000
"""A statement of more bytes is a table of data, which would be parsed again for each line of evidence."""
_FUNCTION_BODY = re.compile(rb"\)[\s\w]*+\{")
_LONE_ARGUMENT = re.compile(rb"\w+\((?!void)\w+\)")


def function_at(source: SourceChange, line: int, side: Literal["added", "removed"]) -> str | None:
    """Return the function at a line, or outside one the class. Lines count from 1, in the whole file."""
    version = 0 if side == "removed" else 1
    text = (source.before, source.after)[version]
    kind = text_kind(source.path, text)
    if source.fragment:
        skipped = source.fragment[:2][version]
        preamble = source.language.preamble if source.language else b""
        return function_around(text, kind, max(line - 1 - skipped, 0), source.fragment[2], preamble)
    if not source.language or (kind in ("c", "h") and not _FUNCTION_BODY.search(text)):
        return function_around(text, kind, line - 1)
    # C has no nested functions, so its layout names them as well as a parser does, and far sooner.
    if kind == "c" and (name := function_around(text, kind, line - 1)) and not _may_be_mistaken(name, text):
        return name
    grammar, blocks = load_grammar(source.language), source.language.blocks
    try:
        if blocks and (excerpt := excerpt_around(text, kind, line - 1, indented=blocks == "indentation")):
            if len(excerpt[0]) > _LONGEST_EXCERPT:
                return function_around(text, kind, line - 1)
            root = parse(grammar, excerpt[0]).root_node
            if not root.has_error:
                return unit_at(grammar, root, *excerpt).name
        parsed, root = parsed_version(source, source.language, version)
    except SkipError:
        return function_around(text, kind, line - 1)
    unit = unit_at(grammar, root, parsed, line - 1)
    # A macro that breaks one part of a C file can give the next part a tree that is wrong and has no error.
    is_doubtful = (root.has_error or not unit.name) if source.language.preprocessed else unit.node.has_error
    if not is_doubtful:
        return unit.name
    return function_around(text, kind, line - 1) or (unit.name if is_sound_until(unit.node, line - 1) else None)


def _may_be_mistaken(name: str, text: bytes) -> bool:
    """Whether a name may be a macro, as in `PHP_FUNCTION(strlen)`, or a type, as in `Row (*rows(void))[4]`."""
    line = text.find(f"\n{name}(".encode()) + 1  # If no later line begins so, the first one may.
    return name.isupper() or bool(_LONE_ARGUMENT.match(text, line)) or f"{name} (*".encode() in text
