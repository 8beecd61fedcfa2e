"""Label commits by the Jira tickets that their messages name (patch2vec, sections 5.1 and 5.2)."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from gitvec.errors import GitvecError
from gitvec.git.history import read_header
from gitvec.git.objects import ObjectReader
from gitvec.git.repository import Repository, Source, open_repository
from gitvec.runtime.workers import Progress
from gitvec.sources.clones import named_sources
from gitvec.sources.jira import JiraClient, Ticket
from gitvec.sources.names import project_name
from gitvec.storage.paths import StrPath
from gitvec.storage.tables import find_records, read_records, read_text
from gitvec.syntax.miner import Extraction
from gitvec.training.datasets.build import Skip
from gitvec.training.datasets.commit_examples import CommitJob, Planned, Sampling
from gitvec.training.datasets.commits import build_labelled, with_candidates
from gitvec.training.datasets.format import Dataset
from gitvec.training.datasets.labels import FIX

PRIORITIES = ("Blocker", "Critical", "Major", "Minor", "Trivial")
NO_TICKET = "NoTicket"
SECURITY_LABELS = frozenset(["security", "authorization", "authentication", "vulnerability", "cve"])

_KEY = re.compile(r"\b([A-Z][A-Z0-9_]+)-(\d+)\b", re.IGNORECASE)
_DEFAULT_EXTRACTION = Extraction()


def dataset_jira(
    tickets: StrPath,
    output: StrPath,
    *,
    sources: Sequence[Source] = (),
    repos: StrPath | None = None,
    priorities: Mapping[str, str] | None = None,
    security: bool = False,
    extraction: Extraction = _DEFAULT_EXTRACTION,
    seed: int = 0,
    cache: bool = True,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """Build a data set from a CSV of tickets or the URL of a Jira.

    Commits get their ticket's priority, or NoTicket; `priorities` maps other names onto the
    five. With `security`, commits of security-labelled tickets are fixes and negatives are sampled.
    """
    names = {name.lower(): name for name in PRIORITIES}
    for theirs, ours in (priorities or {}).items():
        if ours.lower() not in names:
            raise GitvecError(f"{ours!r} is not a priority; map {theirs!r} to one of {', '.join(PRIORITIES)}")
        names[theirs.lower()] = names[ours.lower()]
    sampling = Sampling(random=int(security))
    plan: list[CommitJob] = []
    unresolved: list[Skip] = []
    with ExitStack() as stack:
        tracker = _Tracker(tickets, cache, stack)
        for name, source in named_sources(sources, Path(repos) if repos else None):
            repository = stack.enter_context(open_repository(source, cache=cache))
            links = _links(repository, tracker)
            if not any(links.values()):  # Its commits would all count as NoTicket.
                unresolved.append((name, "", "no commit names a known ticket"))
                continue
            planned = []
            for commit, linked in links.items():
                if label := _security_label(linked) if security else _priority(linked, names):
                    planned.append(CommitJob(repository.store, name, project_name(name), Planned(commit), label))
                elif not security:
                    unresolved.append((name, commit, "the ticket's priority is unknown"))
            plan += with_candidates(repository, planned, sampling, seed)
        if security and not plan:
            raise GitvecError(f"no commit names a ticket with one of the labels {', '.join(sorted(SECURITY_LABELS))}")
        return build_labelled(Path(output), plan, unresolved, extraction, sampling, jobs, progress)


class _Tracker:
    """Tickets by key, from a file or, a project at a time, from a server."""

    def __init__(self, source: StrPath, cache: bool, stack: ExitStack) -> None:
        self._tickets: dict[str, Ticket] = {}
        self._fetched: set[str] = set()
        self._client = None
        if re.match(r"(?i)https?://", str(source)):
            self._client = stack.enter_context(closing(JiraClient(str(source), cache=cache)))
            self.projects = self._client.projects()
            return
        path = Path(source)
        exported = find_records(path, read_text(path), ["issue key", "priority"])
        for _, record in read_records(path, ["key", "priority"]) if exported is None else exported:
            key = (record.get("issue key") or record.get("key", "")).upper()
            labels = tuple(re.findall(r"[^\s,;|]+", record.get("labels", "")))
            self._tickets[key] = Ticket(key, record["priority"], labels)
        self.projects = {key.rpartition("-")[0] for key in self._tickets}

    def find(self, project: str, number: str) -> Ticket:
        if self._client and project not in self._fetched:
            self._fetched.add(project)
            self._tickets |= {ticket.key: ticket for ticket in self._client.tickets(project)}
        key = f"{project}-{number}"
        return self._tickets.get(key) or Ticket(key, "")


def _links(repository: Repository, tracker: _Tracker) -> dict[str, list[Ticket]]:
    links = {}
    with closing(ObjectReader(repository.store)) as reader:
        for _, commit in repository.history():
            message = read_header(repository.store, reader, commit)[0].message
            # Asking for a known project keeps UTF-8 and SHA-256 from being read as tickets.
            keys = [(project.upper(), number) for project, number in _KEY.findall(message)]
            links[commit] = [tracker.find(*key) for key in keys if key[0] in tracker.projects]
    return links


def _priority(linked: Sequence[Ticket], names: Mapping[str, str]) -> str | None:
    known = [names[ticket.priority.lower()] for ticket in linked if ticket.priority.lower() in names]
    return min(known, key=PRIORITIES.index, default=None) if linked else NO_TICKET


def _security_label(linked: Sequence[Ticket]) -> str | None:
    return FIX if any(label.lower() in SECURITY_LABELS for ticket in linked for label in ticket.labels) else None
