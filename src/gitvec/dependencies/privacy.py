"""Decide whether a package may be named to an outside service, from the indexes that it may come from."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

from packageurl.contrib.purl2url import get_inferred_urls

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.ecosystems import ECOSYSTEMS
from gitvec.errors import GitvecError

_HOST = re.compile(r"[\w-]+(\.[\w-]+)*")


def why_withheld(dependency: Dependency, public: Collection[str] = ()) -> str | None:
    """Return the reason why no service may be told of it, if any. `public` is what `declared_hosts` returns."""

    def unknown(places: str | None) -> list[str]:
        own = own_index(dependency.ecosystem, (places or "").split()) or ""
        return [host for host in own.split() if host not in public]

    marked, downloads = unknown(dependency.index), unknown(dependency.download_host)
    if not (hosts := list(dict.fromkeys(marked + downloads))):
        return None
    reason = Skip.PRIVATE if marked else Skip.UNDECIDED
    # A setting such as GOPRIVATE, or a folder of packages, is no host that could be declared public.
    if marked and not all("." in host and _HOST.fullmatch(host) for host in marked):
        return reason
    options = " ".join(f"--public-index {host}" for host in hosts)
    return f"{reason}, or give {options} if all packages there are public"


def declared_hosts(indexes: Collection[str]) -> frozenset[str]:
    """Return the hosts of the indexes that the user declares public. Each is given as a host or a URL."""
    if isinstance(indexes, str):
        raise GitvecError("public_indexes must be a list of hosts, not one string")
    hosts = frozenset(map(_host, indexes))
    if not all(_HOST.fullmatch(host) and host != "unknown" for host in hosts):
        raise GitvecError("--public-index takes one host, such as index.example.org; repeat the option for more")
    return hosts


def own_index(ecosystem: str, indexes: Iterable[str | None]) -> str | None:
    """Return the hosts of the indexes other than the ecosystem's default, with spaces between them, or None."""
    defaults = tuple(f".{host}" for host in default_hosts(ecosystem))
    hosts = dict.fromkeys(_host(index) for index in indexes if index)
    return " ".join(host for host in hosts if not f".{host}".endswith(defaults)) or None


@cache
def default_hosts(ecosystem: str) -> frozenset[str]:
    """Return the hosts of the default repository, as packageurl-python knows it. Their subdomains count too."""
    if ecosystem not in ECOSYSTEMS:
        return frozenset()
    # The library only builds the addresses of this made-up package, and contacts nothing.
    urls = get_inferred_urls(f"pkg:{ECOSYSTEMS[ecosystem].purl_type}/group/name@1")  # type: ignore[no-untyped-call]
    return frozenset(_host(url).removeprefix("www.") for url in urls)


def _host(index: str) -> str:
    with suppress(ValueError):
        return urlsplit(index if "//" in index else f"//{index}").hostname or "unknown"
    return "unknown"
