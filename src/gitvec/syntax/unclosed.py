"""Keep comments that never close from costing quadratic time."""

# The bytes that may be searched in vain before a text is altered. No file that compiles comes near it.
_MOST_SEARCHED = 10_000_000


def defused(text: bytes) -> bytes:
    """Turn each `/*` that no `*/` follows into `//`, if they are so many that searching for their ends is slow."""
    start = text.rfind(b"*/") + 1
    if text.count(b"/*", start) * (len(text) - start) <= _MOST_SEARCHED:
        return text
    return text[:start] + text[start:].replace(b"/*", b"//")
