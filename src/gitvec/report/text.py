"""Make untrusted text safe for a terminal."""

import re

# Control characters, and those that reorder or break a line unseen.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Replace the characters that a terminal would obey with visible escapes."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
