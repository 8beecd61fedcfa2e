"""The inputs that everything.py and web.py share. Each is built in WORK when it is first needed, and then kept."""

import argparse
import json
import os
import re
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from measure import git, java_files
from platformdirs import user_cache_path
from synthetic import expanded

import gitvec

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from judges import stand_in, verdict

FLAW = "A crafted path lets an attacker read files outside the intended directory"
BEHIND = 20
"""Each dependency lacks this many commits of its main line, and each listed repository has this many scanned."""

_JAVA = "jenkinsci/jenkins", "apache/struts", "undertow-io/undertow"
_CLONE_BYTES = range(1_000_000, 20_000_000)
_SOURCES = 20


@dataclass
class Inputs:
    clones: Path
    real: Path
    work: Path
    judge_url: str
    """This judge answers at once, so that only gitvec's own work is timed."""
    scale: int
    """1 for the small inputs, and 10 for the large ones."""

    @property
    def jenkins(self):
        return self.clones / _JAVA[0]

    @property
    def commits(self):
        return 100 * self.scale

    @property
    def judged(self):
        return 20 * self.scale

    @cached_property
    def ids(self):
        return git(self.jenkins, "rev-list", "--no-merges", f"-{self.commits}", "HEAD").decode().split()

    @property
    def history(self):
        """A repository with a short or a long history."""
        return self.clones / "pallets/flask" if self.scale == 1 else self.jenkins

    @cached_property
    def last_fix(self):
        """The last commit of that history that changes code and mentions security."""
        options = "--no-merges", "--format=%H", "-1", "-i", "--grep=security"
        return git(self.history, "log", *options, "*.java", "*.py").decode().strip()

    @cached_property
    def fixes(self):
        """Ten security fixes of Jenkins."""
        listed = git(self.jenkins, "log", "--no-merges", "--format=%H", "--grep=^.SECURITY-", "-10", "*.java")
        return self._written("fixes.txt", listed.decode())

    @cached_property
    def labels(self):
        """Any labels do for timing."""
        rows = "".join(f"{self.jenkins},{commit},{('fix', 'other')[commit < '8']}\n" for commit in self.ids)
        return self._written("labels.csv", f"repo,commit,label\n{rows}")

    @property
    def data(self):
        return self._built("data", lambda folder: gitvec.dataset_commits(self.labels, folder))

    @property
    def shallow(self):
        """`dataset jira` takes whole histories, so it gets a shallow clone."""
        since = git(self.jenkins, "log", "-1", "--format=%cI", self.ids[-1]).decode().strip()
        options = "--quiet", "--bare", f"--shallow-since={since}", self.jenkins.as_uri()
        return self._built("shallow", lambda folder: git(self.work, "clone", *options, folder))

    @cached_property
    def tickets(self):
        keys = set(re.findall(r"\b[A-Z]{2,}-\d+\b", git(self.shallow, "log", "--format=%B").decode(errors="replace")))
        rows = "".join(f"{key},{('Major', 'Minor')[int(key[-1]) % 2]}\n" for key in sorted(keys))
        return self._written("tickets.csv", f"key,priority\n{rows}")

    @property
    def files(self):
        return 200 * self.scale

    @property
    def tree(self):
        revisions = [(self.clones / name, "HEAD") for name in _JAVA]
        return self._built("java", lambda folder: java_files(revisions, folder, self.files))

    @cached_property
    def sources(self):
        """Clones of a middling size, spread evenly over the folder."""
        packs = {clone: clone.glob("objects/pack/*.pack") for clone in sorted(self.clones.glob("*/*"))}
        fitting = [clone for clone in packs if sum(pack.stat().st_size for pack in packs[clone]) in _CLONE_BYTES]
        return fitting[:: len(fitting) // _SOURCES][: _SOURCES : 10 // self.scale]

    @property
    def repositories(self):
        return f"{len(self.sources)} repositories"

    @cached_property
    def listing(self):
        return self._written("list.csv", "source,revision\n" + "".join(f"{one},HEAD\n" for one in self.sources))

    @property
    def indexed(self):
        return self._built("indexed", lambda folder: gitvec.index(gitvec.read_list(self.listing), folder))

    @cached_property
    def pins(self):
        """The commit that each source is pinned at."""
        line = "rev-list", "--first-parent", f"-{BEHIND + 1}", "HEAD"
        return {source: git(source, *line).decode().split()[-1] for source in self.sources}

    @cached_property
    def lock(self):
        """A bill of materials, and the file that names the source of each package in it."""
        purls = [f"pkg:github/team/p{number}@{commit}" for number, commit in enumerate(self.pins.values())]
        bill = {"bomFormat": "CycloneDX", "components": [{"name": "", "purl": purl} for purl in purls]}
        rows = "".join(f"team/p{number},{source}\n" for number, source in enumerate(self.sources))
        return self._written("bom.cdx.json", json.dumps(bill)), self._written("sources.csv", f"package,source\n{rows}")

    @cached_property
    def lacked(self):
        rows = "".join(f"{source},{commit}..HEAD\n" for source, commit in self.pins.items())
        return self._written("lacked.csv", f"source,revision\n{rows}")

    @property
    def entries(self):
        return 10_000 * self.scale

    @cached_property
    def synthetic(self):
        return expanded(self.real, self.work / f"index-{self.entries}", self.entries)

    @cached_property
    def classes(self):
        with gitvec.Index(self.synthetic) as store:
            rows = "".join(f"{entry.name},{len(entry.description) % 2}\n" for entry in store)
        return self._written("classes.csv", f"name,label\n{rows}")

    def _written(self, name, text):
        (path := self.work / f"{self.scale}-{name}").write_text(text)
        return path

    def _built(self, name, build):
        if not (folder := self.work / f"{self.scale}-{name}").exists():
            build(folder)
        return folder


@contextmanager
def both_sizes(description):
    """Read the command line, and yield the small inputs, the large ones, and the names to time or else None."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("CLONES", "INDEX", "WORK"):
        parser.add_argument(name, type=lambda path: Path(path).absolute())
    parser.add_argument("--only", nargs="+", metavar="WORD", help="time only what has one of these in its name")
    given = parser.parse_args()
    given.WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as cache, stand_in(lambda *_: verdict(0.5)) as (url, _):
        # The run starts with an empty cache, apart from the sentence encoder.
        (encoders := user_cache_path("gitvec") / "encoders").mkdir(parents=True, exist_ok=True)
        os.environ["XDG_CACHE_HOME"] = cache
        (user_cache_path("gitvec", ensure_exists=True) / "encoders").symlink_to(encoders)
        yield *(Inputs(given.CLONES, given.INDEX, given.WORK, url, scale) for scale in (1, 10)), given.only
