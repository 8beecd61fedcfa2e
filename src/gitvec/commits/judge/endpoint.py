"""Send a judge's requests to an OpenAI-compatible chat endpoint, several at a time."""

import json
import re
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import astuple, replace
from multiprocessing.pool import ThreadPool
from typing import Any
from urllib.parse import urlsplit

from gitvec.commits.judge.answers import AnswerError, JudgeAnswers, error_message, judgement_of, shortened
from gitvec.commits.judge.requests import JudgeRequest
from gitvec.commits.records import Judgement
from gitvec.errors import GitvecError
from gitvec.runtime.workers import Progress
from gitvec.services.http import HttpClient, Retries, secret
from gitvec.storage.cache import KeyValueCache

KEY_VARIABLE = "GITVEC_JUDGE_KEY"
CONCURRENCY, TIMEOUT = 4, 180.0

_ASKS = 3
_FAILURES_IN_A_ROW = 3
_RETRIES = Retries(attempts=5)
_CACHE_BYTES = 64 * 2**20
# Local servers take a placeholder such as "x" for a key, and hiding that would garble their messages.
_SHORTEST_SECRET = 8
_BAD_REQUEST = (400, 413, 422)
_ABOUT_SCHEMA = re.compile(r"response.format|json.schema", re.IGNORECASE)
_REMEDIES = {
    401: f"set {KEY_VARIABLE} to a valid key",
    403: f"check that the key in {KEY_VARIABLE} may use the model",
    404: "check the URL, which usually ends in /v1, and the model's name",
}


def ask_judge(
    requests: Sequence[JudgeRequest],
    url: str,
    *,
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    cache: bool = True,
    progress: Progress | None = None,
) -> JudgeAnswers:
    """Return a judgement or a failure for each request. The key, if one is needed, is read from GITVEC_JUDGE_KEY.

    `timeout` is the wait for one answer, in seconds. An answer in the cache is not asked for again.
    """
    if concurrency < 1 or not timeout > 0:
        raise GitvecError("the judge's concurrency and timeout must be above 0")
    judgements, failures = {}, {}
    with (
        _Endpoint(url, timeout) as endpoint,
        KeyValueCache("judgements", _CACHE_BYTES) if cache else nullcontext() as kept,
    ):
        for request in requests:
            if kept and (stored := kept.get(_cache_key(request))):
                judgements[request.id] = Judgement(*json.loads(stored))
        cached, waiting = len(judgements), [request for request in requests if request.id not in judgements]
        # Unlike an executor's, this pool's threads do not hold up Ctrl-C until their answers arrive.
        with ThreadPool(concurrency) as pool:
            for done, (request, outcome) in enumerate(pool.imap_unordered(endpoint.outcome, waiting), 1):
                if isinstance(outcome, str):
                    failures[request.id] = outcome
                else:
                    judgements[request.id] = outcome
                    if kept:
                        kept.put(_cache_key(request), json.dumps(astuple(outcome)).encode())
                if progress:
                    progress(done, len(waiting))
        return JudgeAnswers(judgements, failures, sum(endpoint.tokens), cached)


def chat_url(url: str) -> str:
    """Complete a server's address, or an API's base URL, to the URL of its chat completions."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            base = parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
            return parts._replace(path=f"{base}/chat/completions").geturl()
    raise GitvecError("the judge's address must be an http or https URL, such as http://localhost:11434/v1")


def _cache_key(request: JudgeRequest) -> str:
    return json.dumps([request.commit, request.body])


class _RejectedError(GitvecError):
    """The endpoint works but will not take this request, for example because it is too long."""


class _ServerError(GitvecError):
    """The endpoint failed on this request, and may not fail the next time."""


class _Endpoint(HttpClient):
    def __init__(self, url: str, timeout: float) -> None:
        self._url, self._key = chat_url(url), secret(KEY_VARIABLE)
        name = f"the judge at {urlsplit(self._url).netloc.rpartition('@')[2]}"
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        super().__init__(name, headers=headers, timeout=timeout, retries=_RETRIES)
        self.tokens: list[int] = []
        """What the endpoint counted for each answer."""
        self._failures: list[str] = []
        """The endpoint's failures since its last answer."""
        self._takes_schema = True

    def outcome(self, request: JudgeRequest) -> tuple[JudgeRequest, Judgement | str]:
        """Return the request with its judgement, or with why it has none."""
        if len(failures := self._failures) >= _FAILURES_IN_A_ROW:
            return request, failures[-1]
        try:
            judgement = self._judgement(request)
            return request, replace(judgement, reason=self._hide_key(judgement.reason))
        except (AnswerError, _RejectedError) as error:
            return request, self._hide_key(str(error))
        except GitvecError as error:
            self._failures.append(str(error))
            return request, str(error)

    def _judgement(self, request: JudgeRequest) -> Judgement:
        """A model samples its words, so a malformed answer is worth asking for again."""
        for _ in range(_ASKS - 1):
            try:
                return judgement_of(self._completion(request))
            except AnswerError:
                continue
            except _ServerError:
                time.sleep(_RETRIES.first_backoff)
        return judgement_of(self._completion(request))

    def _completion(self, request: JudgeRequest) -> Any:
        body, with_schema = request.body, self._takes_schema
        if not with_schema:
            del body["response_format"]
        response = self.post(self._url, body)
        if response.is_success:
            completion = self.json(response, _REMEDIES[404])
            self._failures = []
            match completion:
                case {"usage": {"total_tokens": int(tokens)}}:
                    self.tokens.append(tokens)
            return completion
        status, detail = response.status_code, ""
        if status in _BAD_REQUEST and with_schema and _ABOUT_SCHEMA.search(response.text):
            self._takes_schema = False  # The instructions ask for the same JSON.
            return self._completion(request)
        # The refusal of a key often quotes a part of it.
        if status not in (401, 403):
            with suppress(ValueError, RecursionError):
                detail = shortened(self._hide_key(error_message(response.json())))
        problem = "; ".join(filter(None, (f"{self.name} answered {status}", detail, _REMEDIES.get(status))))
        if response.is_server_error:
            raise _ServerError(problem)
        raise _RejectedError(problem) if status in _BAD_REQUEST else GitvecError(problem)

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key and len(self._key) >= _SHORTEST_SECRET else text
