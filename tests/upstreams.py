"""A library with releases, and a project that pins it."""

import json

from histories import Repo

import gitvec

_FILES = {
    "store.py": (
        "def read(root, name):\n    path = join(root, name)\n    return open(path).read()\n",
        "def read(root, name):\n    path = realpath(join(root, name))\n    if not path.startswith(root):\n"
        "        raise PermissionError(name)\n    return open(path).read()\n",
    ),
    "page.py": (
        "def show(title):\n    return '<h1>' + title + '</h1>'\n",
        "def show(title):\n    return '<h1>' + html.escape(title, quote=True) + '</h1>'\n",
    ),
    "query.py": (
        "def find(db, key):\n    return db.execute('select %s' % key)\n",
        "def find(db, key):\n    return db.execute('select ?', [key])\n",
    ),
}


class Library(Repo):
    """Version 1.0 has three flaws."""

    def __init__(self, path, folder="", tag="v1.0"):
        super().__init__(path)
        self.folder = folder
        self.commit({folder + name: texts[0] for name, texts in _FILES.items()}, "Start")
        self.git("tag", tag)

    def fix(self, name, tag=None, message=None):
        commit = self.commit({f"{self.folder}{name}.py": _FILES[f"{name}.py"][1]}, message or f"Rework {name}")
        if tag:
            self.git("tag", "-a", "-m", tag, tag)
        return commit


def audit(tmp_path, library, pins="lib==1.0", name="requirements.txt", **options):
    """Audit offline, with every scored commit as a finding."""
    (tmp_path / name).write_text(pins)
    options = {"sources": {"*": library}, "offline": True, "min_score": -1, "jobs": 1} | options
    return gitvec.audit([tmp_path / name], **options)


def fixed_in(record):
    return {finding.commit: finding.fixed_in for finding in record.findings}


def advisory(name, fixed=None, commit=None, introduced="0", **fields):
    events = [{"introduced": introduced}, *([{"fixed": fixed}] if fixed else [])]
    affected = {"package": {"ecosystem": "PyPI", "name": "Lib"}, "ranges": [{"type": "ECOSYSTEM", "events": events}]}
    links = [{"type": "FIX", "url": f"https://example.org/team/lib/commit/{commit}"}] if commit else []
    return {"id": name, "affected": [affected], "references": links, **fields}


def saved(path, *records):
    path.write_text(json.dumps(records))
    return path
