import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from histories import MARKUP, Repo, java
from playwright.sync_api import sync_playwright

import gitvec


@contextmanager
def serving(root, *options):
    command = [sys.executable, "-m", "gitvec", "serve", "--port", "0", "--reviews", root / "reviews.sqlite", *options]
    environment = os.environ | {"XDG_CACHE_HOME": str(root / "cache")}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            line = process.stderr.readline()
            assert "http://" in line, line + process.stderr.read()
            yield re.search(r"http://\S+", line)[0].removesuffix("/").removesuffix("/?token=YOUR-TOKEN")
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="session")
def marked_index(tmp_path_factory, collection):
    index = shutil.copytree(collection / "index", tmp_path_factory.mktemp("marked") / "index")
    gitvec.index([gitvec.Listed(collection / "music0", f"song {MARKUP}", description=MARKUP)], index)
    return index


@pytest.fixture(scope="session")
def server(tmp_path_factory, marked_index):
    with serving(tmp_path_factory.mktemp("server"), "--no-token", "--index", marked_index) as url:
        yield url


@pytest.fixture
def history(tmp_path):
    """Four commits to score and one to skip. The last has markup in its message, file name, code and tag."""
    repo = Repo(tmp_path / "history")
    repo.commit({"Store.java": java("use(index);")}, "Start", "2020-01-01T12:00:00Z")
    repo.commit(
        {"Store.java": java("if (index < 0) throw new SecurityException();")}, "Fix overflow", "2020-02-01T12:00:00Z"
    )
    repo.git("tag", "v1")
    repo.commit({"tool.py": "def run():\n    return 1\n"}, "Add a tool", "2021-01-01T12:00:00Z")
    repo.commit({"NOTES.md": "Notes"}, "Write notes", "2021-02-01T12:00:00Z")
    repo.commit({f"{MARKUP}.js": f"function show() {{ return '{MARKUP}'; }}\n"}, MARKUP, "2022-01-01T12:00:00Z")
    repo.git("tag", "<b>v2</b>")
    return repo


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the page's tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Fails the test if the page throws, breaks its policy, asks another host, or takes text for markup."""
    page, problems = browser.new_page(viewport={"width": 1300, "height": 800}), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
    page.on(
        "request", lambda request: re.match(r"http://127|file:|blob:|data:", request.url) or problems.append(request)
    )
    yield page
    assert not problems
    assert page.locator("img, .injected").count() == 0
    page.close()
