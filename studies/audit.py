"""Measure `gitvec audit` offline, on a folder of OWNER/NAME clones.

    python studies/audit.py locks CLONES [--except CSV]     parse the clones' lock files, and check the tags found
    python studies/audit.py recall CLONES PROJECTS FIXES    audit two-year-old pins against the fixes that followed

PROJECTS and the file of --except have the column `repo`. FIXES has `repo`, `commit` and `advisory`.
"""

import argparse
import csv
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from packageurl import PackageURL
from shared import table

import gitvec
from gitvec.dependencies.privacy import why_withheld

LOCKS = (
    "requirements.txt poetry.lock uv.lock pylock.toml package-lock.json pnpm-lock.yaml yarn.lock go.mod Cargo.lock "
    "Gemfile.lock composer.lock pom.xml gradle.lockfile packages.lock.json bom.json sbom.cdx.json"
).split()
# Few projects have these formats at their root, so they are taken from any folder that holds no test data.
RARE_LOCKS = r"(?!(.*/)?(data|fixtures|testdata)/).*/(pylock\.toml|gradle\.lockfile|packages\.lock\.json)"
SETTINGS = r"(.+/)?Cargo\.toml|\.cargo/config(\.toml)?|composer\.json|\.npmrc|\.yarnrc(\.yml)?"
MANIFESTS = {
    "npm": ("package.json", r'"name": *"([^"]+)"'),
    "PyPI": ("pyproject.toml setup.py", r"""(?m)^\s*name *= *["']([\w.-]+)["']"""),
    "crates.io": ("Cargo.toml", r'(?m)^name = "([\w-]+)"'),
    "RubyGems": ("*.gemspec", r"""(?:\.name *=|Specification\.new) *["']([\w-]+)["']"""),
    "Maven": ("pom.xml", r"<artifactId>([\w.-]+)"),
}
PURL_TYPES = {"npm": "npm", "PyPI": "pypi", "crates.io": "cargo", "RubyGems": "gem", "Maven": "maven", "Go": "golang"}
PURL_TYPES["Packagist"] = "composer"
VERSION_FILES = "*package.json *.toml *setup.* *version* *__init__.py *.gemspec pom.xml *VERSION".split()
TOO_NEW = "newer than the clone"
THRESHOLDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7)
TWO_YEARS = 730 * 86_400


def git(repo, *arguments):
    return subprocess.run(["git", "-C", repo, *arguments], capture_output=True, text=True, errors="replace").stdout


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def sbom(path, purls):
    repository = [{"type": "vcs", "url": "https://example.invalid/given-by-sources"}]
    components = [{"name": "", "purl": purl, "externalReferences": repository} for purl in purls]
    path.write_text(json.dumps({"bomFormat": "CycloneDX", "components": components}))
    return path


def copied(clone, file, folder):
    (copy := folder / file).parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(git(clone, "show", f"HEAD:{file}"))
    return copy


def locks(options, work):
    left_out = {row["repo"] for row in rows_of(options.left_out)} if options.left_out else set()
    clones = {"/".join(path.parts[-2:]): path for path in sorted(options.clones.glob("*/*"))}
    clones = {name: path for name, path in clones.items() if name not in left_out}
    counts, pins, homes = defaultdict(Counter), {}, {}
    for name, clone in clones.items():
        # Symbolic links are left out.
        listing = [line.split(None, 3) for line in git(clone, "ls-tree", "-r", "HEAD").splitlines()]
        files = [path for mode, _, _, path in listing if mode.startswith("100") and ".." not in path.split("/")]
        # These are the files by which a project marks its indexes.
        for file in files:
            if re.fullmatch(SETTINGS, file) and ("/" not in file or "Cargo.lock" in files):
                copied(clone, file, work / name)
        for path in (file for file in files if "/" not in file or re.fullmatch(RARE_LOCKS, file)):
            if (file := path.rpartition("/")[2]) in LOCKS:
                copy = copied(clone, path, work / name)
                counts[file]["files"] += 1
                try:
                    found = gitvec.read_dependencies([copy])
                except gitvec.GitvecError as error:
                    print(error, file=sys.stderr)
                    continue
                counts[file].update(parsed=1, dependencies=len(found), pinned=sum(not it.skipped for it in found))
                reasons = [why_withheld(it) or "" for it in found if not it.skipped]
                counts[file].update(skip.name.lower() for it in reasons for skip in gitvec.Skip if it.startswith(skip))
                pins |= {(it.key, it.version): it for it in found if not it.skipped and not it.from_git}
            for ecosystem, (patterns, pattern) in MANIFESTS.items():
                text = git(clone, "show", f"HEAD:{file}") if any(map(Path(file).match, patterns.split())) else ""
                if declared := re.search(pattern, re.sub(r"(?s)<parent>.*?</parent>", "", text)):
                    homes[ecosystem, declared[1].lower()] = clone
    columns = ["files", "parsed", "dependencies", "pinned", "private", "undecided"]
    print(table(["File", *columns], [[file, *map(counted.__getitem__, columns)] for file, counted in counts.items()]))
    by_address = {f"github.com/{name}".lower(): clone for name, clone in clones.items()}
    by_address |= {f"go.googlesource.com/{name[7:]}": it for name, it in clones.items() if name.startswith("golang/")}
    at_hand = defaultdict(list)
    for pin in pins.values():
        address = (pin.repo or "").lower().removeprefix("https://").removesuffix(".git")
        clone = by_address.get(address) or homes.get((pin.ecosystem, pin.name.lower().rpartition(":")[2]))
        if clone and pin.ecosystem in PURL_TYPES:
            at_hand[pin.ecosystem].append((pin, clone))
    check_tags(at_hand, options.sample, options.seed, work)


def check_tags(at_hand, sample, seed, work):
    """Take the same number from each ecosystem, and within one from each package, as far as they have that many.

    A version that is newer than its clone is not at hand, and so is counted beside the sample.
    """
    shuffle, ranked = random.Random(seed).shuffle, []
    for pins in at_hand.values():
        shuffle(pins)
        seen = Counter()
        turns = [seen.update([pin.name]) or seen[pin.name] for pin, _ in pins]
        ranked += enumerate(pair for _, pair in sorted(zip(turns, pins, strict=True), key=lambda entry: entry[0]))
    outcomes = defaultdict(Counter)
    for _, (pin, clone) in sorted(ranked, key=lambda entry: entry[0]):
        if sum(it.total() - it[TOO_NEW] for it in outcomes.values()) == sample:
            break
        *namespace, name = re.split("[:/]", pin.name)
        purl = PackageURL(PURL_TYPES[pin.ecosystem], "/".join(namespace), name, pin.version).to_string()
        (record,) = gitvec.audit([sbom(work / "bom.json", [purl])], sources={"*": clone}, offline=True, max_commits=0)
        outcomes[pin.ecosystem][outcome := tag_outcome(pin, clone, record)] += 1
        if outcome != "confirmed":
            print(outcome, pin.name, pin.version, clone, record.tag or record.skipped, file=sys.stderr)
    columns = ["confirmed", "unconfirmed", "wrong", "missed", "untagged", TOO_NEW]
    print(table(["Ecosystem", *columns], [[name, *map(it.__getitem__, columns)] for name, it in outcomes.items()]))


def tag_outcome(pin, clone, record):
    """The truth is the commit in the lock file, Go's rule for tags, or the version that the tagged files declare."""
    version = pin.version.removeprefix("v").removesuffix("+incompatible")
    if pin.commit:
        truth = git(clone, "rev-parse", "-q", "--verify", f"{pin.commit}^{{commit}}")
    elif pin.ecosystem == "Go":
        folder = re.sub(r"(^|/)v\d+$", "", "/".join(pin.name.split("/")[3:]))
        truth = git(clone, "rev-parse", "-q", "--verify", f"refs/tags/{folder}{'/' if folder else ''}v{version}^{{}}")
    elif record.tag:
        declaration = rf"""(^|["'> ]){re.escape(version)}(["'<]|$)""".replace(r"\-", "-")
        declared = git(clone, "grep", "-lE", declaration, record.tag, "--", *VERSION_FILES)
        return "confirmed" if declared else "unconfirmed"
    else:
        truth = git(clone, "tag", "--list", "*" + version.replace(".", "?"))
    if not (record.tag or truth):
        return TOO_NEW if is_too_new(version, clone) else "untagged"
    if not record.tag:
        return "missed"
    return "confirmed" if git(clone, "rev-parse", f"{record.tag}^{{commit}}") == truth else "wrong"


def is_too_new(version, clone):
    """Whether no tag of the same major version is higher, and no commit declares the version."""

    def numbers(text):
        return [int(number) for number in re.findall(r"\d+", text)[:3]]

    pinned = numbers(version)
    if any(tagged[:1] == pinned[:1] and tagged > pinned for tagged in map(numbers, git(clone, "tag").split())):
        return False
    declaration = rf"""version\W{{1,6}}{re.escape(version)}(["'<]|$)""".replace(r"\-", "-")
    return not git(clone, "log", "-1", "--all", "-i", f"-G{declaration}", "--", *VERSION_FILES)


def recall(options, work):
    """The target is the release with a project's last listed fix, and the pin is the newest of two years before."""
    listed = defaultdict(lambda: defaultdict(set))
    for row in rows_of(options.fixes):
        listed[row["repo"]][row["advisory"] or row["commit"]].add(row["commit"])
    audited = []
    for name in options.only or sorted({row["repo"] for row in rows_of(options.projects)}):
        clone, fixes = options.clones / name, set().union(*listed[name].values())
        if not (record := audit_old_pin(clone, fixes, options.max_commits, work)):
            continue
        # An advisory counts if the pin lacks one of its commits. A backport stands for its original.
        leaders = {commit.commit: commit.backport_of or commit.commit for commit in record.commits}
        advisories = {frozenset(leaders[it] for it in commits if it in leaders) for commits in listed[name].values()}
        audited.append((record, advisories - {frozenset()}))
        print(name, record.version, record.target, len(record.commits), len(audited[-1][1]), file=sys.stderr)
    commits = sum(len(record.commits) for record, _ in audited)
    print(f"{len(audited)} packages, {commits} commits, {sum(len(known) for _, known in audited)} advisories")
    header = ["Threshold", "Advisories found", "Findings a package: median", "mean", "Share of commits"]
    header += ["Releases with a listed fix that fire", "Other releases that fire"]
    print(table(header, [recall_at(threshold, audited, commits) for threshold in THRESHOLDS]))


def audit_old_pin(clone, fixes, max_commits, work):
    tags = [line.split() for line in git(clone, "tag", "--format=%(creatordate:unix) %(refname:short)").splitlines()]
    stable = {tag: (int(time), found[1]) for time, tag in tags if (found := re.fullmatch(r"\D*(\d+(\.\d+)+)", tag))}
    dated = git(clone, "log", "--no-walk", "--ignore-missing", "--format=%H", *fixes).split() if fixes else []
    having = (stable.keys() & git(clone, "tag", "--contains", fix).split() for fix in dated)
    if not (end := min(next(filter(None, having), ()), key=stable.get, default=None)):
        return None
    behind = [tag for tag in git(clone, "tag", "--merged", end).split() if tag in stable]
    if not (
        start := max((it for it in behind if stable[it][0] < stable[end][0] - TWO_YEARS), key=stable.get, default=None)
    ):
        return None
    old, new = (
        sbom(work / f"{n}.cdx.json", [f"pkg:generic/{clone.name}@{stable[it][1]}"]) for n, it in enumerate((start, end))
    )
    (record,) = gitvec.audit([new], earlier=old, sources={"*": clone}, offline=True, max_commits=max_commits)
    if record.skipped:
        print(clone, record.skipped, file=sys.stderr)
    return None if record.skipped else record


def recall_at(threshold, audited, commits):
    found, counts, fired = [], [], {True: [], False: []}
    for record, advisories in audited:
        findings = replace(record, min_score=threshold).findings
        counts.append(len(findings))
        found += [any(finding.commit in fixes for finding in findings) for fixes in advisories]
        with_fix = {it.fixed_in for it in record.commits if any(it.commit in fixes for fixes in advisories)}
        for release in {commit.fixed_in for commit in record.commits}:
            fired[release in with_fix].append(any(finding.fixed_in == release for finding in findings))
    sizes = statistics.median(counts), f"{statistics.mean(counts):.1f}", f"{sum(counts) / commits:.1%}"
    return [threshold, share(found), *sizes, share(fired[True]), share(fired[False])]


def share(flags):
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / max(len(flags), 1):.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {study: commands.add_parser(study.__name__) for study in (locks, recall)}
    for study, names in ((locks, ["clones"]), (recall, ["clones", "projects", "fixes"])):
        parsers[study].set_defaults(study=study)
        for name in names:
            parsers[study].add_argument(name, type=Path)
    parsers[locks].add_argument("--except", dest="left_out", type=Path, help="projects to leave out")
    parsers[locks].add_argument("--sample", type=int, default=100, help="dependencies whose tags are checked")
    parsers[locks].add_argument("--seed", type=int, default=0)
    parsers[recall].add_argument("--max-commits", type=int, default=20_000, help="leave out projects with more")
    parsers[recall].add_argument("--only", nargs="+", metavar="OWNER/NAME")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        options.study(options, Path(work))


if __name__ == "__main__":
    main()
