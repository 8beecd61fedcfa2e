"""The peer for `gitvec scan`: PyDriller lists the changed methods of the commits in a file."""

import sys
from pathlib import Path

from pydriller import Git

repository = Git(sys.argv[1])
for commit_id in Path(sys.argv[2]).read_text().split():
    for file in repository.get_commit(commit_id).modified_files:
        for method in file.changed_methods:
            print(commit_id, file.filename, method.name)
