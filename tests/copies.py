"""A small library with a flaw, its fix, and the ways in which people change a copy."""

import re

FLAWED = '''import os
import zipfile


def list_members(archive, pattern=None):
    names = [info.filename for info in archive.infolist() if not info.is_dir()]
    if pattern is not None:
        names = [name for name in names if pattern.search(name)]
    return sorted(names, key=str.lower)


def extract_member(archive, member, destination, overwrite=False):
    """Write one member below the destination."""
    target = os.path.join(destination, member.filename)
    if os.path.exists(target) and not overwrite:
        raise FileExistsError("refusing to replace " + target)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with archive.open(member) as reader, open(target, "wb") as writer:
        for chunk in iter(lambda: reader.read(65536), b""):
            writer.write(chunk)
    return target


def total_size(path, limit):
    with zipfile.ZipFile(path) as archive:
        sizes = [info.compress_size for info in archive.infolist()]
    if sum(sizes) > limit:
        raise ValueError("the archive is too large: %d" % sum(sizes))
    return sum(sizes), max(sizes, default=0)
'''
GUARD = """    if not os.path.realpath(target).startswith(os.path.realpath(destination) + os.sep):
        raise ValueError("path traversal in " + member.filename)
"""
ANCHOR = "    if os.path.exists(target)"
HALF_FIXED = FLAWED.replace(ANCHOR, GUARD + ANCHOR)
FIXED = HALF_FIXED.replace("compress_size", "file_size")
UNRELATED = """import os


def render(template, values, folder):
    target = os.path.join(folder, template.name)
    if not values:
        raise ValueError("nothing to render")
    with open(target, "w") as writer:
        writer.write(template.text.format(**values))
    return target
"""


def reformatted(text):
    text = re.sub(r'""".*"""', "# A note.", text).replace('"', "'").replace("    ", "\t")
    return text.replace("exist_ok=True)", "\n\t\texist_ok = True,\n\t)").replace("\n", "\r\n")


def renamed(text):
    names = "archive member destination target overwrite reader writer chunk sizes info limit extract_member total_size"
    return re.sub(rf"\b({'|'.join(names.split())})\b(?! is)", r"my_\1", text)


def edited(text):
    text = text.replace("    os.makedirs", '    log.debug("writing %s", target)\n    os.makedirs').replace(
        "65536", "SIZE"
    )
    return UNRELATED + "\n\n" + text.replace("overwrite=False", "overwrite=False, mode=None")


def upstream(repo):
    """Commit the flawed library as v1.0 and the fix as v1.1, and return the fix."""
    repo.commit({"unzip/core.py": FLAWED, "README.md": "Unpack zip archives safely."}, "Start")
    repo.git("tag", "v1.0")
    test = {"tests/test_core.py": "def test_traversal():\n    assert refuses('../x')\n"}
    fix = repo.commit({"unzip/core.py": FIXED, **test}, "Fix path traversal vulnerability (CVE-2020-1234)")
    repo.git("tag", "v1.1")
    return fix
