"""The advisories that find.py learns from and tests on: each with its fixes, and with no trace of them."""

import csv
import gzip
import json
import re
from collections import defaultdict

from detector_data import digest, split_fixes

from gitvec import project_name
from gitvec.advisories.files import read_records
from gitvec.advisories.osv import fixes_of
from gitvec.git.process import Git

MOST_ADVISORIES = 15
"""No project may speak for all the others."""
COMMITS_FOR_EACH = {"train": 1200, "validation": 4000, "test": 4000}
"""To bound the study's time, a project is left out if it has more commits than this for each advisory."""
LINK = re.compile(r"(?i)\b(?:https?://|www\.|github\.com/)\S+")
COMMIT_ID = re.compile(r"(?i)\b(?=[0-9a-f]*\d)(?=[0-9a-f]*[a-f])[0-9a-f]{6,64}\b")
GITHUB = re.compile(r"github\.com/([^/]+/[^/]+?)(?:\.git)?/?$")


def nvd_records(folder):
    """Yield the entries of NVD's JSON 1.1 feeds as OSV records."""
    for feed in sorted(folder.glob("*.json.gz")):
        for item in json.loads(gzip.decompress(feed.read_bytes()))["CVE_Items"]:
            cve, events = item["cve"], []
            for match in _products(item["configurations"]["nodes"]):
                for bound, kind in (("versionEndExcluding", "fixed"), ("versionEndIncluding", "last_affected")):
                    events += [{kind: match[bound]}] if bound in match else []
            problems = (
                entry["value"] for kind in cve["problemtype"]["problemtype_data"] for entry in kind["description"]
            )
            yield {
                "id": cve["CVE_data_meta"]["ID"],
                "details": cve["description"]["description_data"][0]["value"],
                "published": item["publishedDate"],
                "affected": [{"ranges": [{"type": "ECOSYSTEM", "events": events}]}],
                "references": [{"type": "WEB", "url": link["url"]} for link in cve["references"]["reference_data"]],
                "database_specific": {"cwe_ids": [name for name in problems if name.startswith("CWE-")]},
            }


def _products(nodes):
    """The first product is the flawed one. The others are distributions and products that include it."""
    matches = [
        match for node in nodes for part in (node, *node.get("children", ())) for match in part.get("cpe_match", ())
    ]
    names = [match["cpe23Uri"].split(":")[3:5] for match in matches]
    return [match for match, name in zip(matches, names, strict=True) if name == names[0]]


def blinded(record):
    """Return a record without its links, its commit ids and its ranges of commits."""
    texts = {name: COMMIT_ID.sub("", LINK.sub("", record.get(name) or "")) for name in ("summary", "details")}
    affected = [
        entry | {"ranges": [span for span in entry.get("ranges") or () if span["type"] != "GIT"]}
        for entry in record.get("affected") or ()
    ]
    kept = {name: record.get(name) for name in ("id", "aliases", "database_specific")}
    return kept | texts | {"affected": affected, "published": str(record.get("published") or "")}


def advisories(fixes, repos, pypa, nvd):
    """Return the blinded records of each cloned repository, each with the commits that are listed as its fixes."""
    folders = (path.relative_to(repos).as_posix() for path in repos.glob("*/*") if path.is_dir())
    cloned = {name.lower(): name for name in folders}
    listed = defaultdict(set)
    with fixes.open() as lines:
        for row in csv.DictReader(lines):
            for name in row["advisory"].split(";"):
                listed[name].add((row["repo"].lower(), row["commit"]))
    found, seen = defaultdict(list), set()
    for records, source in (((record for _, record in read_records(pypa)), "PyPA"), (nvd_records(nvd), "NVD")):
        for record in records:
            names = {record["id"], *(record.get("aliases") or ())}
            if record.get("withdrawn") or names & seen or str(record.get("details")).startswith("** REJECT"):
                continue
            seen |= names
            commits = {pair for name in names for pair in listed.get(name, ())}
            commits |= {(it[1].lower(), fix.commit) for fix in fixes_of(record) if (it := GITHUB.search(fix.repo))}
            for repo in {repo for repo, _ in commits} & cloned.keys():
                own = sorted(commit for name, commit in commits if name == repo)
                found[cloned[repo]].append({"record": blinded(record), "fixes": own, "source": source})
    return {repo: sorted(cases, key=lambda case: digest(case["record"]["id"])) for repo, cases in found.items()}


def chosen_cases(fixes, repos, pypa, nvd):
    """Return the repositories of each side with their advisories. The sides are those of the detector."""
    side_of = {project_name(repo): side for side, rows in split_fixes(fixes, repos).items() for repo, _ in rows}
    sides = {side: {} for side in COMMITS_FOR_EACH}
    for repo, cases in sorted(advisories(fixes, repos, pypa, nvd).items()):
        if side := side_of.get(project_name(repo)):
            most = COMMITS_FOR_EACH[side] * len(cases := cases[:MOST_ADVISORIES])
            count = "rev-list", "--count", f"--max-count={most + 1}", "--branches", "--tags", "--remotes"
            if int(Git(("-C", str(repos / repo))).run(*count)) <= most:
                sides[side][repo] = cases
    return sides
