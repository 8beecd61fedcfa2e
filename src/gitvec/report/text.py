"""Make text fit to show: safe for a terminal, and a commit's id short."""

import re

# Control characters, and those that reorder or break a line unseen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ID_LENGTH = 10


def plain(text: str) -> str:
    """Replace the characters that a terminal would obey with visible escapes."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def short_id(commit: str) -> str:
    return commit[:_ID_LENGTH]
