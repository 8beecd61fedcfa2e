"""Find the commit that fixes a pasted advisory."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from gitvec.commits.find.find import find
from gitvec.commits.find.records import FindRecord, by_advisory
from gitvec.errors import GitvecError
from gitvec.git.scratch import scratch_folder
from gitvec.report.hits import NOTHING_FITS
from gitvec.web.reviews import Review
from gitvec.web.tasks.task import Kind, Outcome, Report, Setup, judged, local_clone, repository_name, typed_path

# An id on its own, or at the end of an advisory's address. "use-after-free" is none.
_ID = re.compile(r"(?:https?://\S*[/=])?((?:(?i:cve|ghsa)|[A-Z]{2,}(?=-\d))(?:-[\w:]+)+)/?")
_YAML_RECORD = re.compile(r"(?ms)(?=.*^id: )(?=.*^(affected|details|summary):)")


@dataclass(frozen=True)
class FindTask:
    kind: ClassVar[Kind] = "find"
    repo: str
    advisory: str
    """An id, an OSV record in JSON or YAML, or any description."""
    revisions: str | None = None
    advisories: str | None = None
    """Where to look an id up, in place of OSV's API."""

    def subject(self) -> str:
        if not self.advisory.strip():
            raise GitvecError("paste an advisory, or give its id")
        return repository_name(self.repo)

    def run(self, setup: Setup, report: Report) -> Outcome:
        clone, text = local_clone(self.repo), self.advisory.strip().removeprefix("\ufeff")

        def hits(**flaw: Any) -> list[FindRecord]:
            return find(clone, self.revisions, **flaw, model=setup.model, jobs=setup.jobs, progress=report)

        if named := _ID.fullmatch(text):
            records = hits(advisory=named[1], advisories=typed_path(self.advisories))
        elif (is_json := bool(re.match(r"\[?\s*\{", text))) or _YAML_RECORD.match(text):
            with scratch_folder() as scratch:
                (file := scratch / f"pasted.{'json' if is_json else 'yaml'}").write_text(text, "utf-8")
                try:
                    records = hits(advisory=file)
                except GitvecError as error:
                    raise GitvecError(str(error).replace(str(file), "the pasted record")) from None
        else:
            records = hits(text=text)
        if len(by_advisory(records)) > 1:
            raise GitvecError("that holds several advisories; paste one, or give them all to gitvec find")
        ranked, warning = judged(clone, records, setup, report)
        if ranked and isinstance(ranked[0], FindRecord) and not ranked[0].fits:
            warning = " ".join(filter(None, (NOTHING_FITS, warning)))
        return Outcome([Review.of(self.subject(), clone, ranked)], warning=warning)
