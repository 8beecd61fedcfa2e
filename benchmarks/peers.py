"""Time each command against its peer or its floor, never both at once, and print the tables of docs/speed.md.

CLONES is a folder of OWNER/NAME clones. It needs rack/rack and the projects that are scanned, and its other
repositories supply the list and the Java files. Run nothing else meanwhile. It takes up to an hour, most of which
is the peers'.
"""

import argparse
import json
import os
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from measure import (
    GITVEC,
    clocks,
    git,
    in_turns,
    java_extractor,
    java_files,
    megabytes,
    print_table,
    seconds,
)

PROJECTS = {
    # The scan was made faster with these at hand.
    "apache/struts": "3eaeed1699ccf2d9a437c49d7e10e714c33ee9fe",
    "apache/pdfbox": "89a917394c762257017c27e0cf5189605776aa57",
    "apache/tika": "2b70202aaec3db48fd5ff4d996d974444a750a11",
    # These show how much of that carries over, so never profile them.
    "apache/activemq": "c3580e79d292c213f34f4f503600f85ce1d08490",
    "cloudfoundry/uaa": "13dc87a60ea2d4f3fc37f6b74fea5c9b86606474",
    "rclone/rclone": "64ab1ac32260238eefca3c61327f5faf1c6e106f",
}
DEPENDENCIES, STRETCH, LISTED_COMMITS = 100, 10, 20
MOST_LACKED = 100
"""One merge can bring in thousands of commits, which would hide the cost of all the other repositories."""
HERE = Path(__file__).parent


def scan(options, work):
    titles = "", "`scan --no-cache`", "MB", "PyDriller", "Times as fast", "`git log -p`", "`scan` from the cache"
    rows = ([name, *scan_project(options.clones / name, PROJECTS[name], options, work)] for name in options.projects)
    print_table(titles, rows)


def one_commit(options, work):
    one = [*GITVEC, "scan", options.clones / "apache/struts", PROJECTS["apache/struts"], "--max-count", "1"]
    first = seconds([*one, "--no-cache"], env=os.environ | {"NUMBA_CACHE_DIR": str(work / "kernels")})
    print(f"One commit: {seconds([*one, '--no-cache'], runs=options.runs):.2f} s; compiling first: {first:.1f} s\n")


def scan_project(repo, revision, options, work):
    ids, clone, count = work / "ids", work / repo.name, options.scaled(2000)
    ids.write_bytes(git(repo, "rev-list", "--no-merges", f"--max-count={count}", revision))
    command = [*GITVEC, "scan", repo, revision, "--max-count", str(count), "--format", "jsonl"]
    seconds(command, env=cache_in(work))  # This fills the cache, and compiles any kernel that is missing.
    # PyDriller writes to the repository that it reads, so it gets a clone.
    git(work, "clone", "--quiet", "--shared", "--no-checkout", repo, clone)
    ours, theirs = in_turns([*command, "--no-cache"], [sys.executable, HERE / "pydriller_peer.py", clone, ids])
    # Git would stop at a large file of test data that the clone lacks.
    log = ["git", "-C", repo, "log", "-p", "--no-walk", "--stdin", "--", "*.java", "*.go"]
    floor = seconds(log, input=ids.read_bytes())
    memory, cached = megabytes([*command, "--no-cache"]), seconds(command, env=cache_in(work))
    return f"{ours:.1f} s", memory, f"{theirs:.0f} s", f"**{theirs / ours:.1f}**", f"{floor:.1f} s", f"{cached:.1f} s"


def listed(options, work):
    clones, listing = sample(options), work / "list.csv"
    listing.write_text("source,revision\n" + "".join(f"{clone},HEAD\n" for clone in clones))
    floor = seconds([sys.executable, HERE / "floors.py", "log", listing], runs=options.runs)
    ours = seconds([*GITVEC, "scan", "--list", listing, "--max-count", str(LISTED_COMMITS), "--no-cache"])
    size = f"{len(clones)} repositories of {LISTED_COMMITS} commits"
    rows = [["`scan --list`", f"{ours:.1f} s: {ours / floor:.1f} times"], ["`git log -p` in each", f"{floor:.1f} s"]]
    print_table(["", size], rows)


def audit(options, work):
    """Dependencies that are stretches of one history can be compared with one scan of the same commits."""
    repo, count = options.clones / "rack/rack", options.scaled(DEPENDENCIES)
    points = main_line(repo, count * STRETCH)[::STRETCH]
    together = audit_command(work / "together", [(repo, *pair) for pair in pairwise(points)])
    lines = {clone: main_line(clone, STRETCH) for clone in sample(options)}
    sizes = {clone: commits_in(clone, line) for clone, line in lines.items()}
    lines = {clone: line for clone, line in lines.items() if sizes[clone] <= MOST_LACKED}
    apart = audit_command(work / "apart", [(clone, line[0], line[-1]) for clone, line in lines.items()])
    ranges = work / "ranges.csv"
    ranges.write_text("source,revision\n" + "".join(f"{clone},{as_range(line)}\n" for clone, line in lines.items()))
    lacked = sum(sizes[clone] for clone in lines)
    runs = [
        (f"One scan of {commits_in(repo, points):,} commits of Rack", [*GITVEC, "scan", repo, as_range(points)], "one"),
        (f"An audit of {count} dependencies that share them", together, "together"),
        ("The same audit again", together, "together"),
        (
            f"`scan --list` of {lacked:,} commits of {len(lines)} repositories",
            [*GITVEC, "scan", "--list", ranges],
            "many",
        ),
        (f"An audit of {len(lines)} dependencies that lack them, one in each", apart, "apart"),
        ("The same audit again", apart, "apart"),
    ]
    rows = [[name, *(f"{time:.1f}" for time in clocks(run, env=cache_in(work / at)))] for name, run, at in runs]
    print_table(["", "Seconds", "Processor seconds"], rows)


def audit_command(folder, upgrades):
    """Each upgrade is a repository, the commit that is pinned now, and the one that was."""
    folder.mkdir()
    for name, column in (("new", 1), ("old", 2)):
        purls = [f"pkg:github/team/p{number}@{upgrade[column]}" for number, upgrade in enumerate(upgrades)]
        components = [{"name": "", "purl": purl} for purl in purls]
        (folder / f"{name}.cdx.json").write_text(json.dumps({"bomFormat": "CycloneDX", "components": components}))
    sources = "".join(f"team/p{number},{upgrade[0]}\n" for number, upgrade in enumerate(upgrades))
    (folder / "sources.csv").write_text(f"package,source\n{sources}")
    files = folder / "new.cdx.json", "--from", folder / "old.cdx.json", "--sources", folder / "sources.csv"
    return [*GITVEC, "audit", *files, "--offline"]


def contexts(options, work):
    if not options.jar:
        return
    tree, count = work / "java", options.scaled(20_000)
    java_files(((clone, "HEAD") for clone in sorted(options.clones.glob("*/*"))), tree, count)
    ours = [*GITVEC, "contexts"]
    seconds([*ours, next(tree.rglob("*.java"))])  # This compiles the kernels.
    own, theirs = in_turns([*ours, tree], java_extractor(options.jar, tree))
    rows = [
        ["`gitvec contexts`", f"{own:.1f} s"],
        ["JavaExtractor", f"{theirs:.0f} s: **{theirs / own:.1f} times** as long"],
    ]
    print_table(["", f"{len([*tree.rglob('*.java')]):,} files"], rows)


def sample(options):
    """Return clones that are spread evenly over the folder."""
    clones, count = sorted(options.clones.glob("*/*")), options.scaled(DEPENDENCIES)
    return clones[:: max(len(clones) // count, 1)][:count]


def main_line(repo, steps):
    return git(repo, "rev-list", "--first-parent", f"--max-count={steps + 1}", "HEAD").decode().split()


def as_range(line):
    return f"{line[-1]}..{line[0]}"


def commits_in(repo, line):
    return int(git(repo, "rev-list", "--count", "--no-merges", as_range(line)))


def cache_in(folder):
    return os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}


if __name__ == "__main__":
    parts = {"scan": scan, "one": one_commit, "list": listed, "audit": audit, "contexts": contexts}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", metavar="CLONES", type=lambda path: Path(path).absolute())
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=PROJECTS, help="those to scan")
    parser.add_argument("--jar", help="code2vec's JavaExtractor, without which contexts are not timed")
    parser.add_argument("--runs", type=int, default=3, help="the shortest times are medians of this many")
    parser.add_argument("--scale", type=float, default=1, help="a factor for the size of every input")
    arguments = parser.parse_args()
    arguments.scaled = lambda size: max(round(size * arguments.scale), 1)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TMPDIR"] = scratch  # Each run looks through this folder for what killed runs have left.
        for part in arguments.only:
            parts[part](arguments, Path(scratch))
