"""Parse source text within a limit of processor time, reusing the tree of a file's last version."""

import threading
import time
from collections import OrderedDict
from functools import lru_cache
from itertools import accumulate
from typing import Any

from tree_sitter import Parser, Tree

from gitvec.errors import Reason, SkipError
from gitvec.runtime import limits
from gitvec.syntax.align import hunks
from gitvec.syntax.grammar import Grammar
from gitvec.syntax.unclosed import defused

# Trees take about twenty times the memory of their text.
_REMEMBERED_BYTES = 6 * 2**20


def parse(grammar: Grammar, text: bytes, old_tree: Tree | None = None) -> Tree:
    parser, view = _parser(grammar, threading.get_ident()), memoryview(defused(text))
    deadline, earliest = (clock() + limits.PARSE_SECONDS for clock in (time.thread_time, time.monotonic))

    def is_late(*_: object) -> bool:
        # Reading the processor's clock takes a system call, and reading the wall clock does not.
        return time.monotonic() > earliest and time.thread_time() > deadline

    reuse: dict[str, Any] = {"old_tree": old_tree} if old_tree else {}  # The binding refuses None.
    try:
        return parser.parse(lambda offset, _: view[offset:], progress_callback=is_late, **reuse)
    except ValueError:
        parser.reset()  # Otherwise the next call would resume this parse.
        raise SkipError(Reason.PARSE_TIME) from None


class VersionParser:
    """Parses successive versions of files, paying only for what changed between them."""

    def __init__(self) -> None:
        self._latest: OrderedDict[tuple[Grammar, str], tuple[bytes, Tree]] = OrderedDict()
        self._bytes = 0

    def parse(self, grammar: Grammar, path: str, text: bytes) -> Tree:
        old_text, tree = self._latest.pop((grammar, path), (b"", None))
        self._bytes -= len(old_text)
        if tree is None or old_text != text:
            tree = parse(grammar, text, _edited(tree, old_text, text)) if tree and not _is_broken(tree) else None
            # Error recovery depends on the old tree, and a result must depend on the text alone.
            if tree is None or _is_broken(tree):
                tree = parse(grammar, text)
        self._latest[grammar, path] = text, tree
        self._bytes += len(text)
        while self._bytes > _REMEMBERED_BYTES:
            self._bytes -= len(self._latest.popitem(last=False)[1][0])
        return tree


@lru_cache(maxsize=256)
def _parser(grammar: Grammar, _thread: int) -> Parser:
    return Parser(grammar.parser)


def _is_broken(tree: Tree) -> bool:
    return tree.root_node.has_error


def _edited(tree: Tree, old_text: bytes, text: bytes) -> Tree:
    old_lines, lines = old_text.split(b"\n"), text.split(b"\n")
    # Each line lost its line feed, so line n starts n bytes after the sum of the lengths before it.
    old_sums, sums = (list(accumulate(map(len, side), initial=0)) for side in (old_lines, lines))
    tree = tree.copy()
    for start, stop, new_start, new_stop in hunks(old_lines[:-1], lines[:-1]):
        first = sums[new_start] + new_start
        old_end = first + old_sums[stop] - old_sums[start] + stop - start
        end = sums[new_stop] + new_stop
        tree.edit(first, old_end, end, (new_start, 0), (new_start + stop - start, 0), (new_stop, 0))
    return tree
