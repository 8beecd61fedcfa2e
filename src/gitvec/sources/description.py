"""The sentence that is shown for a repository whose list and host give none.

No model reads it, so that it can get better without changing any vector.
"""

import re
from itertools import islice

from gitvec.sources.metadata import Metadata
from gitvec.sources.sentences import first_sentence, paragraphs, sections, shortened, split_sentences

_PARAGRAPHS = 12
_TITLE_LINES = 8
_NAME_WORDS = 4
_BUILD_FILE = re.compile(r"(?i)\b(parent|pom|aggregator|monorepo)\b|\b(project|release|skeleton app)\.?$")
_BUILD_FILE_WORDS = 7
_DEFINES = re.compile(
    r"(?i)(?P<subject>\S+( \S+){0,3}?)( \([^()]{1,80}\))?,? "
    r"(is (an?|the|one of)|are (an?|the)|provides|implements|lets you|allows|enables|aims to|helps) "
)
_SAYS_WHAT_IT_IS = re.compile(r"(?i)an? |this \w+ (contains|is an?) |\S+( \S+){0,5} (is|are) (an?|one of) ")
_CHORE = re.compile(
    r"(?i)\b(you|your|we|our|please|run|make|install\w*|instructions|download|documentation|docs|contribut\w+"
    r"|branch|fork\w*|version \d|v?\d+\.\d+|(available|found) (at|on|in|from)|mailing list|issues?|maint\w+"
    r"|welcome|readme|coverage|developer|author|licen[cs]\w+|migrat\w+|merged|start using|originally)\b"
    r'|image::|="|\$\d|^"'
)
_TAGLINE = re.compile(r"(?m)^[#= ]{0,8}(?P<name>[\w.+-]{2,40})( [-\u2013\u2014]{1,2}|:) (?P<says>\w[^\n#=|]{10,150})$")


def describe(manifest: Metadata, prose: str) -> str:
    """Take the manifest's description, or else the README's first sentence.

    Where those are about building or maintaining the project, a later sentence that defines it is preferred.
    """
    if manifest.description and not _is_about_the_build(manifest.description):
        return manifest.description
    first = first_sentence(prose)
    # A later section may be about anything, so its sentence is no better than the manifest's unless it is a definition.
    if manifest.description and not _defines(first, manifest.title):
        first = first_sentence(_introduction(prose))
    if first and (_SAYS_WHAT_IT_IS.match(first) or _defines(first, manifest.title) or not _CHORE.search(first)):
        return first
    sentences = (sentence for text, _ in islice(paragraphs(prose), _PARAGRAPHS) for sentence in split_sentences(text))
    definition = next((sentence for sentence in sentences if _defines(sentence, manifest.title)), "")
    return shortened(definition) or _tagline(prose, manifest.title) or manifest.description or first


def _introduction(prose: str) -> str:
    """Return the first section that has a real sentence."""
    return next((section for section in sections(prose) if any(paragraphs(section))), "")


def _is_about_the_build(description: str) -> bool:
    return len(description.split()) <= _BUILD_FILE_WORDS and bool(_BUILD_FILE.search(description))


def _defines(sentence: str, title: str) -> bool:
    found = _DEFINES.match(sentence)
    return bool(found and _names(found["subject"], title))


def _tagline(prose: str, title: str) -> str:
    """Find a heading such as "Tool - a player of songs"."""
    lines = "\n".join(islice(filter(None, map(str.strip, prose.splitlines())), _TITLE_LINES))
    return next((found["says"] for found in _TAGLINE.finditer(lines) if _names(found["name"], title)), "")


def _names(subject: str, title: str) -> bool:
    """Whether some words stand for the project, as "Apache Kafka" and "this library" do for `kafka-parent`."""
    if re.fullmatch(r"(?i)this (library|package|project|module|plugin|gem|crate|tool)", subject):
        return True
    ours, theirs = (re.findall(r"[^\W_]+", text.lower()) for text in (title, subject))
    is_one_name = len(theirs) <= _NAME_WORDS
    return bool(ours) and is_one_name and (ours[0] in theirs or "".join(ours) in "".join(theirs))
