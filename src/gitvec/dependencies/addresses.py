"""Decide what an address in a package's metadata may be trusted with. Anyone who publishes a package chooses it."""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import urlsplit

_SHORTHANDS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
# On these hosts a repository is always OWNER/NAME, and a longer path leads to one of its pages.
_TWO_PART_HOSTS = ("github.com", "bitbucket.org", "codeberg.org")
_KNOWN_HOSTS = (*_TWO_PART_HOSTS, "gitlab.com")
_HOST = re.compile(r"([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]*[a-z]")
_INNER_DOMAINS = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home", ".corp", ".arpa", ".svc")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_URL_CHARACTERS = 500


def public_https(address: str) -> str | None:
    """Return the https URL of a repository, without credentials. None for a path, a port, an IP or an inner host."""
    address = re.sub(r"^(scm:)?(git[+:](?!//))?", "", address.strip()[:_URL_CHARACTERS])
    kind, _, rest = address.partition(":")
    if kind in _SHORTHANDS:
        address = f"https://{_SHORTHANDS[kind]}/{rest}"
    address = re.sub(r"^(?:ssh://)?git@([\w.-]+):(?!\d+/)/?", r"ssh://\1/", address)
    with suppress(ValueError):
        url = urlsplit(address)
        host = (url.hostname or "").removeprefix("www.") if on_known_host(address) else url.hostname or ""
        parts = [part for part in url.path.partition("/-/")[0].split("/") if part]
        if (
            url.scheme in ("https", "http", "git", "ssh")
            and url.port in (None, 443)
            and _HOST.fullmatch(host)
            and not host.endswith(_INNER_DOMAINS)
            and parts
            and all(re.fullmatch(r"(?a)[\w~+.-]+", part) and part.strip(".") for part in parts)
        ):
            path = "/".join(parts[:2] if host in _TWO_PART_HOSTS else parts)
            return f"https://{host}/{path.removesuffix('.git') if host in _KNOWN_HOSTS else path}"
    return None


def on_known_host(url: str) -> bool:
    """Whether a link of no stated purpose, such as a home page, leads to a repository."""
    found = re.match(r"[\w+]+://(?:www\.)?([^/]+)/([^/]+)/[^/]", url)
    return bool(found and found[1] in _KNOWN_HOSTS and found[2] not in ("sponsors", "orgs"))


def is_public_ip(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if ip.version == 6:  # Some IPv6 addresses only wrap an IPv4 address.
        ip = ip.ipv4_mapped or (ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip)
    return ip.is_global and not ip.is_multicast
