"""Decide from a file's path and text whether it is code to analyse, and whether it is a test."""

import re
from functools import lru_cache

from gitvec.errors import Reason, SkipError
from gitvec.syntax.languages import LANGUAGES, Language

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}

_INTERPRETERS = {
    "python": ".py", "pypy": ".py", "node": ".js", "nodejs": ".js", "deno": ".ts", "ts-node": ".ts", "ruby": ".rb",
    "php": ".php", "perl": ".pl", "sh": ".sh", "bash": ".sh", "dash": ".sh", "ksh": ".sh", "zsh": ".sh",
}  # fmt: skip
_SHEBANG = re.compile(rb"#! *\S*/(?:env +(?:-\S+ +)*)?([a-z-]+)[\d.]*(?:\s|$)")
_PHP_START = re.compile(rb"\s*<\?(php\b|=|\s)")
# Files with these endings are often PHP that opens with markup.
_PHP_INCLUDES = frozenset(".inc .module .install .theme .engine .profile .thtml".split())

# Any other ending may be a language or a setting, so it never counts as harmless.
_DOCUMENTATION = frozenset(
    """adoc ai apt asciidoc avi avif bib bmp cff cur doc docx eot eps flac gif heic icns ico jpeg jpg license log m4a
    man markdown md mdx mo mov mp3 mp4 odg odp ods odt ogg ogv org otf pdf png po pod pot ppt pptx psd qm rdoc rst rtf
    svg tex texi textile tif tiff ttc ttf txt wav webm webp wiki woff woff2 xcf xlf xliff xls xlsx
    1 2 3 4 5 6 7 8""".split()
)
# Paths whose ending suggests prose, but which a program reads.
_WORKING_TEXT = re.compile(
    r"(?i)(^|/)(cmakelists|conanfile|meson_options|robots|runtime|entry_points|packages|version"
    r"|[^/]*(requirements|constraints|(allow|deny|block|black|white)[-_]?list|allowed|blocked|banned)[^/]*"
    r"|(requirements|conf|configs?|etc|rules|main/resources|META-INF)/(.*/)?[^/]*)\.txt$"
    r"|(^|/)(templates?|views|e?mails?|prompts)/.*\.(txt|md|tex)$|\.so(\.\d+)+$|\d\.\d$"
)
_DOCUMENTATION_FOLDER = re.compile(r"(?i)(^|/)(docs?|documentation|man|manual|\.github|\.gitlab)/")
_PROSE_NAME = re.compile(
    r"(^|/)((?i:(readme|licen[sc]e|authors|copy(right|ing)|notice|thanks|todo|credits)"
    r"([-_][^/.]*)?(\.(txt|md|rst))?)"
    r"|(README|LICEN[SC]E|COPYING|NOTICE|AUTHORS|CHANGES|CHANGELOG|ChangeLog|NEWS)[-_.][^/]*"
    r"|INSTALL|CONTRIBUT(ORS|ING)|MAINTAINERS|HACKING|BUGS|FAQ|PATENTS|UPGRADING|\.mailmap)$"
)
# Narrower than `_CHANGELOG`, which also matches a page called history.html and a database's changelog.xml.
_PROSE_CHANGELOG = re.compile(
    r"(?i)(^|/)((change_?logs?|changes|news|history|release[-_]?notes|whatsnew)([-_.][^/.]*\d[^/.]*)*"
    r"|(changelog|release[-_]?notes)\.html?|(docs?|xdocs|changes)/(.*/)?(changelog|changes)\.xml"
    r"|(changelogs/(fragments|unreleased)|release[-_]?notes|\.changes|\.chloggen)/.*\.ya?ml"
    r"|(changelog(\.d)?|changes|news(fragments)?)/[^/]*\.(bugfix|security|misc|feature|removal))$"
)
_TEMPLATE_MARK = re.compile(rb"\{\{|\{%|<%|<\?php|<#|\$\{|#!(?<=\A#!)")
# Search lower-cased text: ignoring case is several times slower. Each alternative opens with a fixed character.
_SCRIPT_IN_IMAGE = re.compile(
    rb"<(\w+:)?(script|foreignobject)|javascript:|o(?<=\so)n[a-z]+\s*=|<!entity\s+\S+\s+system"
)
_MDX_SAMPLE = re.compile(rb"(?ms)^[ \t]*+(`{3,}+|~{3,}+).*?(?:^[ \t]*+\1|\Z)")
_MDX_QUOTE = re.compile(rb"`[^`\n]*`")
_MDX_CODE = re.compile(rb"\A\n?(?:import|export)\s|\{|<[A-Za-z>]")
_QT_TRANSLATION = re.compile(rb"\s*(<\?xml|<!DOCTYPE TS|<TS[ >])|(?s:.*?)</source>\s*<translation[ >]")
# Except for `_COPIED_PATH`, the next patterns are searched for in a path with a slash in front. Each alternative opens
# with a fixed character, so that the search can skip all other characters.
_LOCK_FILE = re.compile(
    r"\.lock(file)?$|\.lock\.(json|ya?ml|hcl)$|-lock\.(json|ya?ml|hcl)$"
    r"|/(go(\.work)?\.sum|npm-shrinkwrap\.json|Package\.resolved)$"
)
_CHANGELOG = re.compile(
    r"(?i)/((change_?logs?|changes|news|history|release[-_]?notes|whatsnew)([-_.][^/]*)?"
    r"|(\.changeset|changelogs?|changelog\.d|changes|news(fragments)?|release[-_]?notes|releases)/.*"
    r"\.(md|rst|txt|ya?ml|bugfix|security|misc|feature))$"
)
_LIBRARIES = "ace|angular|bootstrap|ckeditor|codemirror|dojo|extjs|fckeditor|jquery(-?ui)?|mootools|tiny_?mce|yui"
_ASSETS = "js|javascripts?|static|assets|public|webapp|webroot|wwwroot"
_EXCLUDED_PATH = re.compile(
    r"/(_vendor|vendored|node_modules|bower_components|third[-_]?party|3rd[-_]?party|Godeps|site-packages|\.yarn)/"
    r"|/dist/.*\.[cm]?js$|\.min\.(js|css)$|-min\.(js|css)$|\.bundle\.js$|\.pb\.(go|cc|h)$|\.pb\.gw\.go$"
    r"|_pb2(_grpc)?\.py$|\.(designer|g|generated)\.cs$|/zz_generated[^/]*\.go$|\.(js|css)\.map$"
    # These are browser libraries copied among a site's assets.
    rf"|/({_ASSETS})/(.*/)?({_LIBRARIES})/.*\.js$|/(js|static)/libs?/.*\.js$",
    re.IGNORECASE,
)
# In Java and its like, vendor is always the name of a package about sellers.
_DOUBTFUL_PATH = re.compile(r"(?i)/vendor/(?!.*\.(java|kt|cs)$)|-\d+\.\d+(\.\d+)?\.js$")
_OWN_FOLDERS = "controllers|models|views|pages|components|services|routes|api|policies|handlers|features|domain"
_COPIED_PATH = re.compile(
    rf"^Vendor/|^(?!(.*/)?(?i:{_OWN_FOLDERS})/vendor/)(.*/)?vendor/"
    rf"|(?i:(^|/)(({_LIBRARIES}|prototype|modernizr)[^/]*-\d+\.\d+|({_ASSETS}|libs?|scripts)/.*-\d+\.\d+(?=\.\d))"
    r"(\.\d+)?\.js$)"
)
_TEST_PATH = re.compile(
    r"/(?i:tests?|testing|specs?|__tests__|testdata|testsuite|fixtures|e2e|cypress|unittests?|fuzz)/"
    r"|/(tests?|conftest)[_.-][^/]*$|/Test[A-Z]\w*\.\w+$|T(?<=[a-z.]T)ests?/|T(?<=[a-z0-9A-Z]T)est(s?|Case)\.\w+$"
    r"|I(?<=[a-z]I)T\.java$|" + "|".join(rf"\{mark}(tests?/|(tests?|spec|unittest)\.\w+$)" for mark in "-_.")
)
_GENERATED_MARK = re.compile(
    rb"^\W*(Code generated .* DO NOT EDIT|<auto-?generated|Generated by the protocol buffer compiler"
    rb"|Autogenerated by Thrift|Generated by Cython|A Bison parser, made by|Generated By:J(avaCC|JTree)"
    rb"|(AUTO-GENERATED FILE|Automatically generated file|This file is auto-generated)\. +DO NOT MODIFY"  # Android's
    rb"|(This file is )?(automatically )?@generated\b)",
    re.MULTILINE,
)
_GENERATED_WORDS = b"enerated", b"Bison", b"AUTO-GEN"
_HEADER_BYTES = 1500
_MINIFIED_MEAN_LINE = 500
_MINIFIED_BYTES = 2000
# A history changes the same paths again and again.
_remembered = lru_cache(maxsize=8192)


@_remembered
def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(_suffix(path))


def true_suffix(path: str, text: bytes) -> str:
    """Return the ending that says what a file holds: its own, unless that has no grammar and the text shows another."""
    suffix = _suffix(path)
    if suffix in _BY_SUFFIX:
        return suffix
    if _PHP_START.match(text) or (suffix in _PHP_INCLUDES and b"<?php" in text):
        return ".php"
    shebang = _SHEBANG.match(text)
    return _INTERPRETERS.get(shebang[1].decode(), suffix) if shebang else suffix


@_remembered
def is_documentation(path: str, executable: bool = False) -> bool:
    """Whether a path names prose, a changelog or media. Where `needs_content`, the text has the last word."""
    suffix = _suffix(path)
    if suffix in _BY_SUFFIX:
        return False
    if _PROSE_NAME.search(path) or _PROSE_CHANGELOG.search(path):
        return suffix[1:] in _DOCUMENTATION or not executable
    if suffix[1:] not in _DOCUMENTATION:
        return False
    if not _WORKING_TEXT.search(path):
        return True
    return bool(_DOCUMENTATION_FOLDER.search(path)) and not re.search(r"(?i)requirements[^/]*\.txt$|cmakelists", path)


@_remembered
def needs_content(path: str) -> bool:
    """Whether a file may be code or documentation, and only its text can tell."""
    suffix = _suffix(path)
    if suffix == ".txt":
        return not (_DOCUMENTATION_FOLDER.search(path) or _PROSE_NAME.search(path) or is_changelog(path))
    return suffix in (".svg", ".ts", ".mdx")


def changes_only_prose(path: str, before: bytes, after: bytes) -> bool:
    """Whether the text of a file that `needs_content` shows its change to be one of documentation."""
    if _suffix(path) == ".mdx":
        return _mdx_code(before) == _mdx_code(after)
    return all(_is_prose(path, text) for text in (before, after) if text)


def _mdx_code(text: bytes) -> list[bytes]:
    """Return the paragraphs of an MDX page that are run: imports, exports, and those with elements or braces."""
    found, open_braces = [], 0
    for paragraph in _MDX_SAMPLE.sub(b"", text).split(b"\n\n"):
        if open_braces > 0 or _MDX_CODE.search(_MDX_QUOTE.sub(b"", paragraph)):
            found.append(paragraph.strip())
            open_braces = max(open_braces + paragraph.count(b"{") - paragraph.count(b"}"), 0)
    return found


def _is_prose(path: str, text: bytes) -> bool:
    """Whether one version of a file is prose, a translation or a plain image."""
    suffix = _suffix(path)
    if suffix == ".ts":
        return bool(_QT_TRANSLATION.match(text[:_HEADER_BYTES]))
    if not is_documentation(path):
        return False
    return not (_SCRIPT_IN_IMAGE.search(text.lower()) if suffix == ".svg" else _TEMPLATE_MARK.search(text))


def is_wanted(path: str) -> bool:
    """Whether a scan may read a file's content."""
    return needs_content(path) or not is_documentation(path, executable=True)


@_remembered
def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(f"/{path}"))


@_remembered
def is_plainly_code(path: str, marked: bool | None) -> bool:
    """Whether a path has a grammar by its ending, and nothing in it suggests that it is vendored or generated."""
    if not language_of(path) or is_excluded(path, marked):
        return False
    return marked is False or not _DOUBTFUL_PATH.search(f"/{path}")


@_remembered
def is_changelog(path: str) -> bool:
    return bool(_CHANGELOG.search(f"/{path}"))


@_remembered
def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(f"/{path}"))


@_remembered
def is_excluded(path: str, marked: bool | None) -> bool:
    """Whether a path is vendored or generated. `marked` is what .gitattributes says, if anything."""
    if marked is not None:
        return marked
    return bool(_EXCLUDED_PATH.search(f"/{path}") or (_DOUBTFUL_PATH.search(f"/{path}") and _COPIED_PATH.search(path)))


def source_text(content: bytes, marked: bool | None = None) -> bytes:
    """Return the text to parse: no byte-order mark, and every line ending in one line feed."""
    if content.find(0, 0, 8000) >= 0:  # Git tells binary files in the same way.
        raise SkipError(Reason.BINARY)
    text = content.removeprefix(b"\xef\xbb\xbf")
    if text.find(b"\r") >= 0:
        text = text.replace(b"\r\n", b"\n")
    if marked is None and (is_minified(text) or _is_generated(text[:_HEADER_BYTES])):
        raise SkipError(Reason.EXCLUDED)
    return text + b"\n" if text and not text.endswith(b"\n") else text


def _is_generated(header: bytes) -> bool:
    # Nearly all files fail the plain search, which is far quicker than the pattern.
    return max(map(header.find, _GENERATED_WORDS)) >= 0 and bool(_GENERATED_MARK.search(header))


def is_minified(text: bytes) -> bool:
    # An ordinary file has enough lines in its first eighth alone.
    if len(text) < _MINIFIED_BYTES or _MINIFIED_MEAN_LINE * text.count(b"\n", 0, len(text) // 8) > len(text):
        return False
    # Minifiers drop the spaces around operators too, which tells their work from one long string.
    return len(text) > _MINIFIED_MEAN_LINE * (text.count(b"\n") + 1) and (
        text.count(b";") + text.count(b",") > max(text.count(b"; ") + text.count(b", "), 1) * 10
    )


@_remembered
def _suffix(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[dot:].lower() if (dot := name.rfind(".")) > 0 else ""
