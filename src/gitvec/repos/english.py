"""What a search, a keyword and a cluster's name need to know about English."""

import re
import unicodedata

from gitvec.repos.views.lexicon import Lexicon
from gitvec.repos.views.words import text_words

FUNCTION_WORDS = frozenset(
    """a about above after all allow allows also an and another any are as at be been before being between both but by
    can could did do does e each either eg etc even every few for from g get gives had has have helps her here his how
    i ie if in into is it its itself just let lets like make makes many may me might more most much must my need no nor
    not of off on one only onto or other others our out over own per provide provides providing s same she should so
    some something such t than that the their them then there these they this those through to too under up upon us use
    used uses using very via want was way we well were what when where whether which while who whose why will with
    within without would yet you your""".split()
)
FILLER_WORDS = frozenset(
    """able advanced aims apache awesome based beautiful best better blazing built collection complete designed easier
    easily easy elegant extensible extremely fast featured features flexible free friendly full fully good great high
    highly implementation implemented implements lib libraries library lightweight little made minimal modern module new
    official open package packages popular powerful project projects pure quick quickly really repo repository robust
    set simple simply small source support supports tiny tool tools various version written""".split()
)
"""Praise, and names for any piece of software. They do not tell one project from another."""

# Common words of other languages in the Latin alphabet, which mean nothing in English or in software.
_FOREIGN_WORDS = frozenset(
    """aplikasi avec biblioteca biblioteka bibliothek dans das de dei del della dengan der di dla du een ein eine
    einen eines el en et für het için ile il la las le les los mit och oder para por pour que sur um uma un una und une
    untuk van von voor y yang zu zum zur""".split()
)
_NAME_PARTICLE = re.compile(r"\b(de|van|von) (?=[A-Z][a-z])")


def is_english(text: str, known: Lexicon) -> bool:
    """Judge a few words. `known` holds a model's words, which include many names and abbreviations."""
    text = _NAME_PARTICLE.sub("", text)
    words = re.findall(r"(?<![\w.-])[^\W\d_]+(?![\w-])", unicodedata.normalize("NFC", text).lower())
    parts = text_words(text)
    english = sum(word in FUNCTION_WORDS and len(word) > 1 for word in words)
    foreign = sum(word in _FOREIGN_WORDS or not word.isascii() for word in words)
    # One foreign word among familiar ones is more likely a name, as in "Bézier curve editor".
    familiar = sum(part in known and part not in _FOREIGN_WORDS for part in parts)
    unfamiliar = len(parts) - familiar + sum(not word.isascii() for word in words)
    # Many foreign words look like two English ones joined, as "Datenbank" does, so those alone prove nothing.
    is_plain = any(part in known.rows for part in parts) or not unfamiliar
    return familiar > 0 and is_plain and not (foreign > english and 2 * unfamiliar >= familiar + 1)
