"""Work out, from git alone, which commits a version lacks and which later releases have them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from gitvec.advisories.versions import Version, parse_version, written_like
from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.upstream.folders import package_paths
from gitvec.dependencies.upstream.tags import Release, Tag, find_releases
from gitvec.errors import GitvecError
from gitvec.git.ancestry.copies import find_copies
from gitvec.git.objects import as_lines
from gitvec.git.repository import Repository

_REVERT = re.compile(r"This reverts commit ([0-9a-f]{40,64})")


class NotComparableError(GitvecError):
    """Its message is the reason for which the dependency is skipped."""


@dataclass(frozen=True)
class Comparison:
    tag: str
    """The pinned version's tag, or else its commit."""
    target: str | None
    releases: list[tuple[str, str]]
    """The version and tag of each release after the pinned one, the lowest first."""
    tips: Sequence[str] = ()
    """The range to scan: what the pinned version lacks and, to recognise backports, what only it has."""
    paths: tuple[str, ...] = ()
    lacked: dict[str, int] = field(default_factory=dict)
    """Each commit that is not behind the pinned version, and a bit for each of `releases` that has it."""
    pinned: frozenset[str] = frozenset()
    """The commits of the pinned version's own branch that have not been reverted there."""
    copies: Sequence[tuple[str, str]] = ()
    skipped: str | None = None
    """Why there is no range, although the version lacks commits."""


def compare(
    repository: Repository,
    tags: Sequence[Tag],
    repo: str,
    old: Dependency,
    new: Dependency | None,
    *,
    unreleased: bool,
    max_commits: int,
) -> Comparison:
    """Compare `old` with `new`, or else with the newest release and, if `unreleased`, with the default branch."""
    version = parse_version(old.version or "")
    releases = find_releases(tags, old.ecosystem, old.name, repo, version)
    pin = _locate(repository, old, releases)
    if new:
        end = _locate(
            repository, new, find_releases(tags, new.ecosystem, new.name, repo, parse_version(new.version or ""))
        )
        newer = _up_to(releases, old, new, end)
        tips = [end.commit]
    else:
        newer = _newer(repository, releases, old, pin)
        # A maintenance branch may have fixes that the newest release does not need.
        last_of_series = [release for release in newer if version and release.version.series == version.series][-1:]
        tips = [release.tag.commit for release in (*newer[-1:], *last_of_series)]
        tips += filter(None, repository.resolve(["HEAD"])) if unreleased else ()
    graph = _walk(repository, [*tips, *(release.tag.commit for release in newer), f"^{pin.commit}"])
    newer = [release for release in newer if release.tag.commit in graph]
    tips = [tip for tip in dict.fromkeys(tips) if tip in graph]
    named = [(written_like(old.version, release.text), release.tag.name) for release in newer]
    if new and named:
        named[-1] = new.pin or "", named[-1][1]
    target = new.pin if new else named[-1][0] if named else old.pin
    if not tips:
        return Comparison(pin.name, target, named)
    own = {} if pin.commit in _reached(graph, tips[0]) else _walk(repository, [pin.commit, f"^{tips[0]}"])
    paths = package_paths(repository.store, old, [pin.commit, tips[0]])
    # The oldest commits of the pinned version's own branch have as parents the points where the branches part.
    forks = {parent for parents in own.values() for parent in parents if parent not in own} if own else {pin.commit}
    scanned = [*tips, *([pin.commit] if own else ()), *(f"^{fork}" for fork in sorted(forks))]
    if (
        len(graph) + len(own) > max_commits
        and (count := len(repository.log(["--no-merges"], scanned, paths))) > max_commits
    ):
        why = Skip.TOO_LARGE.because(f"{count:,}; upgrade it, or raise --max-commits")
        return Comparison(pin.name, target, named, paths=paths, skipped=why)
    lacked = _containing(graph, newer)
    has_branches = own or any(not lacked[release.tag.commit] >> (len(newer) - 1) for release in newer) or len(tips) > 1
    copies = _copies(repository, graph, tips) if has_branches else []
    return Comparison(pin.name, target, named, scanned, paths, lacked, _kept(repository, own), copies)


def _locate(repository: Repository, dependency: Dependency, releases: Sequence[Release]) -> Tag:
    version = parse_version(dependency.version or "")
    tag = next((release.tag for release in releases if release.version == version), None)
    # The name comes from a lock file, so it must not be one of git's expressions.
    if re.fullmatch(r"\w[\w./+@-]*", stated := dependency.commit or "") and ".." not in stated:
        is_id = re.fullmatch(r"[0-9a-f]{7,64}", stated)
        if commit := repository.resolve([stated if is_id else f"refs/tags/{stated}"])[0]:
            return tag if tag and tag.commit == commit else Tag(commit if is_id else stated, commit, 0)
    # A package that is split off from a larger repository has other commits there, but the same tags.
    if tag and not dependency.from_git:
        return tag
    details = dependency.pin
    if version and releases and version > releases[-1].version and not dependency.from_git:
        details = f"{details}, which is newer than the repository's last release, {releases[-1].text}"
    raise NotComparableError(Skip.NO_TAG.because(details))


def _newer(repository: Repository, releases: Sequence[Release], old: Dependency, pin: Tag) -> list[Release]:
    """Pre-releases count only for a project that has chosen one, and has no stable release to move to."""
    version = parse_version(old.version or "")
    if not any(release.tag == pin for release in releases):
        behind = set(
            repository.refs.lines("for-each-ref", f"--merged={pin.commit}", "--format=%(refname:lstrip=2)", "refs/tags")
        )
        version = max((release.version for release in releases if release.tag.name in behind), default=None)
    later = [release for release in releases if not version or release.version > version]
    stable = [release for release in later if release.version.is_stable]
    return later if not stable and version and not version.is_stable else stable


def _up_to(releases: Sequence[Release], old: Dependency, new: Dependency, end: Tag) -> list[Release]:
    low, high = parse_version(old.version or ""), parse_version(new.version or "")
    between = [it for it in releases if low and high and low < it.version < high and it.version.is_stable]
    return [*between, Release(end, high or Version(0, (), 0, ()), new.pin or "")]


def _walk(repository: Repository, tips: Sequence[str]) -> dict[str, list[str]]:
    """Map each commit to its parents, with children before their parents."""
    lines = repository.store.git.lines("rev-list", "--topo-order", "--parents", "--stdin", stdin=as_lines(tips))
    return {commit: parents for commit, *parents in map(str.split, lines)}


def _reached(graph: dict[str, list[str]], tip: str) -> set[str]:
    """Return a commit, its ancestors in the graph, and their parents."""
    reached = {tip}
    for commit, parents in graph.items():
        if commit in reached:
            reached.update(parents)
    return reached


def _containing(graph: dict[str, list[str]], releases: Sequence[Release]) -> dict[str, int]:
    bits = defaultdict[str, int](int)
    for position, release in enumerate(releases):
        bits[release.tag.commit] |= 1 << position
    for commit, parents in graph.items():
        for parent in parents:
            bits[parent] |= bits[commit]
    return {commit: bits[commit] for commit in graph}


def _copies(repository: Repository, graph: dict[str, list[str]], tips: Sequence[str]) -> list[tuple[str, str]]:
    """Look for copies of each tip's commits on the other branches."""
    pairs, seen = [], set()
    for tip in tips:
        commits = [tip] if tip not in seen else []
        seen.add(tip)
        for commit in commits:
            commits += (unseen := [parent for parent in graph[commit] if parent in graph and parent not in seen])
            seen.update(unseen)
        pairs += find_copies(repository, commits).pairs if commits else []
    return pairs


def _kept(repository: Repository, commits: dict[str, list[str]]) -> frozenset[str]:
    if not commits:
        return frozenset()
    reverts = repository.store.git.run(
        "rev-list", "--no-walk", "--format=%b", "--grep=This reverts commit", "--stdin", stdin=as_lines(commits)
    )
    return frozenset(commits).difference(_REVERT.findall(reverts.decode(errors="replace")))
