"""Turn results, which are dataclasses, into dictionaries and JSON."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any


def as_dict(record: Any, fields: Sequence[str] | None = None) -> dict[str, Any]:
    """Like `dataclasses.asdict` but shallow, which is several times faster."""
    return {name: getattr(record, name) for name in fields or [field.name for field in dataclasses.fields(record)]}


encode = json.JSONEncoder(default=as_dict, allow_nan=False).encode
