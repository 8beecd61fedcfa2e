import os
import re
import shutil
from types import SimpleNamespace

import pytest
from git_servers import ssh_command
from histories import MARKUP, Repo, java
from judges import completion, stand_in, verdict
from playwright.sync_api import expect, sync_playwright
from projects import blobs, index_of, write
from served import PATIENCE, api, ended, isolated_environment, scanned, serving, started
from typer.testing import CliRunner
from upstreams import Library, advisory, saved

import gitvec
from gitvec.cli import app

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="session")
def program():
    """Find a program that tests need. Without it they are skipped, except in CI."""

    def find(name):
        if not (path := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {name} on the PATH")
        return path

    return find


@pytest.fixture(scope="session")
def marked_index(tmp_path_factory, collection, library):
    """The collection, and a copy of music0 with markup in its name, which vendors the library's flawed version."""
    root = tmp_path_factory.mktemp("marked")
    index, song = (shutil.copytree(collection / name, root / name) for name in ("index", "music0"))
    write(song, {"vendor/lib/store.py": library.git("show", "v1.0:store.py")})
    gitvec.index([gitvec.Listed(song, f"song {MARKUP}", description=MARKUP)], index)
    return index


@pytest.fixture(scope="session")
def git_folder(tmp_path_factory):
    """For the keys and settings of the git servers."""
    return tmp_path_factory.mktemp("git")


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory, marked_index, git_folder):
    options = "--no-token", "--jobs", "1", "--index", marked_index
    # Only a cancel, and not the timeout, may end a stalled clone.
    variables = {"GIT_SSH_COMMAND": ssh_command(git_folder), "GITVEC_GIT_TIMEOUT": "3600"}
    with serving(tmp_path_factory.mktemp("server"), *options, **variables) as url:
        yield url


@pytest.fixture(scope="session")
def judge_options():
    """This judge gives markup as its reason, favours two commits, and fails on the first of `history`."""

    def answer(text, _):
        if "\nStart\n" in text:
            return completion("Hm.")
        return verdict(0.9 if re.search("tool|Rework", text) else 0.1, MARKUP)

    with stand_in(answer) as (url, _):
        yield "--judge", url, "--judge-model", "wise"


@pytest.fixture(scope="session")
def equipped_server(tmp_path_factory, judge_options, hunk_model):
    """It has a random token, a judge, the small model and an `index` of 60. Opening its `address` lets a client in."""
    root = tmp_path_factory.mktemp("equipped")
    options = "--quiet", "--jobs", "1", "--model", hunk_model, "--index", root / "index", *judge_options
    with index_of(root / "index", blobs(60, 3)[0]) as index, serving(root, *options) as address:
        api.get(address)
        yield SimpleNamespace(address=address, url=address.split("/?")[0], index=index)


@pytest.fixture
def server(shared_server):
    """It has no verdicts."""
    commits = api.get(f"{shared_server}/api/verdicts").json()
    api.post(
        f"{shared_server}/api/verdicts", json=[{"id": None, "repo": "", "commit": it, "label": None} for it in commits]
    )
    return shared_server


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """Four commits to score and one to skip. The last has markup in its message, file name, code and tag. Read only."""
    repo = Repo(tmp_path_factory.mktemp("team") / "history")
    repo.commit({"Store.java": java("use(index);")}, "Start", "2020-01-01T12:00:00Z")
    check = java("if (index < 0) throw new SecurityException();")
    repo.commit({"Store.java": check}, "Fix overflow", "2020-02-01T12:00:00Z")
    repo.git("tag", "v1")
    tool = "def run():\n" + "".join(f"    step({number})\n" for number in range(80))
    files = {"tool.py": tool, "README.md": "Run the tool.\n"}
    repo.commit(files, "Add a tool\n\nIt replaces the one with CVE-2020-1234.", "2021-01-01T12:00:00Z")
    repo.commit({"NOTES.md": "Remember the milk"}, "Write notes", "2021-02-01T12:00:00Z")
    code = f"function show() {{ return '{MARKUP}'; }}\n"
    repo.commit({f"{MARKUP}.js": code}, f"{MARKUP}\n\n{MARKUP}", "2022-01-01T12:00:00Z")
    repo.git("tag", "<b>v2</b>")
    return repo


@pytest.fixture(scope="session")
def scan(shared_server, history):
    return scanned(shared_server, history.path)


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """Version 1.0 has a flaw with an advisory, which 1.1 fixes. `options` are an audit's for it."""
    root = tmp_path_factory.mktemp("library")
    library = Library(root / "team" / "lib")
    library.known = library.fix("store", "v1.1", "Keep a read within the root folder")
    library.fix("page", "v1.2")
    (root / "sources.csv").write_text(f"package,source\nlib,{library.path}\nsound,{library.path}\n")
    saved(root / "osv.json", advisory("OSV-1", "1.1", library.known, summary=MARKUP))
    (root / "requirements.txt").write_text("sound==1.2\nloose>=1\nlib==1.0\n")
    library.lock_file = root / "requirements.txt"
    library.options = {"sources": str(root / "sources.csv"), "advisories": str(root / "osv.json"), "offline": True}
    return library


@pytest.fixture(scope="session")
def audit(shared_server, library):
    return ended(shared_server, started(shared_server, "audits", path=str(library.lock_file), **library.options))


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """Run a command that writes a page, and return the file."""

    def write(*arguments, error=""):
        root = tmp_path_factory.mktemp("written")
        arguments = [*map(os.fspath, arguments), "-o", str(root / "page.html")]
        finished = CliRunner().invoke(app, arguments, env=isolated_environment(root))
        assert error in str(finished.exception) if error else not finished.exception, finished.output
        return root / "page.html"

    return write


@pytest.fixture(scope="session")
def review_file(written, history):
    return written("scan", history)


@pytest.fixture(scope="session")
def map_file(written, marked_index):
    return written("cluster", "--index", marked_index)


@pytest.fixture(scope="session")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-gpu"])


@pytest.fixture(scope="session")
def shared_tab(browser):
    """A new window costs more than most tests. Returns the tab, and a list that gathers its window's problems."""
    context, problems = browser.new_context(), []
    context.set_default_timeout(1000 * PATIENCE)
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
    context.on("request", lambda sent: re.match(r"http://127|file:|blob:|data:", sent.url) or problems.append(sent))
    return context.new_page(), problems


@pytest.fixture
def page(shared_tab):
    """Fails the test if a tab throws, breaks its policy, asks another host, or takes text for markup."""
    page, problems = shared_tab
    problems.clear()
    page.set_viewport_size({"width": 1300, "height": 800})
    page.emulate_media(color_scheme="light")
    yield page
    for other in page.context.pages[1:]:
        other.close()
    injected = page.locator("img, .injected").count()
    if page.url.startswith(("http:", "file:")):
        page.evaluate("localStorage.clear()")
    page.goto("about:blank")
    page.unroute_all()
    assert (problems, injected) == ([], 0)
