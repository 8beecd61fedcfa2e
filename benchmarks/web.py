"""Time requests to `gitvec serve` against the library calls behind them, and the page itself in Chromium.

The arguments are those of everything.py. `--only` takes "fixes" or "repositories". The script prints the
table of the server in docs/speed.md.
"""

import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from inputs import FLAW, both_sizes
from measure import GITVEC, milliseconds, print_header, print_row
from playwright.sync_api import sync_playwright

import gitvec

WORDS = ["parse JSON", "web framework", "python orm", "build a REST API", "HTTP client with retries in Go"] * 3
ONCE = [None]


@contextmanager
def served(*options):
    with tempfile.TemporaryDirectory() as folder:
        command = [*GITVEC, "serve", "--no-token", "--port", "0", "--reviews", Path(folder, "reviews"), *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://[^/]+", server.stderr.readline())[0]
                hooks = {"response": [httpx.Response.raise_for_status]}
                with httpx.Client(base_url=f"{url}/api", timeout=600, event_hooks=hooks) as client:
                    yield client
            finally:
                server.terminate()


def finished(client, route, **task):
    """Run a job to its end, and return its route."""
    route = f"scans/{client.post(route, json=task).json()['id']}"
    while (job := client.get(route).json())["state"] != "done":
        assert not job["error"], job["error"]
        time.sleep(0.01)
    return route


def timed(title, request, call=None, items=ONCE):
    cell = f"{milliseconds(request, items):,.1f}"
    return title, f"{cell} ({milliseconds(call, items):,.1f})" if call else cell


def fixes(given):
    """Both sides read a filled cache, where the server's own share shows most."""
    repo, number, (lock, sources) = str(given.jenkins), given.commits, map(str, given.lock)
    history, judged, judge_url = str(given.history), given.judged, given.judge_url

    def scan(_):
        return gitvec.scan(repo, max_count=number)

    def audit(_):
        return gitvec.audit([lock], sources=sources, offline=True)

    def find(_):
        return gitvec.find(history, text=FLAW)

    def missing(commit):
        gitvec.missing(history, commits=[commit], tags=True)
        gitvec.missing(history, commits=[commit], index=given.indexed)

    def judge(_):
        return gitvec.judge(repo, scan(_), url=judge_url, model=f"call-{judged}", top=judged)

    top = [record.commit for record in scan(None)[:10]]
    audit(None)
    find(None)
    with served("--index", given.indexed) as client:
        route = finished(client, "scans", repo=repo, max_count=number)  # The first job starts the workers' server.
        yield timed("A scan", lambda _: finished(client, "scans", repo=repo, max_count=number), scan)
        yield timed("Its ranked list", lambda _: client.get(f"{route}/commits"), items=range(5))
        yield timed(
            "One diff", lambda one: client.get(f"{route}/commits/{one}"), lambda one: gitvec.explain(repo, one), top
        )
        yield timed("One verdict", lambda one: client.put(f"{route}/verdicts/{one}", json={"label": "fix"}), items=top)
        of_history = finished(client, "scans", repo=history, max_count=1)
        yield timed(
            "Who lacks a fix",
            lambda one: finished(client, f"{of_history}/commits/{one}/missing"),
            missing,
            [given.last_fix],
        )
        yield timed("An audit", lambda _: finished(client, "audits", path=lock, sources=sources, offline=True), audit)
        yield timed("Finding a fix", lambda _: finished(client, "finds", repo=history, advisory=FLAW), find)
        with chromium(client) as (page, action):
            yield action(
                "Chromium: opening the review",
                lambda: page.goto(f"/#commits?scan={route.removeprefix('scans/')}"),
                ".file",
            )
            yield action("Chromium: filtering it", lambda: page.get_by_label("Filter").fill("fix"))
    with served("--judge", judge_url, "--judge-model", f"page-{judged}", "--judge-top", str(judged)) as client:
        finished(client, "scans", repo=repo, max_count=0)
        yield timed("A scan with a judge", lambda _: finished(client, "scans", repo=repo, max_count=number), judge)


def repositories(given):
    names = [f"synthetic/{row}" for row in range(20)]
    with served("--index", given.synthetic) as client, gitvec.Index(given.synthetic) as store:
        yield timed(
            "Similar, by name",
            lambda name: client.post("similar", json={"query": name}),
            lambda name: gitvec.similar(name, store),
            names,
        )
        yield timed(
            "Similar, by words",
            lambda text: client.post("similar", json={"text": text}),
            lambda text: gitvec.similar(None, store, text=text),
            WORDS,
        )
        yield timed(
            "Names that contain a text",
            lambda name: client.get("repositories", params={"name": name[-4:]}),
            items=names,
        )
        yield timed("The map, first", lambda _: client.get("map"), lambda _: gitvec.cluster(store, map=True))
        yield timed("The map, again", lambda _: client.get("map"), items=range(5))
        with chromium(client) as (page, action):
            yield action("Chromium: opening the map", lambda: page.goto("/#map"), ".map")
            yield action("Chromium: zooming it", lambda: page.get_by_label("Zoom in").dispatch_event("click"))


@contextmanager
def chromium(client):
    """Yield a page, and a function that times an action on it until `shown` is there and all is painted."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=str(client.base_url))
        painted = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"

        def action(title, act, shown=None):
            return timed(title, lambda _: (act(), shown and page.wait_for_selector(shown), page.evaluate(painted)))

        yield page, action


if __name__ == "__main__":
    with both_sizes(__doc__) as (*sizes, wanted):
        print_header("Milliseconds", "Small inputs", "Large inputs")
        for part in (fixes, repositories):
            if not wanted or part.__name__ in wanted:
                small, large = (dict(part(given)) for given in sizes)
                for title, cell in small.items():
                    print_row(title, cell, large[title])
