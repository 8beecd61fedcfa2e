"""Name the function around a line from indentation alone, for text that has no trustworthy syntax tree."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from gitvec.syntax.text.regions import CODE, regions_of
from gitvec.syntax.tokens import as_array

_C = frozenset("c cc cpp cxx c++ h hh hpp hxx h++ inl ipp tcc m mm xs inc y cu".split())
_SCRIPTS = frozenset("js jsx mjs cjs ts tsx mts cts vue svelte".split())
# In these kinds of file a function needs no keyword: `name(...) {` is enough.
_WITHOUT_KEYWORD = _C | _SCRIPTS | frozenset("java cs dart d vala sh bash zsh".split())
_WITH_KEYWORD = frozenset(
    """py pyi pyw pyx rb rake ru php phtml php3 php4 php5 ctp go rs kt kts scala swift groovy gradle pl pm lua ex exs
    sol zig ps1 vim jl""".split()
)
_KEYWORDS = frozenset(
    """if else elif for foreach while do switch case catch try finally return throw new delete await yield with using
    lock fixed synchronized sizeof typeof defined function async static void int char __attribute__ __declspec
    noexcept decltype alignas requires assert super this""".split()
)
_STATEMENT = re.compile(r"\b(else|return|new|await|throw|case|do|if|for|while|yield)\b|[=.}(]")
_FUNCTION = re.compile(
    r"(?:^|[\s(=:])(?:function|func|fn|fun|defp?|sub)\b[\s*&]*(?:\([^()]*\) +(?=\w+[(\[])|<[^()]*?> *)?"
    r"(?:[\w$<>]+[.:]+)*([\w$][-\w$]*+[?!]?)(?!\.)"
)
_ASSIGNED = re.compile(r"([\w$]+) *[=:] *(?:async\b *)?(?:function\b|(?:<[^()]*>)?(?:\(\)(?: *:[^=]*)?|[\w$]+) *=>)")
_CLASS = re.compile(r"(?:\w+ +)*(?:class|interface|trait|module|object|contract|enum|struct) +([\w$]+)")
_CALL = re.compile(r"(operator *(?:\(\)|[^\w\s(]+)|[~#]?[\w$]+) *(?:<[^()]*>)? *\((?=(\x01?))")
_MACRO = re.compile(r"__\w*|_[A-Z]\w*_|[A-Z\d_]+")
_PARAMETERS = re.compile(r"[A-Za-z_]\w*[\s*&]+\w|^\s*void\s*$")
_OLD_STYLE = re.compile(r"\b(\w++) *\(\s*\w+(?:\s*,\s*\w+)*\s*\)\s*\w[^{}]*;\s*\{")
# A line among a constructor's initializers, or among a header's parameters, can look like a header itself.
_INITIALIZER = re.compile(r"(\)\s*(noexcept\s*)?:|,)\s*\n|\n\s*(,|:[^:])")
_NO_STATEMENT = re.compile(r"\s*(#|\w+ *:$|$)")
_CONTINUATION = re.compile(r"\s*([{})\]]|end\b)")
_HEADER_LINES, _HEADER_CHARACTERS, _TAB_COLUMNS = 40, 1000, 8
_SPACE, _ABOVE_SPACE = np.uint8(32), np.uint8(255 - 32)


def function_around(text: bytes, kind: str, row: int, heading: str | None = None, preamble: bytes = b"") -> str | None:
    """Return the function around a line, counted from 0, or outside one the class.

    For a hunk of a patch, `heading` is the text of its `@@` line, and `preamble` what makes the lexer take it for code.
    A hunk may begin inside a method, so a class that only the heading names is never returned.
    """
    if kind not in _WITHOUT_KEYWORD and kind not in _WITH_KEYWORD:
        return None
    lines = _code_lines(text, kind, preamble)
    for level, place in enumerate(_enclosing(lines, min(row, len(lines) - 1), kind)):
        if place < 0:
            if not heading or any(_defined_at(lines, earlier, kind) for earlier in range(row)):
                return None
            return _function_name(heading + "{", kind, nested=False)
        if name := _defined_at(lines, place, kind):
            return name
        if kind not in _C and (found := _CLASS.match(lines[place].lstrip())):
            return found[1] if level <= 1 else None  # A block in between may be a function of an unknown form.
    return None


@lru_cache(maxsize=4)
def _code_lines(text: bytes, kind: str, preamble: bytes) -> list[str]:
    """Return the lines with their comments and strings blanked."""
    source, regions = as_array(text), regions_of(preamble + text, kind)[len(preamble) :]
    highest = (regions == CODE) * _ABOVE_SPACE + _SPACE  # Outside code, only white space stays as it is.
    return bytes(np.minimum(source, highest)).decode(errors="replace").split("\n")


def _enclosing(lines: list[str], row: int, kind: str) -> Iterator[int]:
    """Yield a line and each line that opens a block around it, and last -1 if the text begins inside a block."""
    limit, before_body = _HEADER_CHARACTERS, False
    for place in range(row, -1, -1):
        if lines[place].startswith(_indents(limit)):  # Most lines are passed over, so this test must be quick.
            continue
        line = lines[place][:_HEADER_CHARACTERS].rstrip().expandtabs()
        if not line or ((kind in _C or kind in ("go", "cs")) and _NO_STATEMENT.match(line)):
            continue
        indent = len(line) - len(line.lstrip())
        # In old C the parameters are declared between the function's name and its body.
        if indent >= limit or (before_body and line.endswith(";")):
            continue
        before_body = kind in _C and line.startswith("{")
        is_closed = place < row and line.lstrip() in ("}", "};", "});", "end")
        if _CONTINUATION.match(line) and not is_closed:
            limit = indent + 1
            continue
        # A line without code lies in the block that the code before it opens, or else in the same block as that code.
        if not is_closed and (place == row or limit < _HEADER_CHARACTERS or line.endswith(("{", ":", ",", "("))):
            yield place
        if not (limit := indent):
            return
    yield -1


@cache
def _indents(columns: int) -> tuple[str, str]:
    """Return the spaces and the tabs that indent a line by at least so much."""
    return " " * columns, "\t" * -(-columns // _TAB_COLUMNS)


def _defined_at(lines: list[str], place: int, kind: str) -> str | None:
    """Return the name of the function whose definition begins on a line."""
    first = lines[place]
    if not first.strip() or (
        kind in _C and _INITIALIZER.search(f"{lines[place - 1][-80:] if place else ''}\n{first[:80]}")
    ):
        return None
    header = "\n".join(line[:_HEADER_CHARACTERS] for line in lines[place : place + _HEADER_LINES])[:_HEADER_CHARACTERS]
    if kind in _C and not first[0].isspace() and not first.rstrip().endswith(";"):
        old_style = _OLD_STYLE.search(header, 0, header.find("{") + 1)
        if old_style and not re.search(r"[;}]", header[: old_style.start()]) and old_style[1] not in _KEYWORDS:
            return old_style[1]
    return _function_name(header, kind, nested=first[0].isspace())


def _function_name(header: str, kind: str, *, nested: bool) -> str | None:
    first_line = header.partition("\n")[0]
    if kind not in _C and kind not in ("java", "cs") and (found := _FUNCTION.search(first_line)):
        return found[1]
    if kind not in _WITHOUT_KEYWORD:
        return None
    flat = _flattened(header)
    if kind in _SCRIPTS and (found := _ASSIGNED.search(flat.replace("\x01", "").partition("\n")[0])):
        return found[1]
    if not flat.endswith("{"):
        return None
    if kind not in _C and ("(" not in first_line or first_line.lstrip().startswith("[")):
        return None
    # What follows a colon is a constructor's list of initializers or a return type.
    calls = [call for call in _CALL.finditer(re.split(r"(?<=\))\s*:(?!:)", flat)[0]) if call[1] not in _KEYWORDS]
    if not calls or _STATEMENT.search(re.sub(r"@?[\w.]+ *\(+\x01?\)|\w\.\w", "", flat[: calls[0].start()])):
        return None
    if kind not in _C:
        calls = [call for call in calls if not flat[: call.start()].endswith(("@", "."))]
        # Without semicolons, a call on one line could pass for the header of a block further down.
        is_header = len(calls) == 1 and not re.search(r"\)\s*\n\s*(?!throws|where)[\w$]", flat[calls[0].start() :])
        return calls[0][1] if is_header else None
    # Attribute macros stand before and after the name. They are spelled as macros, and declare no parameters.
    best = max(reversed(calls), key=lambda call: (bool(call[2]), not _MACRO.fullmatch(call[1])))
    is_loop_macro = nested and not flat[: best.start()].strip() and not re.match(r"~?[A-Z]\w*[a-z]", best[1])
    return None if is_loop_macro else best[1]


def _flattened(header: str) -> str:
    """Return a header up to its first brace or semicolon, with the contents of its brackets taken out.

    A pair of brackets that declared parameters keeps the mark \\x01.
    """
    parts, depth, start = [], 0, 0
    for found in re.finditer(r"[(){};]", header):
        if found[0] == "(":
            if not depth:
                parts.append(header[start : found.end()])
                start = found.end()
            depth += 1
        elif not depth:
            return "".join(parts) + header[start : found.end()]
        elif found[0] == ")" and not (depth := depth - 1):
            parts.append("\x01" if _PARAMETERS.search(header[start : found.start()]) else "")
            start = found.start()
    # An `@@` line holds only the first line of a header, which may end among the parameters.
    is_cut = depth and "\n" not in header
    return "".join(parts) + ("\x01){" if is_cut else "")
