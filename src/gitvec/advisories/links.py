"""Recognise a link to a commit, in the forms of the common hosts and web viewers."""

import re
from urllib.parse import unquote

_COMMIT = r"(?P<commit>[0-9a-f]{7,64})\b"
_KERNEL = "https://git.kernel.org/pub/scm/linux/kernel/git"
# Each form, and the repository's URL as a template. The first form that fits counts.
_FORMS = [
    (re.compile(pattern, re.IGNORECASE), repository)
    for pattern, repository in (
        # The short links of kernel.org.
        (rf"https?://git\.kernel\.org/stable/(?:linux/)?c/{_COMMIT}", f"{_KERNEL}/stable/linux.git"),
        (rf"https?://git\.kernel\.org/(?:linus|torvalds/c|tip)/{_COMMIT}", f"{_KERNEL}/torvalds/linux.git"),
        # gitweb, whose parameters come in any order.
        (rf"(https?://[^?]+?)(?:/(?:gitweb|index)\.cgi)?/?(?=\?(?:.*[;&])?p=([^;&]+))"
         rf"(?=\?(?:.*[;&])?a=(?:commit|patch))\?(?:.*[;&])?h=(?:{_COMMIT})", r"\1/\2"),
        (rf"(https?://[^?]+?)/?(?=\?(?:.*[;&])?a=(?:commit|patch))\?(?:.*[;&])?h={_COMMIT}", r"\1"),
        # cgit, with or without a file's path.
        (rf"(https?://[^?]+?)/(?:commit|patch|diff)(?:/[^?]*)?\?(?:.*[;&])?id={_COMMIT}", r"\1"),
        # GitHub, GitLab, Bitbucket, Gitiles, Pagure, and gitweb with its parameters in the path.
        (rf"(https?://[^?]+?)(?:/-|/pull/\d+)?/(?:commits?|commitdiff(?:_plain)?|\+)/{_COMMIT}", r"\1"),
        (rf"(https?://[^?]+?)/c/(?=[0-9a-f]{{40}}){_COMMIT}", r"\1"),
    )
]  # fmt: skip
_URL_CHARACTERS = 2000


def linked_commit(url: str) -> tuple[str, str] | None:
    """Return the repository's URL and the commit's id, which may be abbreviated."""
    url = unquote(url.strip()[:_URL_CHARACTERS])  # NVD escapes the separators of gitweb's parameters.
    for form, repository in _FORMS:
        if link := form.match(url):
            return link.expand(repository), link["commit"].lower()
    return None
