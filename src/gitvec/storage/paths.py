"""The type of a file or folder that a caller names."""

import os

StrPath = str | os.PathLike[str]
