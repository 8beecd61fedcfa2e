"""Which releases of a repository lack its own fixes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from gitvec.advisories.versions import Version, parse_version
from gitvec.dependencies.missing.history import History
from gitvec.dependencies.missing.records import MissingRecord, ReleaseRange
from gitvec.dependencies.missing.search import Search
from gitvec.dependencies.missing.trees import Outcome, search_files, verdicts
from gitvec.dependencies.upstream.tags import Tag, list_tags
from gitvec.errors import GitvecError
from gitvec.git.history import changed_files
from gitvec.git.objects import as_lines
from gitvec.git.repository import Repository
from gitvec.git.tree import TreeFile
from gitvec.runtime.workers import Progress

_NAMED_VERSION = re.compile(r"(?i)(.*?)[-_/@]?(?:v|r|rel|release|version)?[-_/.]?(\d+(?:[._-]\d.*)?|\d+[a-z]+\d*)")


def check_releases(
    repository: Repository, search: Search, history: History | None, jobs: int | None, progress: Progress | None
) -> list[list[MissingRecord]]:
    """Return for each tag a record for each fix. A file that many tags share is read once."""
    if not (lines := release_lines(list_tags(repository))):
        raise GitvecError(f"{repository.name} has no tags; fetch them with 'git fetch --tags', or give --in")
    tags = [tag for line in lines for tag in line]
    commits = repository.resolve([fix.commit for fix in search.fixes])
    holders = [_descendants(repository, commit, tags) if commit else set() for commit in commits]
    outcomes: dict[TreeFile, Outcome] = {}

    def checked(trees: dict[Tag, list[TreeFile]]) -> dict[Tag, list[MissingRecord]]:
        new = [*dict.fromkeys(file for tree in trees.values() for file in tree if file not in outcomes)]
        outcomes.update(zip(new, search_files(search, new, repository.store, jobs, progress), strict=True))
        # Many releases have the very same files where it matters, and are decided together.
        decided: dict[tuple[TreeFile, ...], list[MissingRecord]] = {}
        records = {}
        for tag, tree in trees.items():
            if (telling := tuple(file for file in tree if outcomes[file])) not in decided:
                decided[telling] = verdicts(search, "", ((file.path, outcomes[file]) for file in telling), history)
            pairs = zip(decided[telling], holders, strict=True)
            records[tag] = [_with_ancestry(replace(it, target=tag.name), tag.commit in ids) for it, ids in pairs]
        return records

    records = checked(_fixed_paths(repository, search, tags))
    # Where the code is not at the fix's own paths it may have moved, so the whole release is searched.
    moved = [tag for tag in tags if any(record.status == "absent" for record in records[tag])]
    for tag, again in checked(_whole_trees(repository, search, moved)).items():
        records[tag] = [new if old.status == "absent" else old for old, new in zip(records[tag], again, strict=True)]
    return [row for line in lines for row in _with_ranges([records[tag] for tag in line])]


def release_lines(tags: Sequence[Tag]) -> list[list[Tag]]:
    """Group tags by the words before their version, and order each group by version. Those without one go by date."""
    versioned, others = defaultdict[str, list[tuple[Version, Tag]]](list), []
    for tag in sorted(tags, key=lambda tag: tag.time):
        if (found := _NAMED_VERSION.fullmatch(tag.name)) and (version := parse_version(found[2])):
            versioned[found[1].lower()].append((version, tag))
        else:
            others.append(tag)
    lines = [[tag for _, tag in sorted(line, key=lambda pair: pair[0])] for line in versioned.values()]
    return [*lines, others] if others else lines


def _descendants(repository: Repository, commit: str, tags: Sequence[Tag]) -> set[str]:
    """One walk serves all the tags, where `git for-each-ref --contains` would make one for each."""
    tips = as_lines([f"^{commit}", *(tag.commit for tag in tags)])
    return {commit, *repository.store.git.lines("rev-list", "--ancestry-path", "--stdin", stdin=tips)}


def _with_ancestry(record: MissingRecord, has_commit: bool) -> MissingRecord:
    """A release that descends from the fix has it, however the code was rewritten, unless the flawed code is back."""
    if not has_commit or record.status == "applied":
        return record
    if record.status == "missing":
        return replace(record, reason="the release has the commit, but its code is as before it")
    return replace(record, status="applied", reason="the release has the commit, and the code has changed since")


def _fixed_paths(repository: Repository, search: Search, tags: Sequence[Tag]) -> dict[Tag, list[TreeFile]]:
    paths = sorted({file.path for fix in search.fixes for file in fix.files if file.path.isprintable()})
    pairs = [(tag, path) for tag in tags for path in paths]
    names = as_lines(f"{tag.commit}:{path}" for tag, path in pairs)
    answers = repository.store.git.lines("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=names)
    trees: dict[Tag, list[TreeFile]] = {tag: [] for tag in tags}
    for (tag, path), answer in zip(pairs, answers, strict=True):
        if answer.startswith("blob "):
            trees[tag].append(TreeFile(path, answer.removeprefix("blob ")))
    return trees


def _whole_trees(repository: Repository, search: Search, tags: Sequence[Tag]) -> dict[Tag, list[TreeFile]]:
    """Neighbouring releases share most of their files, so each tree is made from the one before and their diff."""
    commits, trees = [*dict.fromkeys(tag.commit for tag in tags)], {}
    changes = changed_files(repository.store, {commit: previous for previous, commit in pairwise(commits)}, ())
    files: dict[str, TreeFile] = {}
    for commit in commits:
        if commit in changes:
            blobs = {change.path: change.after for change in changes.pop(commit)}
        else:
            files, blobs = {}, {**repository.store.tree(commit)}
        for path, blob in blobs.items():
            if isinstance(blob, str) and search.wants(path):
                files[path] = TreeFile(path, blob)
            else:
                files.pop(path, None)
        trees[commit] = [files[path] for path in sorted(files)]
    return {tag: trees[tag.commit] for tag in tags}


def _with_ranges(rows: list[list[MissingRecord]]) -> list[list[MissingRecord]]:
    columns = []
    for column in zip(*rows, strict=True):
        runs = ([*run] for _, run in groupby(column, key=lambda record: record.status))
        columns.append([replace(it, range=ReleaseRange(run[0].target, run[-1].target)) for run in runs for it in run])
    return [[*row] for row in zip(*columns, strict=True)]
