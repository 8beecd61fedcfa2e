"""Each command as everything.py times it: its arguments, the same work as a call, and its floor.

A case is a function of the inputs and of a path to write to, so that only the inputs of the chosen cases are built.
"""

import re
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inputs import BEHIND, FLAW
from measure import git

import gitvec

FLOORS = [sys.executable, Path(__file__).with_name("floors.py")]
TORCH = "importing torch", [sys.executable, "-c", "import torch"]
EVERY_BRANCH = "--branches", "--tags", "--remotes"


@dataclass
class Case:
    size: str
    arguments: list
    call: Callable
    floor: str
    floor_command: list


def of_commits(given, arguments, call):
    log = ["git", "-C", given.jenkins, "log", "-p", "--no-merges", f"-{given.commits}"]
    return Case(f"{given.commits:,} commits", arguments, call, "git log -p", log)


def scan(given, _):
    arguments = ["scan", given.jenkins, "--max-count", str(given.commits), "--no-cache", "--format", "jsonl"]
    return of_commits(given, arguments, partial(gitvec.scan, given.jenkins, max_count=given.commits, cache=False))


def scan_list(given, _):
    arguments = ["scan", "--list", given.listing, "--max-count", str(BEHIND), "--no-cache", "--format", "jsonl"]
    call = partial(gitvec.scan_many, given.sources, max_count=BEHIND, cache=False)
    return Case(given.repositories, arguments, lambda: [*call()], "git log -p", [*FLOORS, "log", given.listing])


def judge(given, _):
    """The scan comes from the cache. Each run names another model, so that no answer does."""
    top, cached = given.judged, partial(gitvec.scan, given.jenkins, max_count=given.commits)
    show = ["git", "-C", given.jenkins, "show", *(record.commit for record in cached()[:top])]
    options = ["--judge", given.judge_url, "--judge-model", uuid.uuid4().hex, "--judge-top", str(top)]

    def call():
        gitvec.judge(given.jenkins, cached(), url=given.judge_url, model=uuid.uuid4().hex, top=top)

    arguments = ["scan", given.jenkins, "--max-count", str(given.commits), *options]
    return Case(f"{top} judged", arguments, call, "git show", show)


def explain(given, _):
    repo = given.jenkins
    listed = git(repo, "log", "-1000", "--shortstat", "--format=%H", "*.java").decode()
    changes = re.findall(r"(\w{40})\n\n.*?(\d+) insertion", listed)
    commit, lines = min(changes, key=lambda change: abs(int(change[1]) - 100 * given.scale))
    call, show = partial(gitvec.explain, repo, commit, cache=False), ["git", "-C", repo, "show", commit]
    return Case(f"{int(lines):,} lines", ["explain", repo, commit], call, "git show", show)


def audit(given, _, again=False):
    (lock, sources), size = given.lock, f"{len(given.sources)} dependencies"
    arguments = ["audit", lock, "--sources", sources, "--offline"]
    call = partial(gitvec.audit, [lock], sources=sources, offline=True, cache=again)
    if not again:
        return Case(size, [*arguments, "--no-cache"], call, "git log -p", [*FLOORS, "whole_log", given.lacked])
    call()
    return Case(size, arguments, call, "git rev-parse", [*FLOORS, "resolve", given.listing])


def find(given, _, again=False):
    repo = given.history
    size, arguments = (
        f"{int(git(repo, 'rev-list', '--count', *EVERY_BRANCH)):,} commits",
        ["find", repo, "--text", FLAW],
    )
    call = partial(gitvec.find, repo, text=FLAW, cache=again)
    if not again:
        log = ["git", "-C", repo, "log", "--name-only", "--no-renames", *EVERY_BRANCH]
        return Case(size, [*arguments, "--no-cache"], call, "git log --name-only", log)
    call()
    return Case(size, arguments, call, "git for-each-ref", ["git", "-C", repo, "for-each-ref"])


def missing_in(given, _):
    arguments = ["missing", given.jenkins, "--commits", given.fixes, "--in", given.tree]
    call = partial(gitvec.missing, given.jenkins, commits=given.fixes.read_text().split(), targets=[given.tree])
    return Case(f"{given.files:,} files", arguments, call, "grep", ["grep", "-rc", "class", given.tree])


def missing_tags(given, _):
    repo, fix = given.history, given.last_fix
    size, call = f"{len(git(repo, 'tag').split()):,} tags", partial(gitvec.missing, repo, commits=[fix], tags=True)
    floor = "git tag --contains", ["git", "-C", repo, "tag", "--contains", fix]
    return Case(size, ["missing", repo, f"{fix}^!", "--tags"], call, *floor)


def of_functions(given, arguments, call):
    floor = "reading the functions", ["cat", given.indexed / "functions.sqlite"]
    return Case(given.repositories, [*arguments, "--index", given.indexed], partial(call, index=given.indexed), *floor)


def missing_index(given, _):
    call = partial(gitvec.missing, given.jenkins, commits=given.fixes.read_text().split())
    return of_functions(given, ["missing", given.jenkins, "--commits", given.fixes], call)


def similar_code(given, _):
    code = git(given.jenkins, "show", "HEAD:core/src/main/java/hudson/Util.java").decode().split("public static")[20]
    call = partial(gitvec.similar_functions, None, code=code, language="java")
    return of_functions(given, ["similar", "--code", code, "--language", "java"], call)


def embed_commits(given, out):
    options = ["--max-count", str(given.commits), "--no-cache", "-o", out.with_suffix(".parquet")]
    call = partial(gitvec.embed_commits, given.jenkins, max_count=given.commits, cache=False)
    return of_commits(given, ["embed", "commits", given.jenkins, *options], call)


def dataset_messages(given, out):
    arguments = ["dataset", "messages", given.jenkins, "--max-count", str(given.commits), "-o", out]
    return of_commits(given, arguments, partial(gitvec.dataset_messages, [given.jenkins], out, max_count=given.commits))


def dataset_commits(given, out):
    call = partial(gitvec.dataset_commits, given.labels, out)
    return of_commits(given, ["dataset", "commits", given.labels, "-o", out], call)


def dataset_jira(given, out):
    clone = given.shallow
    size = f"{int(git(clone, 'rev-list', '--count', '--no-merges', '--all')):,} commits"
    call = partial(gitvec.dataset_jira, given.tickets, out, sources=[clone])
    log = ["git", "-C", clone, "log", "-p", "--no-merges", "--all"]
    return Case(size, ["dataset", "jira", given.tickets, clone, "-o", out], call, "git log -p", log)


def train(given, out):
    call = partial(gitvec.train, given.data, out, epochs=1)
    return Case(f"{given.commits:,} commits", ["train", given.data, "-o", out, "--epochs", "1"], call, *TORCH)


def evaluate(given, _):
    arguments = ["evaluate", given.data, "--model", "detector", "--include-seen"]
    call = partial(gitvec.evaluate, given.data, model="detector", include_seen=True)
    return Case(f"{given.commits:,} commits", arguments, call, *TORCH)


def of_files(given, arguments, call):
    return Case(f"{given.files:,} files", arguments, call, "parsing", [*FLOORS, "parse", given.tree])


def contexts(given, out):
    def call():
        with out.open("wb") as file:
            gitvec.write_contexts(given.tree, file)

    return of_files(given, ["contexts", given.tree, "-o", out], call)


def embed_functions(given, out):
    arguments = ["embed", "functions", given.tree, "-o", out.with_suffix(".parquet")]
    return of_files(given, arguments, partial(gitvec.embed_functions, given.tree))


def dataset_methods(given, out):
    call = partial(gitvec.dataset_methods, [given.tree], out)
    return of_files(given, ["dataset", "methods", given.tree, "-o", out], call)


def compare(given, _):
    return of_files(given, ["compare", given.tree, given.tree], partial(gitvec.compare, given.tree, given.tree))


def of_sources(given, arguments, call, floor="git archive", function="archive"):
    return Case(
        given.repositories, [*arguments, "--list", given.listing], call, floor, [*FLOORS, function, given.listing]
    )


def index(given, out):
    return of_sources(given, ["index", "--index", out], partial(gitvec.index, gitvec.read_list(given.listing), out))


def index_again(given, _):
    call = partial(gitvec.index, gitvec.read_list(given.listing), given.indexed)
    return of_sources(given, ["index", "--index", given.indexed], call, "git rev-parse", "resolve")


def embed_repos(given, out):
    arguments = ["embed", "repos", "-o", out.with_suffix(".parquet")]
    return of_sources(given, arguments, partial(gitvec.embed_repos, given.sources))


def of_entries(given, arguments, call, floor, function):
    folder, size = given.synthetic, f"{given.entries:,} synthetic"
    return Case(size, [*arguments, "--index", folder], partial(call, index=folder), floor, [*FLOORS, function, folder])


def similar(given, _):
    call = partial(gitvec.similar, "synthetic/0")
    return of_entries(given, ["similar", "synthetic/0"], call, "reading the vectors", "vectors")


def cluster(given, _):
    return of_entries(given, ["cluster"], gitvec.cluster, "k-means of 40", "k_means")


def classify(given, _):
    call = partial(gitvec.classify, labels=given.classes)
    return of_entries(given, ["classify", "--labels", given.classes], call, "11 logistic fits", "logistic")


CASES = {
    "`scan`": scan,
    "`scan --list`": scan_list,
    "`scan --judge`": judge,
    "`explain`": explain,
    "`audit`": audit,
    "`audit`, again": partial(audit, again=True),
    "`find`": find,
    "`find`, again": partial(find, again=True),
    "`missing --in`": missing_in,
    "`missing --index`": missing_index,
    "`missing --tags`": missing_tags,
    "`similar --code`": similar_code,
    "`contexts`": contexts,
    "`embed commits`": embed_commits,
    "`embed functions`": embed_functions,
    "`embed repos`": embed_repos,
    "`index`": index,
    "`index`, again": index_again,
    "`compare`": compare,
    "`similar`": similar,
    "`cluster`": cluster,
    "`classify`": classify,
    "`dataset commits`": dataset_commits,
    "`dataset jira`": dataset_jira,
    "`dataset messages`": dataset_messages,
    "`dataset methods`": dataset_methods,
    "`train`": train,
    "`evaluate --model`": evaluate,
}
