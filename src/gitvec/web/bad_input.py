"""Answer a request that cannot be used with its cause, never with a server error."""

import re
from contextlib import suppress
from typing import TypeVar

from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError

from gitvec.errors import GitvecError
from gitvec.git.process import redact
from gitvec.report.encoding import encode

Found = TypeVar("Found")

# JSON can spell these, but no path, git argument or UTF-8 answer can hold them.
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


async def require_text(request: Request) -> None:
    values: list[object] = [*request.path_params.values(), *request.query_params.values()]
    with suppress(ValueError, RecursionError):  # The route itself refuses a body that is not JSON.
        values.append(await request.json())
    while values:
        match values.pop():
            case str(text) if _NOT_TEXT.search(text):
                raise GitvecError("the request holds a NUL character or a lone surrogate; send valid text")
            case dict(fields):
                values += fields.values()
            case list(items):
                values += items


def refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # FastAPI's own answer quotes the input, which may hold a password, or a NaN that JSON cannot spell.
        problems = [{name: problem[name] for name in ("type", "loc", "msg")} for problem in error.errors()]
        return Response(encode({"detail": problems}), 422, media_type="application/json")
    return Response(encode({"detail": redact(str(error))}), 400, media_type="application/json")


def stored(found: Found | None) -> Found:
    """Return what was looked up by a job's id, unless it is missing."""
    if found is None:
        raise HTTPException(404, "there is no result of that id; it is unfinished, or has made room for newer ones")
    return found
