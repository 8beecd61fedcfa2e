"""packages.lock.json"""

import json
from collections.abc import Iterator

from gitvec.dependencies.dependency import Dependency, Skip
from gitvec.dependencies.locks.file import LockFile
from gitvec.dependencies.locks.maven import parse_xml
from gitvec.dependencies.privacy import own_index


def read(file: LockFile) -> Iterator[Dependency]:
    settings = (parse_xml(found.text) for found in file.above("nuget.config", "NuGet.config", "NuGet.Config"))
    # The lock file does not say which of the sources a package came from.
    index = own_index(
        "NuGet", (entry.get("value") for root in settings for entry in root.iterfind("packageSources/add"))
    )
    for packages in json.loads(file.text)["dependencies"].values():
        for name, entry in packages.items():
            skipped = Skip.LOCAL if entry.get("type") == "Project" else None
            line = file.line_of(f'"{name}":' + " {")
            yield file.dependency("NuGet", name, entry.get("resolved"), line, index=index, skipped=skipped)
