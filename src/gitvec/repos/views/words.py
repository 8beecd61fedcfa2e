"""The words of a repository's prose, paths, identifiers and imports."""

import re
from functools import lru_cache

_WORD_LETTERS = range(2, 25)
_IDENTIFIER_BYTES = bytes(byte if chr(byte).isalnum() and byte < 128 else ord(" ") for byte in range(256))
_NAME_PART = re.compile(r"(?:[A-Z]+(?![a-z])|[A-Z]?[a-z]+)(?:\d[a-z]+)?")
_HASH = re.compile(r"(?=.*\d)[0-9a-fA-F]{6,}")
_LICENCE = re.compile(rb"\A\s*(<\?php\s*)?(/\*[\s\S]{0,4000}?\*/|((//|#).*\n\s*){1,60})")
_IMPORT = re.compile(
    rb"\n[ \t]{0,8}(?:(?:import|using|use|from|require(?:_once)?|#[ \t]*include)[ \t(]+(?:static )?"
    rb"(?:[^\n'\"]{0,200}['\"<]([^\n'\">]{1,200})|([\w.:\\/<]{1,200}))"
    rb"|(?:(?:var|const|let) [^\n]{1,80}require\(|\} from )['\"]([^\n'\"]{1,200})"
    rb"|(?:\w+ )?\"([\w./-]{1,200})\"(?=\n))"  # a line of Go's import block
)
_IMPORT_BYTES = 8000
_LATIN_WORD = re.compile("[A-Za-z0-9\u00c0-\u024f]+")


def text_words(text: str) -> list[str]:
    """Split prose or a path into lower-case words, in order. The models know English alone."""
    return [word for name in _LATIN_WORD.findall(text) if name.isascii() for word in _name_words(name)]


def code_words(text: bytes) -> tuple[set[str], set[str]]:
    """Return the words of a source file below its licence, and those of what it imports."""
    if (header := _LICENCE.match(text)) and re.search(rb"(?i)licen[sc]e|copyright", header[0]):
        text = text[header.end() :]
    imports = b" ".join(map(b"".join, _IMPORT.findall(b"\n" + text[:_IMPORT_BYTES])))
    return _identifier_words(text), _identifier_words(imports)


def _identifier_words(text: bytes) -> set[str]:
    return set().union(*map(_identifier_parts, set(text.translate(_IDENTIFIER_BYTES).split())))


@lru_cache(maxsize=2**17)
def _identifier_parts(identifier: bytes) -> tuple[str, ...]:
    return () if identifier[:1].isdigit() else _name_words(identifier.decode(), False)


@lru_cache(maxsize=2**16)
def _name_words(name: str, whole_too: bool = True) -> tuple[str, ...]:
    """`ElasticSearch` is one word as well as two. In `neo4j` and `word2vec` the digit belongs to the word."""
    if len(name) > 60 or _HASH.fullmatch(name):
        return ()
    parts = [part.lower() for part in _NAME_PART.findall(name)]
    if whole_too and len(parts) == 2:
        parts.append("".join(parts))
    return tuple(singular(part) for part in parts if len(part) in _WORD_LETTERS)


def singular(word: str) -> str:
    """The models know words in this form, which is not always a real word: `cookies` becomes `cooky`."""
    if len(word) < 5 or not word.endswith("s") or word.endswith(("ss", "us", "is", "js", "os", "as", "ics")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "rches", "tches", "shes")) else word[:-1]
