import json

import pytest
from flaws import advisory

from gitvec import GitvecError
from gitvec.advisories.flaws import flaw_from_record, flaw_from_text
from gitvec.advisories.lookup import read_flaws


@pytest.mark.parametrize(
    ("text", "fixed", "affected"),
    [
        ("Django before 2.2.24, 3.x before 3.1.12, and 3.2.x before 3.2.4 has a flaw.", "2.2.24 3.1.12 3.2.4", ""),
        ("Versions 2.0.0 through 2.4.1 crash.", "", "2.4.1"),
        ("It affects 1.2 to 1.5 and is fixed in v1.5.1 and 1.6.0rc1.", "1.5.1 1.6.0rc1", "1.5"),
        ("A flaw in etcd 3.3.1 and earlier. Upgrade to etcd 3.3.2.", "3.3.2", "3.3.1"),
        ("Starting in 4.0 and prior to version `4.2.1`, it leaks.", "4.2.1", ""),
        ("Affected: >= 1.0, < 1.8.3 and <= 0.9", "1.8.3", "0.9"),
        ("In ImageMagick 7.0.8-50 a read overflows. Version 7.0.9 contains a patch.", "7.0.9", "7.0.8-50"),
        ("See https://example.org/1.2.3/notes for the 2.x line.", "", ""),
    ],
)
def test_a_text_names_its_fixed_and_affected_versions(text, fixed, affected):
    flaw = flaw_from_text(text)
    assert (flaw.fixed, flaw.affected) == (tuple(fixed.split()), tuple(affected.split()))


def test_a_text_names_its_own_ids_issues_and_commits():
    flaw = flaw_from_text(
        "CVE-2020-1000, aka WW-4805 or bug #77, is XSS (CWE-79) in UTF-16 pages, fixed in commit 0123abcd."
        " This is a different flaw than CVE-2019-2000. See https://github.com/a/b/pull/12"
    )
    assert (flaw.names, flaw.issues) == (("CVE-2020-1000",), ("WW-4805", "77", "12"))
    assert [fix.commit for fix in flaw.commits] == ["0123abcd"]
    assert [weakness.name for weakness in flaw.weaknesses] == ["CWE-79"]


def test_a_record_adds_its_ranges_links_date_and_weakness():
    ranges = [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "2.0"}, {"last_affected": "3.1"}]}]
    flaw = flaw_from_record(
        advisory(
            details="Fixed in 1.4.",
            aliases=["CVE-2020-1"],
            affected=[{"ranges": ranges}],
            published="1970-01-02T00:00:00Z",
            references=[{"type": "REPORT", "url": "https://github.com/a/b/issues/5"}],
            database_specific={"cwe_ids": ["CWE-787"]},
        )
    )
    assert (flaw.fixed, flaw.affected, flaw.issues, flaw.time) == (("2.0", "1.4"), ("3.1",), ("5",), 86_400)
    assert (flaw.names, flaw.weaknesses[0].name) == (("GHSA-aaaa-bbbb-cccc", "CVE-2020-1"), "CWE-119")


def test_an_id_or_alias_is_looked_up_in_a_database(tmp_path):
    records = [advisory("GO-2020-1", aliases=["CVE-2020-7"]), advisory("GO-2020-2", withdrawn="2021-01-01T00:00:00Z")]
    (tmp_path / "all.json").write_text(json.dumps(records))
    assert [flaw.id for flaw in read_flaws("cve-2020-7", tmp_path, cache=False)] == ["GO-2020-1"]
    with pytest.raises(GitvecError, match="no current record of GO-2020-2"):
        read_flaws("GO-2020-2", tmp_path, cache=False)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("absent.json", "cannot read absent.json"),
        ("XSS in the login page", "give its words with --text"),
        ({"details": "No id."}, "it lacks 'id'"),
        (advisory(affected=[1]), "not a valid OSV record"),
        (advisory(withdrawn="2021-01-01T00:00:00Z"), "withdrawn"),
    ],
)
def test_a_bad_advisory_is_one_clear_error(given, cause):
    with pytest.raises(GitvecError, match=cause):
        read_flaws(given, None, cache=False)


def test_a_record_tells_what_its_database_adds():
    ranges = [{"type": "SEMVER", "events": [{"fixed": "0.0.0-20200102030405-0123456789ab"}]}]
    go = {"ranges": ranges, "ecosystem_specific": {"imports": [{"path": "a.org/b", "symbols": ["Zip.Extract"]}]}}
    rust = {"ecosystem_specific": {"affects": {"functions": ["boxes::unpack"]}}}
    dates = {"published": "2022-05-01T00:00:00Z", "database_specific": {"nvd_published_at": "1970-01-02T00:00:00Z"}}
    flaw = flaw_from_record(advisory(details="A flaw.", affected=[go, rust], **dates))
    assert (flaw.text, flaw.time) == ("A flaw.\n\nAffected: Zip.Extract, boxes::unpack", 86_400)
    assert [fix.commit for fix in flaw.commits] == ["0123456789ab"]


def test_without_ranges_the_highest_listed_version_is_the_last_affected():
    record = advisory(details="A flaw.", affected=[{"versions": ["1.9", "1.10", "nightly", "1.2"]}])
    assert flaw_from_record(record).affected == ("1.10",)


def test_a_database_beside_a_file_is_refused_and_not_ignored(tmp_path):
    with pytest.raises(GitvecError, match="give --advisory an id"):
        read_flaws(tmp_path / "one.json", tmp_path, cache=False)
