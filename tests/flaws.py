"""A small project with two maintained branches, in which a flaw is fixed without a word about security."""

from types import SimpleNamespace

UNPACK = "def extract_archive(archive, target):\n    for name in archive.names:\n{}        archive.save(name, target)\n"
GUARD = "        if '..' in name:\n            raise BadPath(name)\n"
TEXT = "Boxes before 1.0.1 and 1.1.x before 1.1.1 allows directory traversal in extract_archive via a crafted archive."
CHORES = "colours fonts tables menus icons logging timers sorting paging themes sounds layout".split()


def advisory(name="GHSA-aaaa-bbbb-cccc", details=TEXT, **more):
    return {"id": name, "modified": "2020-10-01T00:00:00Z", "details": details, **more}


def chore(repo, topic):
    return repo.commit({f"boxes/{topic}.py": f"def {topic}():\n    return {repo.commits}\n"}, f"Improve {topic}")


def boxes(repo):
    repo.commit({"boxes/unpack.py": UNPACK.format(""), "README.md": "Boxes\n"}, "Start")
    for topic in CHORES[:4]:
        chore(repo, topic)
    repo.git("tag", "v1.0.0")
    repo.git("branch", "1.0.x")
    for topic in CHORES[4:8]:
        chore(repo, topic)
    repo.git("tag", "v1.1.0")
    chore(repo, CHORES[8])
    fix = repo.commit({"boxes/unpack.py": UNPACK.format(GUARD)}, "Check the names of an archive")
    escape = repo.commit({"boxes/page.py": "def render_title(title):\n    return escape(title)\n"}, "Escape the title")
    repo.git("tag", "v1.1.1")
    late = [chore(repo, topic) for topic in CHORES[9:]]
    repo.git("tag", "v1.2.0")
    repo.git("checkout", "-q", "1.0.x")
    backport = repo.commit({"boxes/unpack.py": UNPACK.format(GUARD)}, "[1.0.x] Stricter unpacking")
    repo.git("tag", "v1.0.1")
    repo.git("checkout", "-q", "main")
    return SimpleNamespace(path=repo.path, repo=repo, fix=fix, backport=backport, escape=escape, late=late)
