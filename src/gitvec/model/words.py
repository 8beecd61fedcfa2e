"""The words of a commit message or a function's name."""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

SECURITY_WORDS = re.compile(
    r"secur|vulnerab|exploit|attack|malicious|advisory|\b(?:cve|cwe|ghsa|xss|csrf|xsrf|xxe|ssrf|rce|redos|ddos|dos)\b"
    r"|denial.of.service|injection|overflow|over-?read|out.of.bounds|use.after.free"
    r"|double.free|traversal|privilege|saniti[sz]|cross.site|unauthori[sz]|bypass|spoof|pollution|untrusted|unsafe"
)
"""The words that announce a security fix. Search lower-cased text: ignoring case is several times slower."""

PRIVATE_MERGE = "Merge commit from fork"
"""What GitHub writes when it merges the private fork of a security advisory."""

# As in spring-security or org.example.security.Filter. A link to an advisory has its id too.
_SECURITY_AS_A_NAME = re.compile(r"(?<=\w[-._])security|security(?=[._]\w)|Security(?=[A-Z])")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PROSE_WORD = re.compile(r"[a-z]{2,}")
_TRAILER = re.compile(r"^\s*([\w-]+-(by|id|on|to)|cc|\(?cherry.picked from).*$", re.IGNORECASE | re.MULTILINE)
_NOISE = re.compile(r"https?://\S+|\S+@\S+|\b[0-9a-f]{7,}\b")
_MESSAGE_CHARACTERS = 2000


def has_security_words(message: str) -> bool:
    return bool(SECURITY_WORDS.search(message.lower()))


def announces_fix(text: str) -> bool:
    """Whether a message, a merge or a changelog says that a change is about security."""
    return has_security_words(_SECURITY_AS_A_NAME.sub("", text)) or PRIVATE_MERGE in text


def name_words(name: str) -> list[str]:
    """Split `parseHTTPHeader2` into parse, http and header."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=8)  # Several models read the same message.
def message_words(message: str) -> Sequence[str]:
    """Return what the author says, without trailers, addresses and ids."""
    text = _TRAILER.sub("", message[:_MESSAGE_CHARACTERS])
    text = _NOISE.sub(lambda noise: "security" if has_security_words(noise[0]) else "", text)
    # Unlike names, prose has words like ReDoS and OAuth that must stay whole.
    return tuple(_PROSE_WORD.findall(text.lower()))


def word_hash(word: str) -> int:
    return zlib.crc32(word.encode())
