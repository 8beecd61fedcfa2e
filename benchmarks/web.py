"""A request to `gitvec serve` against the library call behind it, and the page's own times in Chromium.

REPO has 50,000 commits. INDEX is a real index to expand.

Usage: web.py REPO INDEX WORK [SCALE]

A SCALE of 0.02 makes a short trial.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
from measure import GITVEC, milliseconds
from playwright.sync_api import sync_playwright
from synthetic import expanded

import gitvec


def compare(title, request, call, items):
    cells = [f"{milliseconds(measured, items):,.1f}" if measured else "" for measured in (request, call)]
    print("|", " | ".join([title, *cells]), "|", flush=True)


def commits(client, repo, count):
    def scan(_):
        found = client.post("scans", json={"repo": repo, "max_count": count}).json()
        while (found := client.get(f"scans/{found['id']}").json())["state"] != "done":
            assert not found["error"], found["error"]
            time.sleep(0.05)

    records = gitvec.scan(repo, max_count=count)  # Both then read the cache, where the server's share shows most.
    compare(f"Scan {count:,} cached commits", scan, lambda _: gitvec.scan(repo, max_count=count), range(3))
    route, top = f"scans/{client.get('scans').json()[0]['id']}", [record.commit for record in records[:20]]
    compare("Their ranked list", lambda _: client.get(f"{route}/commits"), None, range(5))
    compare("One diff", lambda one: client.get(f"{route}/commits/{one}"), lambda one: gitvec.explain(repo, one), top)
    compare("One verdict", lambda one: client.put(f"{route}/verdicts/{one}", json={"label": "fix"}), None, top)


def repositories(client, index):
    with gitvec.Index(index) as store:
        size, names = len(store), [f"synthetic/{row}" for row in range(min(50, len(store)))]
        compare(
            f"Similar among {size:,}",
            lambda name: client.post("similar", json={"query": name}),
            lambda name: gitvec.similar(name, store),
            names,
        )
        words = ["parse JSON", "music player", "web crawler"] * 5
        compare(
            "By words",
            lambda text: client.post("similar", json={"text": text}),
            lambda text: gitvec.similar(None, store, text=text),
            words,
        )
        compare("By name", lambda name: client.get("repositories", params={"name": name[-4:]}), None, names)
        compare("The map, first", lambda _: client.get("map"), lambda _: gitvec.cluster(store, map=True), range(1))
        compare("The map, again", lambda _: client.get("map"), None, range(5))


def browser(review):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        painted = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
        for title, action in (
            ("open the review", lambda: (page.goto(review), page.wait_for_selector(".file"))),
            ("filter it", lambda: page.get_by_label("Filter").fill("fix")),
            ("open the map", lambda: (page.get_by_text("Map", exact=True).click(), page.wait_for_selector(".map"))),
            ("zoom it", lambda: page.get_by_label("Zoom in").dispatch_event("click")),
        ):
            compare(f"In Chromium, {title}", lambda action: (action(), page.evaluate(painted)), None, [action])


if __name__ == "__main__":
    repo, real, work = os.path.abspath(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    scale = float(sys.argv[4]) if len(sys.argv) > 4 else 1
    os.environ["XDG_CACHE_HOME"] = str(work.absolute() / "cache")
    print("| Milliseconds | Request | Library call |\n|---|---|---|")
    for commit_count in (round(5000 * scale), round(50_000 * scale)):
        repository_count = 2 * commit_count
        index = expanded(real, work / f"index-{repository_count}", repository_count)
        with tempfile.TemporaryDirectory() as folder:
            files = ["--index", index, "--reviews", Path(folder, "reviews")]
            command = [*GITVEC, "serve", "--no-token", "--port", "0", *files]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
                try:
                    url = re.search(r"http://[^/]+", server.stderr.readline())[0]
                    hooks = {"response": [httpx.Response.raise_for_status]}
                    with httpx.Client(base_url=f"{url}/api", timeout=600, event_hooks=hooks) as client:
                        commits(client, repo, commit_count)
                        repositories(client, index)
                        scan = client.get("scans").json()[0]["id"]
                    browser(f"{url}/#commits?scan={scan}")
                finally:
                    server.terminate()
