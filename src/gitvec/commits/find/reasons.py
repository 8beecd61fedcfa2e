"""Say in a few phrases why a change matches a flaw."""

from collections.abc import Iterator, Sequence

import numpy as np

from gitvec.commits.find.candidates import Search
from gitvec.commits.find.changes import PLACES
from gitvec.commits.find.features import DAY, agrees
from gitvec.commits.find.history import Integers
from gitvec.commits.find.query import Kind, Query
from gitvec.commits.records import ScanRecord

_WORDS_SHOWN, _LEAST_WEIGHT = 5, 0.15
_NEAR_DAYS = 90
_NOTABLE_SCORE = 0.1
_FILLERS = frozenset(
    "also are been but can could does had has have its may that their there these this upon was which".split()
)


def reasons(search: Search, commits: Sequence[int], record: ScanRecord) -> Iterator[str]:
    """`commits` all make the change. Whatever speaks for one of them counts."""
    query, flaw = search.query, search.query.flaw
    if {*search.named.fixes, *search.named.releases}.intersection(commits):
        yield "the advisory names this commit"
    changes = search.read(commits)

    def in_history(place: str) -> Integers:
        return np.concatenate([query.terms_in(place, commit) for commit in commits])

    def in_changes(*places: str) -> Integers:
        return query.find(term for change in changes for place in places for term in change.terms[PLACES.index(place)])

    places = {
        "message": in_history("message"),
        "merge": in_history("merge"),
        "paths": in_history("paths"),
        "functions": in_changes("functions"),
        "changed lines": in_changes("lines"),
        "tests and notes": in_changes("tests", "notes"),
    }
    shown: set[str] = set()
    for place, terms in places.items():
        if words := [word for word in _telling(query, terms) if word not in shown][:_WORDS_SHOWN]:
            shown.update(words)
            yield f"{place}: {', '.join(words)}"
    told = np.concatenate([places["message"], places["changed lines"]])
    hints = dict.fromkeys(query.spellings[term] for term in np.sort(told[query.kinds[Kind.HINT, told]]))
    if usual := [word for word in hints if word not in shown][:_WORDS_SHOWN]:
        yield f"usual in such fixes: {', '.join(usual)}"
    fixed, affected = ([span.version for span in spans if span.commits[commits].any()] for spans in search.spans)
    if fixed:
        yield f"new in {', '.join(dict.fromkeys(fixed))}, named as fixed"
    elif affected:
        yield f"follows {affected[0]}, which has the flaw"
    elif search.spans.fixed:
        yield "but not new in any version named as fixed"
    if flaw.time and abs(days := (flaw.time - search.history.times[commits[0]]) / DAY) <= _NEAR_DAYS:
        count = round(abs(days))
        yield f"committed {count} day{'s' * (count != 1)} {'before' if days >= 0 else 'after'} the advisory's date"
    if agrees(flaw, record):
        yield f"the detector sees the same weakness, {record.weakness}"
    elif (record.score or 0) >= _NOTABLE_SCORE:
        yield f"the detector scores it {record.score:.2f}"


def _telling(query: Query, terms: Integers) -> list[str]:
    """Return ids first, and then the weightiest names and words. A word that is part of a name is left out."""
    worth = query.weights + 10 * query.kinds[[Kind.ID, Kind.ISSUE]].any(axis=0)
    ranked = sorted({term for term in terms.tolist() if worth[term] >= _LEAST_WEIGHT}, key=lambda it: (-worth[it], it))
    names = " ".join(query.spellings[term].lower() for term in ranked if query.kinds[Kind.NAME, term])
    kept = (term for term in ranked if not (query.kinds[Kind.WORD, term] and query.spellings[term] in names))
    return list(dict.fromkeys(query.spellings[term] for term in kept if query.spellings[term] not in _FILLERS))
