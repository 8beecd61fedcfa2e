"""Fetch the repositories of dependencies, several at a time. An address from metadata gets no credentials."""

import os
import re
import socket
import sys
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import getproxies

from gitvec.dependencies.addresses import is_public_ip, public_https
from gitvec.dependencies.dependency import Skip
from gitvec.errors import GitvecError
from gitvec.git.process import Git, GitError, redact
from gitvec.git.remote import cloned, clones_folder, process_folder
from gitvec.git.repository import is_bare, is_url
from gitvec.runtime.local_pool import LocalPool
from gitvec.runtime.workers import Progress
from gitvec.services.http import HttpClient
from gitvec.storage.cache import KeyValueCache

PARTIAL = "it is a partial clone, which would fetch the files that it lacks"

_AT_ONCE = 8
_MOST_MOVES = 3
_REFS = "/info/refs?service=git-upload-pack"


def fetch_all(
    trusted: Mapping[str, bool], *, offline: bool, memory: KeyValueCache | None, progress: Progress | None
) -> dict[str, Path | str]:
    """Map each source to its clone, or to the reason why it has none. `trusted` says whether the user named it."""
    found: dict[str, Path | str] = {source: Path(source) for source in trusted if not is_url(source)}
    urls = [source for source in trusted if source not in found]
    if offline:
        found |= {source: Skip.OFFLINE.because(PARTIAL) for source in found if fetches_on_demand(Path(source))}
        found |= {url: _remembered(url, memory) for url in urls if not url.startswith("file:")}
    if not (urls := [url for url in urls if url not in found]):
        return found
    # The judge and the review page read the clones after the audit, so even without a cache they outlast it.
    folder = clones_folder() if memory else process_folder()
    # Unlike threads, processes can be stopped in the middle of a fetch.
    pool = LocalPool(min(_AT_ONCE, len(urls)), "fork" if sys.platform == "linux" else "spawn", _prepare)
    try:
        fetches = {url: pool.submit(cloned if trusted[url] else clone_anonymously, url, folder) for url in urls}
        for done, (url, fetch) in enumerate(fetches.items(), 1):
            try:
                found[url] = clone = fetch.result()
                if memory:
                    memory.put(f"clone {redact(url)}", os.fsencode(clone.name))
            except (GitvecError, OSError, BrokenExecutor) as error:
                found[url] = Skip.FAILED.because(redact(str(error)))
            if progress:
                progress(done, len(urls))
    finally:
        pool.shutdown()
    return found


def git_in(clone: Path) -> Git:
    """Return git for a question that is not worth opening the repository for."""
    return Git(("--git-dir", str(clone if is_bare(clone) else clone / ".git")))


def fetches_on_demand(repository: Path) -> bool:
    """Whether it is a partial clone, so that reading it may contact its remote."""
    with suppress(GitError):  # Git also fails if no setting matches.
        git_in(repository).run("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$")
        return True
    return False


def clone_anonymously(url: str, folder: Path) -> Path:
    """A redirect could lead to an inner address, so git follows none, and each new address is checked first."""
    for _ in range(_MOST_MOVES):
        settings = {"http.followRedirects": "false", **_checked_addresses(url)}
        try:
            return cloned(url, folder, anonymous=True, settings=[*settings.items()])
        except GitvecError as error:
            if not re.search(r"error: 30[1278]", str(error)):
                raise
        with HttpClient("the repository's host", follow_redirects=False) as client:
            location = client.get(url + _REFS).headers.get("Location", "")
        if not location.endswith(_REFS) or not (moved := public_https(urljoin(url, location.removesuffix(_REFS)))):
            break
        # GitLab redirects to the name with .git, which `public_https` leaves out.
        url = f"{moved}.git" if moved == url else moved
    raise GitvecError(f"{url} redirects to no public https repository; name the repository in --sources")


def _checked_addresses(url: str) -> dict[str, str]:
    """Return the git setting that ties the host to its addresses, so that a second look-up cannot give others."""
    host = urlsplit(url).hostname
    try:
        addresses = sorted({str(entry[4][0]) for entry in socket.getaddrinfo(host, 443, type=socket.SOCK_STREAM)})
    except OSError as error:
        if {"https", "all"} & getproxies().keys():  # Behind a proxy, only the proxy may know outside names.
            return {}
        raise GitvecError(f"cannot find the host {host} ({error.strerror}); check the network") from None
    if not all(map(is_public_ip, addresses)):
        raise GitvecError(f"{host} is not a public host; name the repository in --sources if you trust it")
    listed = ",".join(f"[{address}]" if ":" in address else address for address in addresses)
    return {"http.curloptResolve": f"{host}:443:{listed}"}


def _prepare() -> None:
    """A fetch needs no preparation."""


def _remembered(url: str, memory: KeyValueCache | None) -> Path | str:
    name = memory.get(f"clone {redact(url)}") if memory else None
    return clone if name and (clone := clones_folder() / os.fsdecode(name)).is_dir() else Skip.OFFLINE
