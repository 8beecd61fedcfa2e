"""Time `gitvec missing` beside Vanir, and against a million indexed functions.

Usage: missing.py LIBGD STRUTS WORK [VANIR_PYTHON]

LIBGD and STRUTS are clones. VANIR_PYTHON is the interpreter of an environment that has vanir, whose signatures are
made from the local clone. The index holds Struts again and again under other names, and libgd's old release once.
"""

import ctypes
import json
import resource
import sys
import tarfile
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import psutil
from measure import GITVEC, git, milliseconds, seconds

import gitvec
from gitvec.git.tree import open_snapshot
from gitvec.indexes.function_store import FunctionStore
from gitvec.repos.copies.reading import is_kept, read_segments

RELEASE, FIXED_IN, FIXES = "gd-2.1.1", "gd-2.2.5", 3
STRUTS_RELEASE, STRUTS_FIX = "STRUTS_2_5_10", "b06dd50af2a3319dd896bf5c2f4972d2b772cf2b"
MILLION = 1_000_000
# Vanir's report asks osv.dev for a link to each finding. Waiting for that is no part of the comparison.
VANIR_OFFLINE = "from vanir import detector_runner as it; it._get_public_osv_url = str; it.app.run(it.main)"
SET_CHILD_SUBREAPER = 36
REPO_MODEL = "words"


def timed(title, command, output):
    """Vanir's workers belong to a server that outlives it. Adopting that server makes their time count."""
    ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    own = {child.pid for child in psutil.Process().children()}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall = seconds(command, output)
    adopted = [child for child in psutil.Process().children() if child.pid not in own]
    psutil.wait_procs(adopted)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"| {title} | {wall:.2f} | {sum(after[:2]) - sum(before[:2]):.2f} |", flush=True)


def beside_vanir(libgd, fixes, work, python):
    tree, listed = work / "copy/third_party/gd", work / "fixes.txt"
    with tarfile.open(fileobj=BytesIO(git(libgd, "archive", RELEASE))) as archive:
        archive.extractall(tree, filter="data")
    listed.write_text("\n".join(fixes))
    command = [*GITVEC, "missing", libgd, "--commits", listed, "--in", work / "copy", "--format", "json"]
    seconds(command, work / "gitvec.json")  # The first run may have to compile.
    timed("gitvec missing", command, work / "gitvec.json")
    found = {"gitvec": sum(it["status"] == "missing" for it in json.loads((work / "gitvec.json").read_text()))}
    if python:
        events = [[{"introduced": "0"}, {"fixed": fix}] for fix in fixes]
        ranges = [{"type": "GIT", "repo": libgd.as_uri(), "events": pair} for pair in events]
        records = [
            {"id": f"FIX-{number}", "modified": "2020-01-01T00:00:00Z", "affected": [{"ranges": [one]}]}
            for number, one in enumerate(ranges)
        ]
        (work / "osv.json").write_text(json.dumps(records))
        signing = [f"--vulnerability_file_name={work}/osv.json", f"--signature_file_name={work}/signatures.json"]
        timed("Vanir, making signatures", [python, "-m", "vanir.sign_generator_runner", *signing], work / "vanir.log")
        options = [f"--vulnerability_file_name={work}/signatures.json", f"--report_file_name_prefix={work}/vanir"]
        options += ["--target_selection_strategy=truncated_path_match", "offline_directory_scanner", work / "copy"]
        timed("Vanir, detecting", [python, "-c", VANIR_OFFLINE, *options], work / "vanir.log")
        found["Vanir"] = len(json.loads((work / "vanir.json").read_text())["missing_patches"])
    return found


def million_functions(libgd, struts, folder):
    gitvec.index([gitvec.Listed(libgd, revision=RELEASE)], folder, model=REPO_MODEL)
    with open_snapshot(struts, is_kept, revision=STRUTS_RELEASE) as snapshot:
        segments = list(read_segments(snapshot, {}))
    with gitvec.Index(folder) as index, closing(FunctionStore(index)) as store:
        (entry,) = index
        for copy in range(-(-MILLION // sum(len(segment.functions) for segment in segments))):
            origin = replace(entry.origin, source=f"/struts{copy}")
            index.add([replace(entry, name=f"struts{copy}", origin=origin)])
            store.add(origin, "", segments, {})


def main(libgd, struts, work, python=None):
    work.mkdir(parents=True, exist_ok=True)
    listing = "log", "--format=%H", "--reverse", "--no-merges", "--grep=CVE-", f"{RELEASE}..{FIXED_IN}", "--", "src"
    fixes = git(libgd, *listing).decode().split()[:FIXES]
    print("| | Seconds | Processor seconds |\n|---|---|---|")
    found, index = beside_vanir(libgd, fixes, work, python), work / "index"
    if not index.exists():
        million_functions(libgd, struts, index)
    for title, repo, fix in (("one repository", libgd, fixes[0]), ("every copy of Struts", struts, STRUTS_FIX)):
        command = [*GITVEC, "missing", repo, f"{fix}^!", "--index", index, "--format", "json"]
        timed(f"One fix in a million functions, missing in {title}", command, work / "index.json")
        call = milliseconds(lambda pair: gitvec.missing(pair[0], commits=[pair[1]], index=index), [(repo, fix)] * 3)
        found[title] = sum(it["status"] == "missing" for it in json.loads((work / "index.json").read_text()))
        print(f"| The same from Python | {call / 1000:.2f} | |")
    print(f"\nFound missing: {found}\nThe functions take {(index / 'functions.sqlite').stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
