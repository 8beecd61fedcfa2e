"""The peer for `gitvec scan`: PyDriller lists the changed methods of the commits in a file."""

import sys
from contextlib import suppress
from pathlib import Path

from git import GitCommandError
from pydriller import Git

repository = Git(sys.argv[1])
for commit_id in Path(sys.argv[2]).read_text().split():
    with suppress(GitCommandError):  # A clone may lack its largest files. The peer is spared those commits.
        for file in repository.get_commit(commit_id).modified_files:
            for method in file.changed_methods:
                print(commit_id, file.filename, method.name)
