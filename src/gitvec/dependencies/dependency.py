"""What a project's files say about one of its dependencies."""

from dataclasses import dataclass
from enum import StrEnum

from gitvec.dependencies.ecosystems import package_key


class Skip(StrEnum):
    """Why a dependency was not audited. A record's `skipped` starts with one of these, and may add the details."""

    UNCHANGED = "unchanged since the earlier state"
    LOCAL = "local: its code is a folder or file, not a release"
    UNPINNED = "not pinned to one version"
    UNRESOLVED = "its version or origin cannot be told from the file"
    UNSUPPORTED = "unsupported ecosystem"
    PRIVATE = "private, so it was not looked up; name its repository in --sources"
    UNDECIDED = "not known to be public, so it was not looked up; name its repository in --sources"
    NO_REPOSITORY = "no repository is known; name it in --sources"
    UNTRUSTED = "its repository is not at a public https address; name it in --sources"
    NO_TAG = "no tag or commit matches the version"
    TOO_LARGE = "too many commits behind"
    OFFLINE = "offline, and its repository is not at hand"
    FAILED = "failed"

    def because(self, details: object) -> str:
        return f"{self}: {details}"


@dataclass(frozen=True, slots=True)
class Dependency:
    ecosystem: str
    name: str
    version: str | None
    file: str
    line: int
    index: str | None = None
    """The indexes that the project sets for it, or else the setting that marks it as private."""
    repo: str | None = None
    """The address that the file gives for its repository, which is not to be trusted."""
    commit: str | None = None
    folder: str | None = None
    from_git: bool = False
    """Whether it is installed from `repo`. Then an index's package of the same name is something else."""
    skipped: str | None = None
    download_host: str | None = None
    """The hosts of its download addresses, unless they are the default repository's."""

    @property
    def key(self) -> tuple[str, str]:
        return package_key(self.ecosystem, self.name)

    @property
    def pin(self) -> str | None:
        return (self.from_git and self.commit) or self.version or self.commit
