"""Read a judge's answers, from a chat completion or from a file of results in OpenAI's Batch format."""

import json
import os
import re
import textwrap
from dataclasses import dataclass, field
from typing import Any

from gitvec.commits.records import Judgement
from gitvec.errors import GitvecError
from gitvec.storage.paths import StrPath

# The reason comes first, so that a model has thought about the commit before it gives a number.
ANSWER_SCHEMA = {
    "type": "object",
    "properties": {
        "reason": {"type": "string", "maxLength": 600},
        "weakness": {"type": ["string", "null"], "pattern": "^CWE-[0-9]{1,4}$"},
        "probability": {"type": "number", "minimum": 0, "maximum": 1},
    },
    "required": ["reason", "weakness", "probability"],
    "additionalProperties": False,
}

_REASON_LENGTH, _ERROR_LENGTH = 1000, 200
_ANSWER_LENGTH = 100_000
_CWE = re.compile(r"(?:CWE[-_ ]?|^(?=\d+$))0*([1-9]\d{0,4})\b", re.IGNORECASE | re.ASCII)


class AnswerError(GitvecError):
    """The judge gave no usable answer about one commit."""


@dataclass(frozen=True)
class JudgeAnswers:
    judgements: dict[str, Judgement] = field(default_factory=dict)
    """By commit id."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why a commit has no judgement, by its id."""
    tokens: int = 0
    """The input and output tokens that an endpoint reported."""
    cached: int = 0
    """How many of the judgements came from the cache."""


def read_judge_answers(path: StrPath) -> JudgeAnswers:
    """Read a Batch results file. Of several answers about one commit, the last usable one holds."""
    judgements, failures = {}, {}
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if not line.strip():
                    continue
                result = _json_object(line)
                commit = result.get("custom_id")
                if not isinstance(commit, str):
                    failures[f"line {number}"] = "not a JSON object with a custom_id"
                    continue
                try:
                    judgements[commit] = _batch_judgement(result)
                except AnswerError as error:
                    failures[commit] = str(error)
    except OSError as error:
        raise GitvecError(f"cannot read the judge's answers in {os.fspath(path)}: {error.strerror}") from None
    return JudgeAnswers(judgements, {commit: why for commit, why in failures.items() if commit not in judgements})


def judgement_of(completion: Any) -> Judgement:
    """Return the judgement in a chat completion."""
    match completion:
        case {"choices": [{"message": {"content": str(content)}}, *_]} if content.strip():
            return _parse(content)
        case {"choices": [{"message": {"refusal": str(refusal)}}, *_]}:
            raise AnswerError(f"the judge refused: {shortened(refusal)}")
    raise AnswerError("the response holds no chat message")


def error_message(body: Any) -> str:
    """Return what an endpoint says went wrong, if it says."""
    match body:
        case {"error": {"message": str(message)}} | {"error": str(message)} | {"message": str(message)}:
            return message
    return ""


def shortened(message: str) -> str:
    """Put an endpoint's message on one short line. No word is cut, so a key in it can still be found and hidden."""
    return textwrap.shorten(message[:_ANSWER_LENGTH], _ERROR_LENGTH, break_long_words=False, break_on_hyphens=False)


def _batch_judgement(result: dict[str, Any]) -> Judgement:
    match result:
        case {"error": error} if error:
            raise AnswerError(f"the request failed: {shortened(error_message(result)) or 'no reason given'}")
        case {"response": {"status_code": status} as response} if status != 200:
            raise AnswerError(f"HTTP {status} {shortened(error_message(response.get('body')))}".strip())
        case {"response": {"body": completion}}:
            return judgement_of(completion)
    raise AnswerError("the line has no response; give the batch's results, not its requests")


def _parse(content: str) -> Judgement:
    # Models that ignore the schema wrap the object in thoughts, prose or a code fence.
    text = content.rpartition("</think>")[2][-_ANSWER_LENGTH:]
    answer = _json_object(text[text.find("{") : text.rfind("}") + 1])
    if not answer:
        raise AnswerError("the answer is not one JSON object")
    probability, reason = answer.get("probability"), answer.get("reason")
    if isinstance(probability, bool) or not isinstance(probability, int | float) or not 0 <= probability <= 1:
        raise AnswerError("the answer has no probability from 0 to 1")
    if not isinstance(reason, str):
        raise AnswerError("the answer has no reason")
    weakness = _CWE.search(str(answer.get("weakness")))
    reason = " ".join(reason.split())[:_REASON_LENGTH].encode(errors="replace").decode()
    return Judgement(float(probability), f"CWE-{weakness[1]}" if weakness else None, reason)


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
