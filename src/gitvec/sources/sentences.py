"""The real sentences of a README, without its headings, contents, code and markup."""

import re
from collections.abc import Iterator
from itertools import islice

_READ_CHARACTERS = 12_000
_CANDIDATES = 5
_SHORTEST, _LONGEST = 20, 300
# No quantifier that can fail is unbounded, since a README is untrusted.
_FENCED = re.compile(r"(?ms)^[ \t]{0,8}```.*?(^[ \t]{0,8}```|\Z)")
_HEADING = re.compile(r"(?m)^(#.*|=+ .*|h\d\. .*|.+\n[=~#*^+-]{3,} *|[=~#*^+_-]{3,} *)$")
_NO_SENTENCE = re.compile(r"(?m)^[ \t]{0,8}(\$ |>>> |\| |\+[-=]|> {0,2}\[!).*$")
_MENU = re.compile(r"([^·•|.]{1,30} [·•|] ){2}|English [·•|/] ")
_BULLET = re.compile(r"(?m)^[ \t]{0,12}([*+•-]|\d{1,2}\.)[ \t]+")
_LINK = re.compile(r"\[[^\[\]]{0,200}\]|`[^`]{1,200}`_|\|[\w .-]{1,40}\|")
_MARKUP = re.compile(
    r"!\[[^\]]{0,200}\]|\|[\w .-]{1,40}\|_?|:[a-z_]{2,30}:|<[^<>]{0,200}>?`_+|`_+|[*`\[\]]|(?<!\w)_+|_{1,3}(?!\w)"
    r"|\\(?=[#*_\[\]()])|(?m:^[ \t]{0,8}>)|[=-]{3,}|\(\s{0,3}\)|[\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]"
)
_ASIDE = re.compile(
    r"(?i)^\W{0,3}(note|warning|important|notice|attention|update|news|copyright|licen[sc]e|please|see|if you|read th"
    r"|for (more|the|full)|check out|join|thanks?|this (branch|readme|document|file)|you are (viewing|looking)|sponsor"
    r"|documentation|homepage|website|author|build status|latest|install|pip|npm|to install|translations?"
    r"|by|as of|i|we (have|would)|you need|don't|looking for|version)\b|©|\(c\) \d"
    r"|\b(table of contents|no longer (actively |being )?(maintained|supported|developed)|unmaintained|deprecated"
    r"|(has|have|is|was) (been |now )?(moved|archived)|looking for (new )?maintainers|all rights reserved"
    r"|licensed under|sponsor(s|ed)|donat(e|ions?)|ukrain\w+|maintained by)\b"
)
_DEFINITION = re.compile(r"(?i)an? |\S+( \S+){0,4} (is|are) (an?|the) ")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<!\b[A-Z])[.!?](?= [^a-z])|[\u3002\uff01]")


def first_sentence(prose: str) -> str:
    """Return the first sentence that says something about the project. A very short one takes the next along."""
    first = list(islice(paragraphs(prose), _CANDIDATES))
    # "Tool is a ..." is preferred to a slogan or a notice above it, and any paragraph to a list's item.
    text, _ = min(first, key=lambda found: (found[1], not _DEFINITION.match(found[0])), default=("", False))
    return shortened(next(split_sentences(text), ""))


def split_sentences(paragraph: str) -> Iterator[str]:
    start = 0
    while end := _SENTENCE_END.search(paragraph, start + _SHORTEST):
        yield paragraph[start : end.end()].lstrip()
        start = end.end()
    if rest := paragraph[start:].lstrip():
        yield rest.removesuffix(":")


def shortened(sentence: str) -> str:
    return sentence if len(sentence) <= _LONGEST else sentence[: _LONGEST - 3].rsplit(" ", 1)[0] + "..."


def opening(prose: str, characters: int) -> str:
    """Return the first sentences, up to this length."""
    return " ".join(text for text, _ in paragraphs(prose))[:characters]


def sections(prose: str) -> list[str]:
    """Return the texts between the headings."""
    return _HEADING.split(_FENCED.sub("", prose[:_READ_CHARACTERS]))[::2]


def paragraphs(prose: str) -> Iterator[tuple[str, bool]]:
    """Yield each paragraph or list item that is mostly plain words, and whether it is an item."""
    text = _NO_SENTENCE.sub("", _HEADING.sub("", _FENCED.sub("", prose[:_READ_CHARACTERS])))
    for block in re.split(r"\n[ \t]*\n", _BULLET.sub("\n\n\0", text)):
        line = " ".join(_MARKUP.sub("", block.replace("\0", "")).split())
        line = re.sub(r" (?=[,.](?!\w))", "", line)  # A link's target leaves a space behind.
        words, unlinked = _word_count(line), _word_count(_LINK.sub("", block))
        is_code = sum(map(line.count, "={}();/\\|")) > 0.08 * len(line)
        is_aside = _ASIDE.search(line[:_LONGEST]) or _MENU.match(line)
        if words >= 3 and 3 * unlinked >= words and not is_code and not is_aside:
            yield line, "\0" in block


def _word_count(text: str) -> int:
    """Chinese and Japanese have no spaces, so there two characters count as a word."""
    return len(re.findall(r"[\u3040-\u9fff]{2}|[^\W\d_]+\S*", text))
