"""The options that several commands share."""

import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import gitvec
from gitvec.errors import GitvecError
from gitvec.report.formats import FORMATS
from gitvec.runtime import limits
from gitvec.storage.tables import read_commit_list

Format = Annotated[
    str | None,
    Option("--format", metavar="|".join(FORMATS), help="By default the ending of -o, or else table."),
]
Output = Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Write here instead of to stdout.")]
Model = Annotated[str, Option("--model", metavar="NAME|DIR", help="A shipped model, or the folder of your own.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Worker processes. [default: all cores]")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache folder.")]
Strict = Annotated[bool, Option("--strict", help="Exit with 1 if any code could not be read.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress and no counts.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://host:8786.")]
Baseline = Annotated[
    Path | None, Option(metavar="FILE", help="The review page's labels. Reviewed commits do not fire --fail-above.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Seeds every random choice.")]

Repo = Annotated[str | None, Argument(metavar="[REPO]", help="A work tree, bare repository or URL. [default: .]")]
Range = Annotated[str | None, Argument(metavar="[RANGE]", help="In git's syntax, such as v2.3..v2.4. [default: HEAD]")]
All = Annotated[bool, Option("--all", help="Take every branch and tag instead of a range.")]
Commits = Annotated[Path | None, Option(metavar="FILE", help="Take these commits, one id a line, as well as RANGE.")]
Patch = Annotated[str | None, Option(metavar="FILE|-", help="Take a patch; with REPO its whole files are used.")]
Since = Annotated[str | None, Option(metavar="DATE", help="Only commits since 2024-03-31, or since '6 months ago'.")]
MaxCount = Annotated[int | None, Option("--max-count", "-n", min=0, metavar="N", help="Only the newest N commits.")]
Paths = Annotated[list[str] | None, Option("--path", metavar="GLOB", help="Only changes to these files. Repeatable.")]
Tree = Annotated[str, Argument(metavar="PATH", help="A source file, folder, bare repository or URL.")]
Revision = Annotated[str | None, Option(metavar="REV", help="Read this commit of a repository, not the files on disk.")]

Sources = Annotated[list[str] | None, Argument(metavar="[SOURCE]...", help="Folders, git repositories or URLs.")]
List = Annotated[Path | None, Option("--list", metavar="FILE", help="A CSV with a source column, or a source a line.")]
Index = Annotated[Path, Option("--index", metavar="DIR", help="The index's folder.")]
AnyIndex = Annotated[Path | None, Option("--index", metavar="DIR", help="An index's folder.")]
RepoModel = Annotated[
    str | None,
    Option("--model", metavar="NAME|DIR", help="sentences, words, paper, or a folder. [default: the index's]"),
]
Weights = Annotated[str, Option(metavar="M,S,C", help="How much metadata, structure and source code count.")]

MaxLength = Annotated[int, Option(metavar="N", help="The most edges in a path.")]
MaxWidth = Annotated[int, Option(metavar="N", help="The widest gap between siblings in a path.")]
MaxContexts = Annotated[int, Option(metavar="N", help="The most contexts kept of an example.")]

DatasetPath = Annotated[Path, Argument(metavar="DATASET", help="A folder that 'gitvec dataset' built.")]
Init = Annotated[str | None, Option(metavar="MODEL", help="Start from this model, with a new head.")]
Architecture = Annotated[
    Literal["default", "paper", "hunks"] | None,
    Option(help="Path contexts in gitvec's way or the paper's, or hunks of tokens. [default: that of --init, if any]"),
]
Positive = Annotated[str | None, Option(metavar="LABEL", help="The class to score. [default: fix, or the rarest]")]
Epochs = Annotated[int | None, Option(min=1, metavar="N", help="The most epochs. [default: by the data's size]")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to train.")]


def listed(sources: list[str] | None, list_file: Path | None, revision: str | None = None) -> "list[gitvec.Listed]":
    given = [*map(gitvec.Listed, sources or ()), *(gitvec.read_list(list_file) if list_file else ())]
    return [replace(source, revision=source.revision or revision) for source in given]


def weights(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise GitvecError(f"write --weights as three numbers with commas, such as 1,0.5,1, not {text!r}") from None


def repo_and_range(repo: str | None, revisions: str | None) -> tuple[str | None, str | None]:
    if repo and not revisions and not os.path.exists(repo) and re.fullmatch(r"[^:]*[^./:]\.\.\.?([^./][^:]*)?", repo):
        return None, repo  # a range alone, in the current repository
    return repo, revisions


def selection(
    repo: str | None,
    revisions: str | None,
    every_ref: bool,
    commits: Path | None,
    patch: str | None,
    since: str | None,
    max_count: int | None,
    paths: list[str] | None,
) -> dict[str, Any]:
    """Turn the options that choose commits into the API's arguments."""
    repo, revisions = repo_and_range(repo, revisions)
    if every_ref and revisions:
        raise GitvecError("give either a range or --all, not both")
    return {
        "repo": repo,
        "revisions": "--all" if every_ref else revisions,
        "commits": read_commit_list(Path("/dev/stdin") if str(commits) == "-" else commits) if commits else None,
        "patch": sys.stdin.buffer.read(limits.PATCH_BYTES + 1) if patch == "-" else patch,
        "since": since,
        "max_count": max_count,
        "paths": paths or (),
    }
