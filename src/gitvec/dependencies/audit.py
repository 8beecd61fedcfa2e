"""List the likely security fixes that a project's pinned dependencies lack."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from gitvec.commits.scores.scoring import load_kernels, load_scorer
from gitvec.dependencies.baseline import read_baseline, reviewed_commits
from gitvec.dependencies.changes import Question, questions
from gitvec.dependencies.dependency import Skip
from gitvec.dependencies.ecosystems import ECOSYSTEMS
from gitvec.dependencies.known import Database, Published, merged
from gitvec.dependencies.locating import Located, Sources, locate
from gitvec.dependencies.privacy import declared_hosts, why_withheld
from gitvec.dependencies.project import read_dependencies, read_earlier
from gitvec.dependencies.records import FETCH_FAILED, MIN_SCORE, AuditRecord
from gitvec.dependencies.upstream.clones import fetch_all
from gitvec.dependencies.upstream.findings import Lacked, with_advisories, with_verdict
from gitvec.dependencies.upstream.history import FAILURES, Inquiry, Scanner, why_skipped
from gitvec.dependencies.upstream.memory import Memory
from gitvec.errors import GitvecError
from gitvec.git.process import redact
from gitvec.git.repository import Source
from gitvec.model.loading import DETECTOR, ModelSource
from gitvec.runtime.workers import Progress, keeping_workers, side_by_side
from gitvec.services.deps_dev import DepsDev
from gitvec.services.lookups import NotCachedError
from gitvec.services.osv import Osv
from gitvec.storage.cache import KeyValueCache
from gitvec.storage.paths import StrPath

MAX_COMMITS = 20_000

_CACHE_BYTES = 256 * 2**20
_THREADS = 8


@dataclass
class _Case:
    """One dependency on its way through the audit."""

    question: Question
    skipped: str | None
    located: Located = field(default_factory=Located)
    published: Sequence[Published] = ()
    """The advisories that may concern it."""
    warning: str | None = None
    clone: Path | None = None
    lacked: Lacked | None = None

    def attempt(self, step: "Callable[[_Case], None]") -> None:
        """One dependency's failure costs only itself."""
        try:
            if not self.skipped:
                step(self)
        except FAILURES as error:
            self.skipped = why_skipped(error)

    @property
    def inquiry(self) -> Inquiry:
        old = replace(self.question.old, folder=self.located.folder or self.question.old.folder)
        fixes = [fix for record in self.published for fix in record.fixes]
        return Inquiry(replace(self.question, old=old), redact(self.located.source or ""), fixes)


def audit(
    paths: Sequence[StrPath] = (".",),
    *,
    earlier: StrPath | None = None,
    sources: StrPath | Mapping[str, Source] | None = None,
    offline: bool = False,
    public_indexes: Collection[str] = (),
    advisories: StrPath | None = None,
    baseline: StrPath | None = None,
    min_score: float = MIN_SCORE,
    unreleased: bool = True,
    max_commits: int = MAX_COMMITS,
    code_only: bool = False,
    model: ModelSource = DETECTOR,
    jobs: int | None = None,
    cache: bool = True,
    progress: Progress | None = None,
) -> list[AuditRecord]:
    """Return a record for each dependency in the lock files, folders or environments `paths`, in their order.

    `earlier` is an older lock file or a revision of the project; then only what has changed since is compared.
    `sources` gives packages' repositories. `public_indexes` are the hosts of indexes with only public packages.
    `advisories` takes the place of OSV's API. `unreleased` includes the commits after the newest release.
    """
    public = declared_hosts(public_indexes)
    now = read_dependencies(paths)
    before = None if earlier is None else read_earlier(earlier, paths, offline=offline)
    cases = [_Case(question, question.current.skipped) for question in questions(now, before)]
    listed, verdicts = Sources(sources), read_baseline(baseline) if baseline else {}
    database = Database.read(Path(advisories)) if advisories else None
    scanner = Scanner(
        model=load_scorer(model),
        code_only=code_only,
        unreleased=unreleased,
        max_commits=max_commits,
        jobs=jobs,
        cache=cache,
    )
    with ExitStack() as stack:
        memory = stack.enter_context(KeyValueCache("audits-1", _CACHE_BYTES)) if cache else None
        with closing(DepsDev(memory, offline)) as deps_dev, closing(Osv(memory, offline)) as osv:
            _in_threads(cases, partial(_look_up, listed, deps_dev, database or osv, public))
        _fetch(cases, offline, memory, progress)
        _scan(cases, scanner, Memory(memory, scanner), progress)
        records = [_record(case, min_score) for case in cases]
        if not verdicts:
            return records
        context = stack.enter_context(keeping_workers())
        return [context.run(_reviewed, record, verdicts, scanner) for record in records]


def _in_threads(cases: Sequence[_Case], step: Callable[[_Case], None]) -> None:
    """The threads end before this returns, because workers are forked afterwards."""
    threads = ThreadPoolExecutor(_THREADS)
    try:
        list(threads.map(lambda case: case.attempt(step), cases))
    finally:
        threads.shutdown(cancel_futures=True)


def _look_up(sources: Sources, deps_dev: DepsDev, known: Database | Osv, public: Collection[str], case: _Case) -> None:
    old, new = case.question.old, case.question.new
    withheld = next(filter(None, (why_withheld(pin, public) for pin in (old, new) if pin)), None)
    case.located = locate(case.question.current, sources, deps_dev, withheld=withheld)
    case.skipped = case.located.skipped
    if isinstance(known, Database):
        case.published = known.about(old, case.located.source)
    elif withheld:
        if withheld.startswith(Skip.UNDECIDED) and not case.skipped:
            remedy = withheld.removeprefix(Skip.UNDECIDED)
            case.warning = f"advisories were not checked: not known to be public; give --advisories{remedy}"
    elif not old.from_git and old.version and old.ecosystem in ECOSYSTEMS:
        try:
            version = old.version.removeprefix("v") if old.ecosystem in ("Go", "Packagist") else old.version
            records = known.affecting(old.ecosystem, old.name, version)
            case.published = Database(("OSV's answer", record) for record in records).records
        except NotCachedError:
            pass
        except GitvecError as error:
            case.warning = f"{FETCH_FAILED}: {error}"


def _fetch(cases: Sequence[_Case], offline: bool, memory: KeyValueCache | None, progress: Progress | None) -> None:
    wanted = [(case, case.located.source) for case in cases if case.located.source and not case.skipped]
    trusted = {source: False for _, source in wanted} | {
        source: True for case, source in wanted if case.located.trusted
    }
    clones = fetch_all(trusted, offline=offline, memory=memory, progress=progress)
    for case, source in wanted:
        clone = clones[source]
        case.clone, case.skipped = (clone, None) if isinstance(clone, Path) else (None, clone)


def _scan(cases: Sequence[_Case], scanner: Scanner, memory: Memory, progress: Progress | None) -> None:
    def recall(case: _Case) -> None:
        case.lacked = memory.get(case.clone, case.inquiry) if case.clone else None

    _in_threads(cases, recall)
    by_clone = defaultdict[Path, list[_Case]](list)
    for case in cases:
        if case.clone and not (case.skipped or case.lacked):
            by_clone[case.clone].append(case)
    asked = [(clone, [case.inquiry for case in waiting]) for clone, waiting in by_clone.items()]
    if asked:
        load_kernels(scanner.model)
    answered = side_by_side(scanner.answers, asked, jobs=scanner.jobs, progress=progress)
    for (clone, waiting), answers in zip(by_clone.items(), answered, strict=True):
        for case, answer in zip(waiting, answers, strict=True):
            if isinstance(answer, str):
                case.skipped = answer
            else:
                case.lacked = answer
                memory.put(clone, case.inquiry, answer)


def _record(case: _Case, min_score: float) -> AuditRecord:
    old, new, current = case.question.old, case.question.new, case.question.current
    lacked = case.lacked or Lacked("", new.pin if new else None, [], (), [])
    findings = lacked.findings()
    named = {name for finding in findings for name in finding.advisories or ()}
    affecting, cleared = [], set()
    for record in case.published:
        affects = record.affects(old)
        if affects is False:
            cleared |= {record.advisory.id, *record.advisory.aliases}
        # What affects both of two versions is not changed by going from one to the other.
        elif (affects and not (new and record.affects(new))) or record.advisory.id in named:
            affecting.append(record.for_version(old))
    cleared -= {name for advisory in affecting for name in (advisory.id, *advisory.aliases)}
    findings, advisories = with_advisories(findings, merged(affecting), cleared)
    return AuditRecord(
        package=current.name,
        ecosystem=current.ecosystem,
        version=old.pin,
        target=lacked.target,
        repo=case.located.source and redact(case.located.source),
        skipped=str(case.skipped) if case.skipped else lacked.skipped,
        file=current.file,
        line=current.line,
        change=case.question.change,
        tag=lacked.tag or None,
        paths=lacked.paths,
        advisories=tuple(advisories),
        warning=case.warning,
        commits=tuple(findings),
        releases=tuple(version for version, _ in lacked.releases),
        clone=str(case.clone) if case.clone else None,
        min_score=min_score,
    )


def _reviewed(record: AuditRecord, baseline: Mapping[str, str], scanner: Scanner) -> AuditRecord:
    verdicts = dict(baseline)
    if record.commits:
        options = {"model": scanner.model, "jobs": scanner.jobs, "cache": scanner.cache}
        # Backports outside the range cost another scan, which is only worth it while a finding has no verdict.
        is_settled = all(finding.commit in baseline for finding in record.findings)
        repo = None if is_settled else record.clone
        verdicts |= reviewed_commits(repo, record.commits, baseline, paths=record.paths, **options)
    commits = (replace(it, verdict=verdicts[it.commit]) if it.commit in verdicts else it for it in record.commits)
    advisories = (with_verdict(advisory, verdicts) for advisory in record.advisories)
    return replace(record, commits=tuple(commits), advisories=tuple(advisories))
