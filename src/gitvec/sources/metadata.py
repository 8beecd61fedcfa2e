"""What a repository says about itself, in its README and its package manifests."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.parser import Parser
from typing import Any

_README = re.compile(
    r"(?i)read_?me([._-](?!md\b)[a-z]{2}([_-][a-z]{2})?)?"
    r"(\.(md|markdown|mdown|mkd|mdx|rst|txt|text|a(scii)?doc|asc|textile|rdoc|org|wiki))?"
)
_README_FOLDERS = ("", ".github", "docs", "doc")
_README_CHARACTERS = 30_000
_DESCRIPTION_CHARACTERS = 300
_XML_FIELDS = {
    "project/artifactId": "name",
    "project/description": "description",
    "package/metadata/id": "name",
    "package/metadata/description": "description",
    "package/metadata/tags": "keywords",
}
_CFG_LINES, _CFG_LINE_CHARACTERS = 2000, 400
# No quantifier is unbounded: a README is untrusted, and a scan to its end from each bracket would be quadratic.
_NOT_PROSE = re.compile(
    r"<!--[\s\S]{0,2000}?-->|</?[a-zA-Z][^<>]{0,500}>|!\[[^\]]{0,200}\](\([^()]{0,500}\)|\[[^\]]{0,100}\])"
    r"|(?<=\])(\([^()]{0,500}\)|\[[^\]]{0,100}\])|^\[[^\]]{0,100}\]:.*|^\.\. .*|^[ \t]{1,8}:[\w-]{1,20}:.*"
    r"|(image:{1,2})?(https?|git|ftp)://\S*|\b[\w.+-]{1,64}@[\w-]{1,64}\.[\w.]{2,64}|&#?\w{1,8};",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Metadata:
    title: str = ""
    description: str = ""
    topics: tuple[str, ...] = ()

    def over(self, other: "Metadata") -> "Metadata":
        """Fill the gaps from a source that is trusted less."""
        topics = tuple(dict.fromkeys(self.topics + other.topics))
        return Metadata(self.title or other.title, self.description or other.description, topics)


def readme_among(paths: Iterable[str]) -> str | None:
    """Choose the README at the root, or where GitHub would look next, or else the only one a folder down."""
    from gitvec.syntax.files import is_test  # Its patterns are slow to compile, and a search by name needs none.

    found = []
    for path in paths:
        folder, _, name = path.rpartition("/")
        match = _README.fullmatch(name) if "/" not in folder else None
        if match and (match[3] or not match[1]) and not is_test(path):
            translation = "" if not match[1] else "en" if match[1][1:3].lower() == "en" else "other"
            found.append(((*_README_FOLDERS, folder).index(folder), translation, not match[3], path))
    if not found or (min(found)[0] == len(_README_FOLDERS) and len(found) > 1):
        return None
    return min(found)[-1]


def prose(readme: str) -> str:
    """Drop badges, link targets, addresses and markup."""
    return _NOT_PROSE.sub("", readme[:_README_CHARACTERS].replace("\r\n", "\n"))


def is_manifest(path: str) -> bool:
    return ("/" not in path and _reader(path) is not None) or bool(re.fullmatch(r"[^/]*\.dist-info/METADATA", path))


def read_manifest(path: str, text: str) -> tuple[Metadata, str]:
    """Return a manifest's metadata, and its copy of the README if it has one."""
    reader = _reader(path.rpartition("/")[2])
    assert reader
    try:
        fields = reader(text)
        words = fields.get("keywords")
        topics = _strings(words if isinstance(words, list) else re.split(r"[,\s]+", "".join(_strings([words]))))
        title, description = ("".join(_strings([fields.get(key)])) for key in ("name", "description"))
    except (ValueError, AttributeError, TypeError, RecursionError):  # A broken manifest says nothing.
        return Metadata(), ""
    # A scope or a vendor is the owner's name, and ${...} a build variable.
    title, description = (re.sub(r"\$\{[\w.-]*\}", "", part) for part in (title.rpartition("/")[2], description))
    description = " ".join(description.split())[:_DESCRIPTION_CHARACTERS]
    return Metadata(title[:100], description, tuple(topics[:50])), "".join(_strings([fields.get("readme_text")]))


def _strings(values: Sequence[Any]) -> list[str]:
    texts = (value.encode(errors="replace").decode().strip() for value in values if isinstance(value, str))
    return [text for text in texts if text]


def _toml(text: str) -> Any:
    document = tomllib.loads(text)
    return document.get("project") or document.get("package") or document.get("tool", {}).get("poetry", {})


def _xml(text: str) -> dict[str, str]:
    """Read a pom.xml or a .nuspec up to its first error, since a long one is cut off and Maven is lenient."""
    from xml.etree import ElementTree  # A search imports this module too, and reads no manifest.

    if "<!ENTITY" in text:  # A declared entity can expand without bound.
        return {}
    parser: Any = ElementTree.XMLPullParser(["start", "end"])
    found: dict[str, str] = {}
    open_tags: list[str] = []
    with suppress(ElementTree.ParseError):
        parser.feed(text.lstrip())
        for event, element in parser.read_events():
            if event == "start":
                open_tags.append(element.tag.rpartition("}")[2])
                continue
            if key := _XML_FIELDS.get("/".join(open_tags[:4])):
                found[key] = "".join(element.itertext())
            open_tags.pop()
    return found


def _assignments(text: str) -> dict[str, str]:
    """Find the literal settings of a manifest that is a program, and so must not be run."""
    pattern = r"""(?i)\b(name|summary|description|keywords)[ \t]*=[ \t(\[]*(?:"([^"\n]{1,500})"|'([^'\n]{1,500})')"""
    found = {key.lower(): double or single for key, double, single in reversed(re.findall(pattern, text))}
    return found | ({"description": found["summary"]} if "summary" in found else {})


def _setup_py(text: str) -> dict[str, str]:
    """A custom command is a class with a description of its own. The arguments of `setup` win over what is above."""
    above, _, arguments = re.sub(r"(?m)^class .*(\n([ \t#].*|\r?$))*", "", text).rpartition("setup(")
    return _assignments(above) | _assignments(arguments)


def _setup_cfg(text: str) -> dict[str, str]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        # The parser's time grows with the square of a line's length, and of the number of bad lines.
        parser.read_file(line[:_CFG_LINE_CHARACTERS] for line in text.splitlines()[:_CFG_LINES])
        found = {key: value for key, value in parser.items("metadata") if not value.startswith(("file:", "attr:"))}
    except configparser.Error:
        return {}
    return found | ({"description": found["summary"]} if "summary" in found else {})


def _core_metadata(text: str) -> dict[str, Any]:
    message = Parser().parsestr(text, headersonly=True)
    fields = {"name": "Name", "description": "Summary", "keywords": "Keywords"}
    return {ours: message[theirs] for ours, theirs in fields.items()} | {"readme_text": message.get_payload()}


def _go_module(text: str) -> dict[str, str]:
    found = re.search(r"(?m)^module +(\S+)", text)
    return {"name": re.sub(r"/v\d+$", "", found[1])} if found else {}


_READERS: dict[str, Callable[[str], Any]] = {
    "package.json": json.loads,
    "composer.json": json.loads,
    "pyproject.toml": _toml,
    "Cargo.toml": _toml,
    "pom.xml": _xml,
    "nuspec": _xml,
    "setup.py": _setup_py,
    "gemspec": _assignments,
    "setup.cfg": _setup_cfg,
    "PKG-INFO": _core_metadata,
    "METADATA": _core_metadata,
    "go.mod": _go_module,
}


def _reader(name: str) -> Callable[[str], Any] | None:
    return _READERS.get(name) or _READERS.get(name.rpartition(".")[2])
