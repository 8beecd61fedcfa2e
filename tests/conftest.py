import os
import threading

import pytest
from histories import Repo
from hypothesis import settings
from loopback import Service
from projects import TOPICS, project, write

import gitvec

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# The default model needs a download, which only the tests in repos/test_real_encoder.py make.
os.environ["GITVEC_REPO_MODEL"] = "words"
os.environ.pop("GITVEC_ENCODER", None)


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's cache, git settings or credentials."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    for name in ("GITVEC_GITHUB_API", "GITVEC_DEPS_DEV_API", "GITVEC_OSV_API"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for name in ("JIRA_TOKEN", "JIRA_EMAIL", "FORCE_COLOR", "GITHUB_TOKEN", "GH_TOKEN", "GITVEC_INDEX", "GITVEC_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def hunk_model(tmp_path_factory):
    """The folder of a small hunk model with a second stage. See `detectors`."""
    from detectors import write_detector  # It imports PyTorch, which most tests do without.

    return write_detector(tmp_path_factory.mktemp("hunk_model"))


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    """Four projects on each topic, two in Java and two in Python, and beside them their index. Read only."""
    root = tmp_path_factory.mktemp("collection")
    folders = [
        write(root / f"{topic}{seed}", project(topic, seed, "py" if seed % 2 else "java"))
        for topic in TOPICS
        for seed in range(4)
    ]
    gitvec.index(folders, root / "index")
    return root
