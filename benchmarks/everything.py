"""Time every command, through the command line and the API, on a small input and on one ten times its size.

CLONES is a folder of bare OWNER/NAME clones, with jenkinsci/jenkins, apache/struts, undertow-io/undertow, pallets/flask
and twenty or more of 1 to 20 MB. INDEX is a real index to expand. WORK takes 600 MB. A floor is what a program that did
nothing of gitvec's own would still need. The script prints two tables of docs/speed.md.
"""

import os
import shutil
import time

from cases import CASES
from inputs import BEHIND, both_sizes
from measure import GITVEC, print_header, print_row, seconds, seconds_and_megabytes


def measured(case, out, calls):
    """Return the seconds of the command line, the API and the floor, and the command's megabytes."""

    def clean():
        shutil.rmtree(out) if out.is_dir() else out.unlink(missing_ok=True)

    for _ in range(calls):
        start = time.perf_counter()
        case.call()
        api = time.perf_counter() - start
        clean()
    command, peak = seconds_and_megabytes([*GITVEC, *case.arguments])
    clean()
    return command, api, seconds(case.floor_command), peak


def print_million(api_seconds, large):
    print_header("For a million repositories", "Core-hours")
    for title, name, repositories in (
        ("Index them", "`index`", len(large.sources)),
        ("Check that none has changed", "`index`, again", len(large.sources)),
        (f"Scan the last {BEHIND} commits of each", "`scan --list`", len(large.sources)),
        (f"Scan {large.commits:,} commits of each", "`scan`", 1),
    ):
        hours = api_seconds[name] / repositories * 1e6 * os.cpu_count() / 3600
        print_row(title, f"{float(f'{hours:.2g}'):,g}")


def main(small, large, wanted):
    out, api_seconds, times = small.work / "out", {}, ("Command line", "API", "Floor")
    print_header("Command", "Small input", *times, "Large input", *times, "MB", "The floor is")
    for name, prepare in CASES.items():
        if not wanted or any(word in name for word in wanted):
            # The very first call loads modules and models and may compile kernels, so it does not count.
            *first, _ = measured(case := prepare(small, out), out, calls=2)
            *second, peak = measured(larger := prepare(large, out), out, calls=1)
            print_row(name, case.size, *first, larger.size, *second, peak, case.floor)
            api_seconds[name] = second[1]
    if not wanted:
        print()
        print_million(api_seconds, large)


if __name__ == "__main__":
    with both_sizes(__doc__) as prepared:
        main(*prepared)
