"""Time every command, through the command line and the API, on a small input and one ten times its size.

REPO is a Java repository with 20,000 commits. LIST is a list file of 200 Java repositories or more, with revisions.
INDEX is a real index to expand. Each floor is what a program that did nothing of gitvec's own would still need.

Usage: everything.py REPO LIST INDEX WORK [COMMAND...]
"""

import os
import re
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from measure import GITVEC, git, java_files, megabytes, seconds
from synthetic import expanded

import gitvec

FLOORS = [sys.executable, Path(__file__).with_name("floors.py")]


@dataclass
class Case:
    name: str
    size: str
    arguments: list
    call: object
    floor: str
    floor_command: list


def commit_cases(repo, work, out, scale):
    count = 1000 * scale
    size, newest = f"{count:,} commits", ["--max-count", str(count), "--no-cache"]
    log = "git log -p", ["git", "-C", repo, "log", "-p", "--no-merges", f"-{count}"]
    options = {"max_count": count, "cache": False}
    yield Case("scan", size, ["scan", repo, *newest, "--format", "jsonl"], lambda: gitvec.scan(repo, **options), *log)
    arguments = ["embed", "commits", repo, *newest, "-o", out.with_suffix(".parquet")]
    yield Case("embed commits", size, arguments, lambda: gitvec.embed_commits(repo, **options), *log)
    arguments = ["dataset", "messages", repo, *newest[:2], "-o", out]
    yield Case("dataset messages", size, arguments, lambda: gitvec.dataset_messages([repo], out, max_count=count), *log)
    # Any labels do for timing.
    ids = git(repo, "rev-list", "--no-merges", f"-{count}", "HEAD").decode().split()
    labels, data = work / f"labels-{scale}.csv", work / f"data-{scale}"
    labels.write_text("repo,commit,label\n" + "".join(f"{repo},{one},{'ab'[one < '8']}\n" for one in ids))
    yield Case(
        "dataset commits",
        size,
        ["dataset", "commits", labels, "-o", out],
        lambda: gitvec.dataset_commits(labels, out),
        *log,
    )
    gitvec.dataset_commits(labels, data)
    torch = "importing torch", [sys.executable, "-c", "import torch"]
    yield Case(
        "train", size, ["train", data, "-o", out, "--epochs", "2"], lambda: gitvec.train(data, out, epochs=2), *torch
    )
    arguments = ["evaluate", data, "--split", "random", "--epochs", "1"]
    yield Case("evaluate", size, arguments, lambda: gitvec.evaluate(data, split="random", epochs=1), *torch)
    yield from jira_cases(repo, work, out, ids)
    changes = re.findall(
        r"(\w{40})\n\n.*?(\d+) insertion", git(repo, "log", "-1000", "--shortstat", "--format=%H", "*.java").decode()
    )
    commit, lines = min(changes, key=lambda change: abs(int(change[1]) - 100 * scale))
    show = "git show", ["git", "-C", repo, "show", commit]
    yield Case(
        "explain", f"{int(lines):,} lines", ["explain", repo, commit], lambda: gitvec.explain(repo, commit), *show
    )


def jira_cases(repo, work, out, ids):
    """`dataset jira` takes whole histories, so it gets a shallow clone."""
    clone, tickets = work / f"shallow-{len(ids)}", work / "tickets.csv"
    if not clone.exists():
        since = git(repo, "log", "-1", "--format=%cI", ids[-1]).decode().strip()
        git(work, "clone", "--quiet", "--bare", f"--shallow-since={since}", Path(repo).as_uri(), clone)
    keys = set(re.findall(r"\b[A-Z]{2,}-\d+\b", git(repo, "log", "--format=%B").decode(errors="replace")))
    tickets.write_text(
        "key,priority\n" + "".join(f"{key},{('Major', 'Minor')[int(key[-1]) % 2]}\n" for key in sorted(keys))
    )
    size = f"{int(git(clone, 'rev-list', '--count', '--no-merges', '--all')):,} commits"
    log = "git log -p", ["git", "-C", clone, "log", "-p", "--no-merges", "--all"]
    arguments = ["dataset", "jira", tickets, clone, "-o", out]
    yield Case("dataset jira", size, arguments, lambda: gitvec.dataset_jira(tickets, out, sources=[clone]), *log)


def file_cases(sources, work, out, scale):
    tree, size = work / f"java-{scale}", f"{2000 * scale:,} files"
    if not tree.exists():
        java_files(((source.source, source.revision) for source in sources), tree, 2000 * scale)

    def contexts():
        with out.open("wb") as file:
            gitvec.write_contexts(tree, file)

    parsing = "parsing", [*FLOORS, "parse", tree]
    yield Case("contexts", size, ["contexts", tree], contexts, *parsing)
    arguments = ["embed", "functions", tree, "-o", out.with_suffix(".parquet")]
    yield Case("embed functions", size, arguments, lambda: gitvec.embed_functions(tree), *parsing)
    yield Case(
        "dataset methods",
        size,
        ["dataset", "methods", tree, "-o", out],
        lambda: gitvec.dataset_methods([tree], out),
        *parsing,
    )


def source_cases(sources, work, out, scale):
    chosen, listing, index = sources[: 200 : 10 // scale], work / f"list-{scale}.csv", work / f"real-{scale}"
    listing.write_text("source,revision\n" + "".join(f"{one.source},{one.revision}\n" for one in chosen))
    chosen, size = gitvec.read_list(listing), f"{len(chosen)} repositories"
    reading = "git archive of the code", [*FLOORS, "archive", listing]
    yield Case("index", size, ["index", "--list", listing, "--index", out], lambda: gitvec.index(chosen, out), *reading)
    arguments = ["embed", "repos", "--list", listing, "-o", out.with_suffix(".parquet")]
    yield Case("embed repos", size, arguments, lambda: gitvec.embed_repos(chosen), *reading)
    gitvec.index(chosen, index)
    resolving = "git rev-parse", [*FLOORS, "resolve", listing]
    arguments = ["index", "--list", listing, "--index", index]
    yield Case("index, unchanged", size, arguments, lambda: gitvec.index(chosen, index), *resolving)
    arguments = ["scan", "--list", listing, "--max-count", "20", "--no-cache", "--format", "jsonl"]
    logs = "git log -p", [*FLOORS, "log", listing]
    yield Case(
        "scan --list",
        f"{size} of 20 commits",
        arguments,
        lambda: [*gitvec.scan_many(chosen, max_count=20, cache=False)],
        *logs,
    )
    first = second = work / f"java-{scale}"
    walking = "parsing", [*FLOORS, "parse", first]
    yield Case(
        "compare",
        f"{2000 * scale:,} files",
        ["compare", first, second],
        lambda: gitvec.compare(first, second),
        *walking,
    )


def index_cases(real, work, out, scale):
    count = 10_000 * scale
    index, labels = expanded(real, work / f"index-{count}", count), work / f"classes-{count}.csv"
    size, reading = f"{count:,} synthetic", ("reading the vectors", [*FLOORS, "vectors", index])
    yield Case(
        "similar",
        size,
        ["similar", "synthetic/0", "--index", index],
        lambda: gitvec.similar("synthetic/0", index),
        *reading,
    )
    means = "k-means of 40", [*FLOORS, "k_means", index]
    yield Case("cluster", size, ["cluster", "--index", index], lambda: gitvec.cluster(index), *means)
    arguments = ["cluster", "--index", index, "--format", "html"]
    yield Case("cluster, with the map", size, arguments, lambda: gitvec.cluster(index, map=True), *means)
    with gitvec.Index(index) as store:
        entries = [store.find(f"synthetic/{row}") for row in range(count // 10)]
    labels.write_text("name,label\n" + "".join(f"{entry.name},{entry.language == 'Java'}\n" for entry in entries))
    arguments, fitting = ["classify", "--index", index, "--labels", labels], [*FLOORS, "logistic", index]
    yield Case("classify", size, arguments, lambda: gitvec.classify(index, labels), "11 logistic fits", fitting)


def measured(case, out, runs):
    def clean():
        shutil.rmtree(out) if out.is_dir() else out.unlink(missing_ok=True)

    def api():
        start = time.perf_counter()
        case.call()
        return time.perf_counter() - start

    def best(measure, times=runs):
        return min(measure() for _ in range(times) if clean() is None)

    command, stdout = [*GITVEC, *case.arguments], out.with_name("stdout")
    floor = best(lambda: seconds(case.floor_command, stdout))
    return best(lambda: seconds(command, stdout)), best(api), floor, best(lambda: megabytes(command), 1)


if __name__ == "__main__":
    repo, listing, real, work = map(os.path.abspath, sys.argv[1:5])
    work, wanted, sources = Path(work), sys.argv[5:], gitvec.read_list(listing)
    work.mkdir(exist_ok=True)
    out = work / "out"
    columns = "Command line | API | Floor | MB"
    print(f"| Command | Small input | {columns} | Ten times: {columns} | The floor is |")
    print("|---" * 11 + "|")
    for cases, given in ((commit_cases, repo), (file_cases, sources), (source_cases, sources), (index_cases, real)):
        for small, large in zip(cases(given, work, out, 1), cases(given, work, out, 10), strict=True):
            if not wanted or small.name in wanted:
                figures = [measured(small, out, 3), measured(large, out, 1)]
                cells = [cell for *times, peak in figures for cell in (*(f"{time:.3g}" for time in times), peak)]
                print("|", " | ".join(map(str, [f"`{small.name}`", small.size, *cells, small.floor])), "|", flush=True)
