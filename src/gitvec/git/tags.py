"""Find the first tag that contains each commit."""

from collections.abc import Sequence

from gitvec.git.objects import as_lines
from gitvec.git.repository import Repository


def first_tags(repository: Repository, commits: Sequence[str], excluded: Sequence[str] = ()) -> dict[str, str]:
    """Map each commit that has been released to its oldest tag. `excluded` holds ^ids known to lie before all."""
    listed = repository.refs.lines(
        "for-each-ref", "--sort=-version:refname", "--format=%(objectname) %(refname:lstrip=2)", "refs/tags"
    )
    tags = [line.split(" ", 1) for line in listed]
    tagged = repository.resolve([target for target, _ in tags]) if tags and commits else []
    names = {commit: name for commit, (_, name) in zip(tagged, tags, strict=False) if commit}
    if not names:
        return {}
    # Children come before their parents, and otherwise the newest first. A parent thus ends up
    # with the oldest tag among its children, and only the edge of the walk is held in memory.
    wanted, found = set(commits), {}
    edge: dict[str, tuple[int, str]] = {}
    with repository.store.git.start("rev-list", "--date-order", "--parents", "--stdin") as walk:
        assert walk.stdin and walk.stdout
        walk.stdin.write(as_lines([*names, *excluded]))
        walk.stdin.close()
        for age, line in enumerate(walk.stdout):
            commit, *parents = line.decode().split()
            inherited = edge.pop(commit, None)
            tag = (age, names[commit]) if commit in names else inherited
            assert tag
            for parent in parents:
                edge[parent] = max(tag, edge.get(parent, tag))
            if commit in wanted:
                found[commit] = tag[1]
    return found
