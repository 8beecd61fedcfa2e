"""Measure `gitvec missing` on real fixes, and its --tags against the versions that advisories call affected.

Usage: missing.py copies FIXES.csv REPOS WORK train|validation|test
       missing.py tags ADVISORIES REPOS WORK

Each fix is checked against the whole release before it, the whole code two years on, and another project in its
language. Each of these is first moved under another path, in a commit without history.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import chain, zip_longest
from pathlib import Path

import yaml
from detector_data import digest, split_fixes
from shared import remembered, table

import gitvec
from gitvec.advisories.versions import parse_version
from gitvec.syntax.files import is_test, language_of

FIXES = 200
TWO_YEARS = 2 * 365 * 86400
STATUSES = ("missing", "applied", "unclear", "absent")
TARGETS = {"before": "The release before", "later": "Two years on", "unrelated": "Another project"}
MOST_ADVISORIES, MOST_FILES = 3, 1000
COMMIT_LINK = r"github\.com/([^/]+/[^/]+)/commit/([0-9a-f]{40})"
# Other tags, such as backups/branch@26609 or fosdem_2021-01-15, are no releases of the package.
RELEASE_TAG = r"[A-Za-z-]*(\d+(?:\.\d+)+)"
IDENTITY = {f"GIT_{role}_{part}": "study" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def git(repo, *arguments, stdin=None):
    """Return git's output, or "" if it fails."""
    command, environment = ["git", "-C", repo, *arguments], os.environ | IDENTITY
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, errors="replace", env=environment)
    return "" if done.returncode else done.stdout.strip()


def release_before(repo, commit, time):
    """Of the last tags before a commit, take the one that left its history last. Releases may lie on side branches."""
    tags = git(repo, "for-each-ref", "--sort=-creatordate", "--format=%(creatordate:unix) %(refname)", "refs/tags")
    earlier = [name for date, _, name in (tag.partition(" ") for tag in tags.splitlines()) if int(date or 0) < time]
    names = [git(repo, "describe", "--tags", "--abbrev=0", f"{commit}^"), *earlier[:4]]
    bases = {
        name: base for name in names if name and (base := git(repo, "merge-base", name, commit)) not in ("", commit)
    }
    return max(bases, key=lambda name: int(git(repo, "log", "-1", "--format=%ct", bases[name])), default="")


def as_case(repos, name, listed):
    """A fix needs an earlier release and two more years of history, and both must have a file that it edits."""
    repo = repos / name
    commit, _, time = git(repo, "log", "-1", "--format=%H %ct", listed, "--").partition(" ")
    if not commit or int(git(repo, "log", "-1", "--format=%ct")) < int(time) + TWO_YEARS:
        return None
    later = git(repo, "rev-list", "-1", "--first-parent", f"--before={int(time) + TWO_YEARS}", "HEAD")
    changed = git(repo, "diff-tree", "-r", "--name-only", "--diff-filter=M", f"{commit}^", commit).splitlines()
    paths = [path for path in changed if language_of(path) and not is_test(path)]
    if not paths or git(repo, "merge-base", commit, later) != commit:
        return None
    before = release_before(repo, commit, int(time))
    if not all(revision and git(repo, "ls-tree", revision, "--", *paths) for revision in (before, later)):
        return None
    language = Counter(language_of(path).name for path in paths).most_common(1)[0][0]
    return {"repo": name, "commit": commit, "before": before, "later": later, "language": language}


def choose_cases(fixes, repos, side):
    """Take the projects in turn, so that none with many fixes speaks for all."""
    by_repo = defaultdict(list)
    for name, commit in split_fixes(fixes, repos)[side]:
        by_repo[name].append(commit)
    turns = [
        filter(None, map(as_case, [repos] * len(ids), [name] * len(ids), ids)) for name, ids in sorted(by_repo.items())
    ]
    cases = {}
    for case in filter(None, chain.from_iterable(zip_longest(*turns))):
        cases.setdefault(case["commit"], case)
        if len(cases) == FIXES:
            break
    for case in cases.values():
        owner = case["repo"].split("/")[0]
        others = [it for it in cases.values() if not it["repo"].startswith(f"{owner}/")]
        other = min(others, key=lambda it: (it["language"] != case["language"], digest(case["commit"] + it["commit"])))
        case["unrelated"] = [other["repo"], other["later"]]
    return list(cases.values())


def moved(repo, revision, folder):
    """Make a repository whose only commit has this revision's files under third_party/copy."""
    git(folder.parent, "init", "-q", "--bare", folder)
    objects = git(repo, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (folder / "objects/info/alternates").write_text(objects + "\n")
    tree = git(repo, "rev-parse", f"{revision}^{{tree}}")
    for name in ("copy", "third_party"):
        tree = git(folder, "mktree", stdin=f"040000 tree {tree}\t{name}\n")
    git(folder, "update-ref", "HEAD", git(folder, "commit-tree", "-m", "Copy", tree))
    return folder


def decide(repos, case):
    """The same fix as a patch has no commit, so upstream's history cannot help with it."""
    repo, commit = repos / case["repo"], case["commit"]
    trees = [(case["repo"], case["before"]), (case["repo"], case["later"]), case["unrelated"]]
    with tempfile.TemporaryDirectory() as scratch:
        targets = [
            moved(repos / name, at, Path(scratch, kind)) for kind, (name, at) in zip(TARGETS, trees, strict=True)
        ]
        records = gitvec.missing(repo, commits=[commit], targets=targets, jobs=1)
        decided = {}
        for kind, target, record in zip(TARGETS, targets, records, strict=True):
            alone = record
            if "as upstream had it" in (record.reason or ""):
                command = ["git", "-C", repo, "diff", "--full-index", "--no-renames", f"{commit}^", commit]
                patch = subprocess.run(command, capture_output=True, check=True).stdout
                (alone,) = gitvec.missing(repo, patch=patch, targets=[target], jobs=1)
            decided[kind] = {
                "commit": record.status,
                "patch": alone.status,
                "paths": [it.path for it in record.evidence],
            }
    return decided


def decide_elsewhere(repos, own, cases):
    """Seek all of a project's fixes in one more project, if possible in their language and not yet drawn for them."""
    repo, statuses = own[0]["repo"], []
    drawn = {case["unrelated"][0] for case in own}
    others = [it for it in cases if it["repo"].split("/")[0] != repo.split("/")[0]]
    others.sort(key=lambda it: (it["language"] != own[0]["language"], it["repo"] in drawn, digest(repo + it["commit"])))
    with tempfile.TemporaryDirectory() as scratch:
        target = moved(repos / others[0]["repo"], others[0]["before"], Path(scratch, "other"))
        for it in gitvec.missing(repos / repo, commits=[case["commit"] for case in own], targets=[target], jobs=1):
            statuses.append([it.status, repo, it.commit[:10], others[0]["repo"], *(at.path for at in it.evidence[:1])])
    return statuses


def copies(fixes, repos, work, side):
    cases = remembered(work / f"cases-{side}", choose_cases, fixes, repos, str(side))
    decided = [remembered(work / "decided" / case["commit"], decide, repos, case) for case in cases]
    languages = Counter(case["language"] for case in cases)
    print(f"{len(cases)} fixes of {len({case['repo'] for case in cases})} projects: {dict(languages.most_common())}")
    for given in ("commit", "patch"):
        counts = {kind: Counter(results[kind][given] for results in decided) for kind in TARGETS}
        rows = [[TARGETS[kind], *(counts[kind][status] for status in STATUSES)] for kind in TARGETS]
        right = (counts["before"]["missing"] + counts["later"]["applied"]) / 2 / len(cases)
        print(f"\n{table([f'Given the {given}', *STATUSES], rows)}\n\nDecided rightly: {right:.1%}")
    groups = defaultdict(list)
    for case in cases:
        groups[f"{case['repo']}-{case['language']}"].append(case)
    elsewhere = [
        row
        for name, own in groups.items()
        for row in remembered(work / "elsewhere" / name, decide_elsewhere, repos, own, cases)
    ]
    print(f"\nA second draw of other projects: {dict(Counter(row[0] for row in elsewhere))}")
    print(*(" ".join(row) for row in elsewhere if row[0] != "absent"), sep="\n")
    for case, results in zip(cases, decided, strict=True):
        for kind, right in zip(TARGETS, ("missing", "applied", "absent"), strict=True):
            if results[kind]["commit"] != right:
                print(
                    kind,
                    results[kind]["commit"],
                    case["repo"],
                    case["commit"][:10],
                    case[kind],
                    *results[kind]["paths"][:1],
                )


def choose_advisories(advisories, repos):
    """Take a few advisories of each cloned repository that is not very large. Each links one fixing commit."""
    cloned = {path.relative_to(repos).as_posix().lower(): path.relative_to(repos) for path in repos.glob("*/*")}
    links = defaultdict(set)
    for line in git(advisories, "grep", "-oE", COMMIT_LINK, "HEAD", "--", "vulns").splitlines():
        file, _, link = line.rpartition(":")
        links[file].add(re.fullmatch(COMMIT_LINK, link.lower()).groups())
    by_repo = defaultdict(list)
    for file in sorted(links, key=digest):
        name, commit = min(links[file])
        if len(links[file]) == 1 and name in cloned and len(by_repo[cloned[name]]) < MOST_ADVISORIES:
            record = yaml.safe_load(git(advisories, "show", file))
            affected = record["affected"][0].get("versions")
            if affected and not record.get("withdrawn") and git(repos / cloned[name], "cat-file", "-t", commit):
                events = [
                    event
                    for it in record["affected"][0]["ranges"]
                    if it["type"] == "ECOSYSTEM"
                    for event in it["events"]
                ]
                fixed = [str(event["fixed"]) for event in events if "fixed" in event]
                case = {"id": record["id"], "repo": str(cloned[name]), "commit": commit, "fixed": fixed}
                by_repo[cloned[name]] += [case | {"affected": [*map(str, affected)]}] if fixed else []
    small = (name for name in by_repo if len(git(repos / name, "ls-tree", "-r", "HEAD").splitlines()) <= MOST_FILES)
    return [case for name in small for case in by_repo[name]]


def tag_statuses(repos, cases):
    commits = [case["commit"] for case in cases]
    statuses = defaultdict(dict)
    try:
        records = gitvec.missing(repos / cases[0]["repo"], commits=commits, tags=True, jobs=1)
    except gitvec.GitvecError:  # It has no tags.
        return {}
    for record in records:
        statuses[record.commit][record.target] = record.status
    return statuses


def tags(advisories, repos, work):
    """A release is affected if the advisory lists it, and fixed if it is not listed and follows a fixed one."""
    by_repo, counts, exact = defaultdict(list), defaultdict(Counter), []
    for case in remembered(work / "advisories", choose_advisories, advisories, repos):
        by_repo[case["repo"]].append(case)
    for name, cases in by_repo.items():
        statuses = remembered(work / "tags" / name, tag_statuses, repos, cases)
        for case in cases:
            affected, fixed = ({*filter(None, map(parse_version, case[key]))} for key in ("affected", "fixed"))
            named = ((re.fullmatch(RELEASE_TAG, tag), it) for tag, it in statuses.get(case["commit"], {}).items())
            releases = {parse_version(found[1]): it for found, it in named if found}
            releases = {version: status for version, status in releases.items() if version and version.is_stable}
            if not (fixed and affected & releases.keys()):
                continue
            last = max(affected & releases.keys())
            for version, status in releases.items():
                if version in affected or version >= min(fixed):
                    counts["Affected" if version in affected else "Fixed"][status] += 1
            counts["The last affected release"][releases[last]] += 1
            counts["The releases named as fixed"].update(releases[version] for version in fixed & releases.keys())
            exact.append(
                releases[last] == "missing" and all(releases[it] == "applied" for it in fixed & releases.keys())
            )
            if not exact[-1]:
                print(
                    case["id"],
                    name,
                    case["commit"][:10],
                    case["fixed"],
                    releases[last],
                    [releases.get(it) for it in fixed],
                )
    print(table(["PyPA says", *STATUSES], [[kind, *(counts[kind][it] for it in STATUSES)] for kind in sorted(counts)]))
    print(f"\nThe range ends where the advisory's does for {sum(exact)} of {len(exact)} advisories.")


if __name__ == "__main__":
    {"copies": copies, "tags": tags}[sys.argv[1]](*map(Path, sys.argv[2:]))
