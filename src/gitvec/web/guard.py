"""Refuse requests that another site, another user of the machine or a stranger on the network, could have made."""

import hmac
import re
import secrets
from dataclasses import dataclass, field
from typing import Self

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gitvec.errors import GitvecError

# A name that an attacker points at 127.0.0.1 still arrives in the Host header.
_LOOPBACK_HOST = re.compile(r"(?i)(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")
_SHORTEST_TOKEN = 12
_BODY_MIB, _UPLOAD_MIB = 1, 64
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    """Who may use the server."""

    token: str | None = field(repr=False)
    remote: bool = False
    """Whether it may listen beyond loopback, and answer under any host name."""

    @classmethod
    def random(cls) -> Self:
        return cls(secrets.token_hex(24))

    @classmethod
    def chosen(cls, token: str) -> Self:
        if len(token) < _SHORTEST_TOKEN:
            raise GitvecError(f"the token could be guessed; give one of at least {_SHORTEST_TOKEN} characters")
        if not (token.isascii() and token.isprintable()):
            raise GitvecError("the token holds a line break or a character that is not ASCII; give another")
        return cls(token, remote=True)


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._token, self._remote = app, access.token, access.remote

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _answer(self, request: Request) -> Response | None:
        """Return None to let the request through."""
        headers, host = request.headers, request.headers.get("host", "")
        if not self._remote and not _LOOPBACK_HOST.fullmatch(host):
            return _refusal(403, "this server answers only as localhost or 127.0.0.1")
        is_page = request.method == "GET" and request.scope["path"] == "/"
        followed_link = is_page and headers.get("sec-fetch-mode") == "navigate"
        foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none") and not followed_link
        if foreign or headers.get("origin", f"//{host}").partition("//")[2] != host:
            return _refusal(403, "requests from other sites are refused")
        most = _UPLOAD_MIB if request.scope["path"] == "/api/audits" else _BODY_MIB
        if int(headers.get("content-length") or 0) > most * 2**20 or "transfer-encoding" in headers:
            return _refusal(413, f"a request must state its length, and have at most {most} MiB")
        if not self._token:
            return None
        # A browser shares cookies between ports, so two servers need two names.
        cookie = f"gitvec-token-{request.scope['server'][1]}"
        if is_page and self._accepts(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)  # This takes the token out of the address bar.
            response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return response
        if self._accepts(headers.get("authorization", "").removeprefix("Bearer "), request.cookies.get(cookie, "")):
            return None
        return _refusal(
            401, "open the address with ?token= that gitvec serve printed, or send the token as 'Authorization: Bearer'"
        )

    def _accepts(self, *offered: str) -> bool:
        return any(hmac.compare_digest(token.encode(), (self._token or "").encode()) for token in offered)


def _refusal(status: int, cause: str) -> Response:
    return JSONResponse({"detail": cause}, status)
