"""Code that any project may have raises no alarm, and a copy that has little else in common still does."""

import pytest
from copies import FIXED, FLAWED, UNRELATED
from projects import write

import gitvec


def bean(name, fields):
    accessors = (
        f"int get{it}() {{\nreturn m{it};\n}}\nvoid set{it}(int a{it}) {{\nthis.m{it} = a{it};\n}}\n" for it in fields
    )
    return f"class {name} {{\n{''.join(accessors)}}}\n"


def status(repo, fix, folder, files):
    (record,) = gitvec.missing(repo, commits=[fix], targets=[write(folder, files)], jobs=1)
    return record.status


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [("Limits", "Host Port Size Depth", "missing"), ("Shape", "Red Green Blue Alpha", "absent")],
)
def test_accessors_of_the_same_shape_are_no_copy(repo, tmp_path, name, fields, expected):
    flawed = bean("Limits", "Host Port Size Depth".split())
    repo.commit({"Limits.java": flawed})
    fix = repo.commit({"Limits.java": flawed.replace("= aSize", "= Math.min(aSize, 100)")})
    assert status(repo, fix, tmp_path / "copy", {"Other.java": bean(name, fields.split())}) == expected


def test_a_translation_that_lags_behind_is_no_unfixed_copy(repo, tmp_path):
    repo.commit({"core.py": FLAWED, "lang/en/texts.py": UNRELATED})
    fixed = {"core.py": FIXED, "lang/en/texts.py": UNRELATED + 'REFUSED = "This path is not allowed"\n'}
    assert status(repo, repo.commit(fixed), tmp_path / "copy", fixed | {"lang/de/texts.py": UNRELATED}) == "applied"
