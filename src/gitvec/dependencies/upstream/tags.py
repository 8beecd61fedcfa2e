"""Find the tags that are a package's releases, in whatever style its repository writes them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from gitvec.advisories.versions import Version, parse_version
from gitvec.git.repository import Repository

Style = tuple[str, ...]
"""The words before a tag's version, without those that only say "release"."""

_FILLERS = frozenset("v r ver version rel release releases tag tags stable parent project".split())
_VERSION_START = re.compile(r"(?<![0-9])(?<![0-9][._])[0-9]")
_FOLDERS = ("packages", "crates", "libs", "gems", "sdk")
_LARGEST_MAJOR = 9999


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    commit: str
    time: int


@dataclass(frozen=True, slots=True)
class Release:
    tag: Tag
    version: Version
    text: str
    """The version as a person would write it."""


def list_tags(repository: Repository) -> list[Tag]:
    commits = repository.tag_commits()
    times = {entry.id: entry.time for entry in repository.entries(commits.values())}
    return [Tag(name, commits[name], times[commits[name]]) for name in sorted(commits, key=os.fsencode)]


def find_releases(tags: Sequence[Tag], ecosystem: str, package: str, repo: str, pin: Version | None) -> list[Release]:
    """Return one release for each version, the lowest first. `repo` is the repository's name or address."""
    by_style = defaultdict[Style, list[Release]](list)
    for tag in tags:
        for style, release in _readings(tag):
            if _is_comparable(release.version, pin):
                by_style[style].append(release)
    styles = _go_styles(package, repo) if ecosystem == "Go" else _styles(by_style, package, repo, len(tags))
    styles = [style for style in styles if style in by_style]
    if not styles:
        return []
    pinned = next((style for style in styles if any(it.version == pin for it in by_style[style])), styles[0])
    releases, last = by_style[pinned], max(by_style[pinned], key=lambda release: release.version)
    for style in styles:
        # A style continues the pinned one if its higher versions all came later. Otherwise it is another package's.
        higher = [release for release in by_style[style] if release.version > last.version]
        if all(release.tag.time >= last.tag.time for release in higher):
            releases = [*releases, *higher]
    found: dict[Version, Release] = {}
    # A tag such as v2 often moves along with the releases, so v2.0.0 is preferred.
    for release in sorted(releases, key=lambda release: (-release.text.count("."), len(release.tag.name))):
        found.setdefault(release.version, release)
    return [found[version] for version in sorted(found)]


@lru_cache(maxsize=2**14)  # Each package of a repository reads the same tags.
def _readings(tag: Tag) -> list[tuple[Style, Release]]:
    """A name may hold digits too, as in log4j-2.1, so a tag can be read in several ways."""
    found = []
    for start in _VERSION_START.finditer(tag.name):
        prefix, text = tag.name[: start.start()], tag.name[start.start() :]
        if version := parse_version(text):
            found.append((_words(prefix), Release(tag, version, re.sub(r"(?<=\d)_(?=\d)", ".", text))))
    return found


def _words(text: str) -> Style:
    return tuple(word for word in re.findall(r"[a-z]+|[0-9]+", text.lower()) if word not in _FILLERS)


def _is_comparable(version: Version, pin: Version | None) -> bool:
    """A tag such as 20200131 is no release of a package whose versions look like 1.2."""
    return not pin or version.series[0] <= _LARGEST_MAJOR or pin.series[0] > _LARGEST_MAJOR


def _go_styles(module: str, repo: str) -> Iterable[Style]:
    """A module in a folder has that folder's path before its versions. The address may be a mirror's."""
    parts = re.sub(r"[/.]v\d+$", "", module).split("/")
    name = repo.rstrip("/").removesuffix(".git").rpartition("/")[2].lower()
    if parts[0] in ("github.com", "bitbucket.org", "codeberg.org", "golang.org"):
        return [_words("/".join(parts[3:]))]
    roots = [place for place, part in enumerate(parts) if place and part.removesuffix(".git").lower() == name]
    if roots:
        return [_words("/".join(parts[roots[0] + 1 :]))]
    return [_words("/".join(parts[start:])) for start in range(1, len(parts) + 1)]


def _styles(by_style: dict[Style, list[Release]], package: str, repo: str, tag_count: int) -> list[Style]:
    """Return the styles that may be the package's, the likeliest first."""
    whole, short = _words(package), _words(re.split(r"[/:]", package)[-1])
    own = [style for style in by_style if style and style in (whole, short)]
    own += [
        style
        for style in by_style
        if short and style not in own and style == (*style[:1], *short) and style[0] in _FOLDERS
    ]
    if own:
        return [*sorted(own, key=len, reverse=True), ()]
    names = {*whole, *_words("/".join(repo.removesuffix(".git").split("/")[-2:]))}
    # A tag such as vite@1.0 is not that of create-vite, if the repository names several packages in that way.
    scoped = {style for style, releases in by_style.items() if "@" in releases[0].tag.name[1:]}
    counts = Counter(
        {style: len(releases) for style, releases in by_style.items() if len(scoped) < 2 or style not in scoped}
    )
    related = [
        style
        for style, count in counts.most_common()
        if style and not style[-1].isdigit() and (set(style) <= names or count > tag_count / 2)
    ]
    joined = [style for style in counts if style and "".join(style) == "".join(short)]
    return [(), *joined, *related]
