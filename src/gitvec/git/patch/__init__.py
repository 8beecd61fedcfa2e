"""Read patches as commits: what git, Mercurial and diff write, and what distributions and mailing lists hold.

The bytes are unpacked (`unpacking`), split into mails (`mail`) and commits (`series`), and each commit's text is read
as a message (`messages`) and as diffs (`diffs`, `hunks`). A repository may supply the rest of a file (`whole_files`).
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace

from gitvec.errors import GitvecError
from gitvec.git.changes import Commit, FileChange
from gitvec.git.patch.diffs import FileDiff
from gitvec.git.patch.hunks import PatchError
from gitvec.git.patch.series import read_series
from gitvec.git.patch.unpacking import unpacked
from gitvec.git.patch.whole_files import WholeFiles
from gitvec.git.repository import Repository


def read_patch(
    content: bytes, name: str, repository: Repository | None, wanted: Callable[[str], object]
) -> list[Commit]:
    """Return the patch's commits. `wanted` files are whole where `repository` has a version that fits."""
    try:
        series = read_series(unpacked(content))
    except PatchError as error:
        raise GitvecError(f"{name} {error}") from None
    except RecursionError:
        raise GitvecError(f"{name} holds attachments that are nested too deeply; save the patches from it") from None
    if not any(diffs for _, diffs in series):
        raise GitvecError(f"{name} holds no unified diff; give the output of git diff, git format-patch or diff -u")
    commits, uses = [], Counter[str]()
    with closing(WholeFiles(repository)) if repository else nullcontext() as whole_files:
        for commit, diffs in series:
            changes = [change for diff in diffs for change in _changes(diff, whole_files, wanted)]
            marks = repository.store.marks([change.path for change in changes]) if repository else {}
            marked = [replace(change, marked=marks.get(change.path)) for change in changes]
            uses[label := commit.id or name] += 1
            commits.append(replace(commit, id=f"{label}#{uses[label]}" if uses[label] > 1 else label, files=marked))
    return commits


def _changes(diff: FileDiff, whole_files: WholeFiles | None, wanted: Callable[[str], object]) -> Iterator[FileChange]:
    old_path, path = diff.paths
    # `diff -u a.c a.c.new` names its language on the old side only.
    if wanted(old_path) and (not wanted(path) or path.startswith(f"{old_path}.")):
        path = old_path
    change = FileChange(path, b"", b"", "100755" in diff.modes, "160000" in diff.modes)
    if diff.absent:
        yield replace(change, after="absent")  # It stands for a blob that no reader has.
    elif diff.binary:
        yield replace(change, after=b"\0")
    elif not diff.hunks or "120000" in diff.modes:
        yield change
    elif diff.whole and len(diff.hunks) == 1:
        yield replace(change, before=diff.hunks[0].old, after=diff.hunks[0].new)
    elif sides := whole_files.sides(diff) if whole_files and wanted(path) else None:
        yield replace(change, before=sides[0], after=sides[1])
    else:
        for hunk in diff.hunks:
            position = max(hunk.old_start - 1, 0), max(hunk.new_start - 1, 0), hunk.heading
            yield replace(change, before=hunk.old, after=hunk.new, fragment=position)
