"""Clone a URL into the user's cache folder, and keep the clone up to date."""

import hashlib
import re
import shutil
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from gitvec.errors import GitvecError
from gitvec.git.process import Git, GitError, redact


def cloned(url: str, folder: Path | None = None) -> Path:
    """Return a current bare clone of `url`, kept in `folder` or else in the cache."""
    public = redact(url)
    folder = folder or user_cache_path("gitvec") / "clones"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    name = re.sub(r"[^\w-]", "_", public.rstrip("/").rpartition("/")[2])[:40]
    clone = folder / f"{name}-{hashlib.sha256(public.encode()).hexdigest()[:16]}"
    # The clone records the public URL; only the running git sees the credentials.
    settings = {f"url.{url}.insteadOf": public} if public != url else {}
    try:
        with FileLock(clone.with_suffix(".lock")):
            if clone.exists():
                git = Git(("--git-dir", str(clone)), True, settings)
                git.run(
                    "fetch", "--quiet", "--prune", "--no-write-fetch-head", "origin",
                    "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*",
                )  # fmt: skip
                # A fetch does not notice that the default branch has changed.
                listing = "\n".join(git.lines("ls-remote", "--symref", "origin", "HEAD"))
                if head := re.search(r"(?m)^ref: (refs/heads/\S+)\tHEAD$", listing):
                    git.run("symbolic-ref", "HEAD", head[1])
            else:
                partial = clone.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                Git((), True, settings).run(
                    "clone", "--quiet", "--bare", "--template=", "--origin=origin", "--", public, str(partial)
                )
                partial.rename(clone)
    except GitError as error:
        raise GitvecError(f"cannot fetch {public}: {error}; check the URL, your access and the network") from None
    return clone
