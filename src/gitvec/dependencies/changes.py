"""Pair each dependency with its version in an earlier state of the project."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gitvec.advisories.versions import parse_version
from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.records import Change


@dataclass(frozen=True)
class Question:
    """Which fixes does `old` lack that `new` has, or without `new`, that any later commit has?"""

    old: Dependency
    new: Dependency | None = None
    change: Change | None = None

    @property
    def current(self) -> Dependency:
        """The one that the project has now."""
        return self.new if self.new and self.change == "upgraded" else self.old


def questions(now: Sequence[Dependency], earlier: Sequence[Dependency] | None) -> list[Question]:
    if earlier is None:
        return [Question(dependency) for dependency in now]
    before = defaultdict[tuple[str, str], list[Dependency]](list)
    for dependency in earlier:
        before[dependency.key].append(dependency)
    kept = {(dependency.key, dependency.pin) for dependency in now}
    return [_question(dependency, before[dependency.key], kept) for dependency in now]


def _question(now: Dependency, before: list[Dependency], kept: set[tuple[tuple[str, str], str | None]]) -> Question:
    if any((old.pin, old.skipped) == (now.pin, now.skipped) for old in before) and not (now.skipped or "").startswith(
        Skip.FAILED
    ):
        return Question(replace(now, skipped=Skip.UNCHANGED))
    # A project may have several versions of a package. One that it still has was not replaced.
    replaced = [old for old in before if not old.skipped and (old.key, old.pin) not in kept]
    if now.skipped or not replaced:
        return Question(now, change="added")
    version = parse_version(now.version or "")
    known = sorted(
        ((parsed, place) for place, old in enumerate(replaced) if (parsed := parse_version(old.version or "")))
    )
    if not (version and known):
        return Question(replaced[0], now, "upgraded")
    if lower := [place for parsed, place in known if parsed <= version]:
        return Question(replaced[lower[-1]], now, "upgraded")
    return Question(now, replaced[known[0][1]], "downgraded")
