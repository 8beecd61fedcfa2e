"""Read what an OSV record or a plain description says about a flaw: its words, names, versions and date."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from gitvec.advisories.files import Record
from gitvec.advisories.links import linked_commit
from gitvec.advisories.osv import KnownFix, fixes_of
from gitvec.advisories.versions import parse_version, pseudo_commit
from gitvec.advisories.weaknesses import Weakness, weaknesses_of

ADVISORY_ID = re.compile(r"(?i)\b(?:GHSA(?:-\w{4}){3}|(?:CVE|PYSEC|GO|RUSTSEC|OSV)-\d{4}-\d+)\b")
TEXT_CHARACTERS = 20_000
"""Only this much of a description is read."""

_LINK = re.compile(r"https?://[^\s<>\"')\]]+")
_ISSUE_LINK = re.compile(
    r"(?i)(?:/(?:issues?|pulls?|merge_requests|tickets?|bugs?|\+bug|browse)/|(?:show_bug\.cgi|view\.php|detail)\?id=)"
    r"((?:[a-z]+-)?\d+)\b"
)
_ISSUE = re.compile(
    r"(?i:#|\b(?:issue|bug|ticket|pr|pull request)(?: id)?[ :]+)(\d{2,9})\b(?!\.\d)|\b([A-Z]{2,12}-\d{2,6})\b(?![-.]\d)"
)
_STANDARDS = ("CWE", "CVE", "SHA", "UTF", "ISO", "RFC", "AES", "CAPEC")
_STATED_FIX = re.compile(
    r"(?i)\b(?:(?:fixed|patched) (?:in|by|with)|before|prior to) (?:\w+ ){0,2}`?([0-9a-f]{7,64})\b"
)
_ANOTHER_FLAW = re.compile(
    r"(?i)differ|distinct|related|similar|incomplete|insufficient|\bfix (for|of)|\bnot\b|\bsee\b|overlap|than"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n\s*\n")

_VERSION = re.compile(
    r"(?<![\w.])[vV]?(\d+(?:\.\d+)+(?:-\d+\b)?(?:[-.]?(?i:alpha|beta|rc|pre|dev|[abmp])[-.]?\d+|[a-z]\b)?)(?![.]?[\dxX*])"
)
_FILLER = r"[\s:`*(]*(?:[\w.-]+ )?(?:versions? |releases? )?[`*]*$"
_BEFORE = re.compile(rf"(?i)(?:before|prior to|(?:earlier|older|lower|less) than|below|until|<(?!=)){_FILLER}")
_THROUGH = re.compile(rf"(?i)(?:through|thru|up to|including|<=|\d (?:to|-)){_FILLER}")
_SINCE = re.compile(rf"(?i)(?:since|from|after|starting (?:in|with)|introduced in|between|>=?){_FILLER}")
_FIXED = re.compile(
    r"(?i)\b(?:fix(?:e[sd])?|patch(?:e[sd])?|resolve[sd]|address(?:e[sd])|upgrad\w+|updat(?:e|ing)|remediated)\b"
)
_STARTS_RANGE = re.compile(r"(?i),? (?:and )?(?:before|prior to|through|thru|to|until|up to|-) ")
_AND_EARLIER = re.compile(
    r"(?i),? \(?(?:and|or) (?:\w+ )?(?:earlier|before|below|prior|older|lower|previous)\b(?! to| v?\d)"
)
_LIST_GOES_ON = re.compile(r"(?i)[\s,/`]*(?:and|or|&)?[\s`]*(?:versions? )?")
_DATE = re.compile(r"(?i)\b(?:before|through|prior to|until) (\d{4}-\d\d-\d\d)\b")
_LOOK_BACK = 60


@dataclass(frozen=True)
class Flaw:
    """A flaw whose fix is sought."""

    text: str
    id: str | None = None
    """None for a plain description."""
    names: tuple[str, ...] = ()
    """Its id and aliases."""
    issues: tuple[str, ...] = ()
    """The numbers of its issues and pull requests, and keys such as WW-4805."""
    fixed: tuple[str, ...] = ()
    """The first versions without the flaw."""
    affected: tuple[str, ...] = ()
    """Versions that have the flaw, and may be the last that do."""
    time: int | None = None
    """When it was published, or the date before which the text says that the code had it."""
    weaknesses: tuple[Weakness, ...] = ()
    commits: tuple[KnownFix, ...] = ()
    """The commits that it gives as its fixes."""


def flaw_from_text(text: str) -> Flaw:
    text = text[:TEXT_CHARACTERS]
    links, prose = _LINK.findall(text), _LINK.sub(" ", text)
    versions = list(_versions(prose))
    commits = [*filter(None, map(linked_commit, links)), *(("", it.lower()) for it in _STATED_FIX.findall(prose))]
    issues = (number or key for number, key in _ISSUE.findall(prose) if not key.startswith(_STANDARDS))
    return Flaw(
        prose,
        names=_distinct(_own_names(text)),
        issues=_distinct([*issues, *_ISSUE_LINK.findall(" ".join(links))]),
        fixed=_distinct(version for version, is_fixed in versions if is_fixed),
        affected=_distinct(version for version, is_fixed in versions if not is_fixed),
        time=_seconds(date[1]) if (date := _DATE.search(prose)) else None,
        weaknesses=weaknesses_of(prose, ()),
        commits=tuple(KnownFix("", repo, commit) for repo, commit in commits),
    )


def flaw_from_record(record: Record) -> Flaw:
    """Links in the text are not taken for fixes, since a record has a place of its own for those."""
    packages, extra = record.get("affected") or (), record.get("database_specific") or {}
    parts = [str(record.get(part) or "") for part in ("summary", "details")]
    if functions := _distinct(name for package in packages for name in _functions(package)):
        parts.append(f"Affected: {', '.join(functions)}")
    told = flaw_from_text("\n\n".join(parts).strip())
    fixed = _distinct([*_events(packages, "fixed"), *told.fixed])
    affected = _distinct([*_events(packages, "last_affected"), *told.affected])
    if not (fixed or affected):
        affected = _highest(str(version) for package in packages for version in package.get("versions") or ())
    links = " ".join(reference["url"] for reference in record.get("references") or ())
    # GitHub took in many advisories years after NVD had published them.
    dates = filter(None, (_seconds(str(date)) for date in (record.get("published"), extra.get("nvd_published_at"))))
    pinned = (KnownFix("", "", commit, may_be_release=True) for commit in map(pseudo_commit, fixed) if commit)
    return replace(
        told,
        id=str(record["id"]),
        names=names_of(record),
        issues=_distinct([*told.issues, *_ISSUE_LINK.findall(links)]),
        fixed=fixed,
        affected=tuple(version for version in affected if version not in fixed),
        time=told.time or min(dates, default=None),
        weaknesses=weaknesses_of(told.text, [str(extra.get("cwe_ids"))]),
        commits=(*fixes_of(record), *pinned),
    )


def _events(packages: Iterable[Record], kind: str) -> Iterator[str]:
    spans = (span for package in packages for span in package.get("ranges") or () if span["type"] != "GIT")
    return (str(event[kind]) for span in spans for event in span["events"] if kind in event)


def _functions(package: Record) -> Iterator[str]:
    """Go's and RustSec's databases list the flawed functions."""
    details = package.get("ecosystem_specific") or {}
    for imported in details.get("imports") or ():
        yield from imported.get("symbols") or ()
    yield from (details.get("affects") or {}).get("functions") or ()


def _highest(versions: Iterable[str]) -> tuple[str, ...]:
    parsed = {version: text for text in versions if (version := parse_version(text))}
    return (parsed[max(parsed)],) if parsed else ()


def names_of(record: Record) -> tuple[str, ...]:
    return _distinct(map(str, (record["id"], *(record.get("aliases") or ()))))


def _own_names(text: str) -> Iterator[str]:
    """Leave out the ids in phrases such as "a different vulnerability than CVE-2020-1234"."""
    for sentence in _SENTENCE_END.split(text):
        for name in ADVISORY_ID.finditer(sentence):
            if not _ANOTHER_FLAW.search(sentence[: name.start()][-2 * _LOOK_BACK :]):
                yield name[0]


def _versions(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each version and whether it is said to have the fix. One that only starts a range is left out."""
    for sentence in _SENTENCE_END.split(text):
        sentence, is_fixed, end = " ".join(sentence.split()), False, 0
        for found in _VERSION.finditer(sentence):
            lead = sentence[max(found.start() - _LOOK_BACK, 0) : found.start()]
            is_listed = bool(end and _LIST_GOES_ON.fullmatch(sentence, end, found.start()))
            gap, end = sentence[end : found.start()], found.end()
            if _BEFORE.search(lead):
                is_fixed = True
            elif _THROUGH.search(lead) or _AND_EARLIER.match(sentence, end):
                is_fixed = False
            elif _SINCE.search(lead) or _STARTS_RANGE.match(sentence, end):
                continue
            elif not is_listed:
                is_fixed = bool(_FIXED.search(gap) or _FIXED.search(sentence[end : end + _LOOK_BACK // 2]))
            yield found[1], is_fixed


def _seconds(date: str) -> int | None:
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(date)
        return int(time.replace(tzinfo=time.tzinfo or UTC).timestamp())
    return None


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))
