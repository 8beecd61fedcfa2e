"""Start `gitvec serve`, and wait for its jobs."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

PATIENCE = 120
"""The seconds after which a test gives up waiting, even on a loaded machine."""

api = httpx.Client(timeout=PATIENCE, trust_env=False)


def isolated_environment(root):
    """For what outlives one test, and so starts before the fixture `isolated`."""
    services = dict.fromkeys(("GITVEC_GITHUB_API", "GITVEC_DEPS_DEV_API", "GITVEC_OSV_API"), "http://127.0.0.1:9")
    own = {"XDG_CACHE_HOME": str(root / "cache"), "GIT_CONFIG_GLOBAL": os.devnull, "no_proxy": "127.0.0.1"}
    return os.environ | services | own | {"GITVEC_TOKEN": ""}


@contextmanager
def serving(root, *options, **variables):
    command = [sys.executable, "-m", "gitvec", "serve", "--port", "0", "--reviews", root / "reviews.sqlite", *options]
    environment = isolated_environment(root) | variables
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            line = process.stderr.readline()
            assert "http://" in line, line + process.stderr.read()
            yield re.search(r"http://\S+", line)[0].removesuffix("/").removesuffix("/?token=YOUR-TOKEN")
        finally:
            process.kill()


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def ended(url, job):
    def has_ended():
        now = api.get(f"{url}/api/scans/{job['id']}").json()
        return now["state"] not in ("waiting", "running") and now

    return eventually(has_ended)


def started(url, route, **request):
    return api.post(f"{url}/api/{route}", json=request).raise_for_status().json()


def scanned(url, repo, revisions=None, **more):
    return ended(url, started(url, "scans", repo=str(repo), revisions=revisions, **more))


def rows_of(url, job):
    return api.get(f"{url}/api/scans/{job['id']}/commits").json()["rows"]
