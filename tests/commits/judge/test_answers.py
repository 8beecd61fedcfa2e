import json

import pytest
from judges import completion, verdict, write_answers

import gitvec

ANSWER = '{"probability": 1, "weakness": "cwe-079: XSS", "reason": "It\\nescapes."}'


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", "<think>Maybe {{x}}.</think> Here it is: {}"])
def test_an_answer_may_be_wrapped(tmp_path, form):
    answers = gitvec.read_judge_answers(write_answers(tmp_path / "a", {"id": completion(form.format(ANSWER))}))
    assert answers == gitvec.JudgeAnswers({"id": gitvec.Judgement(1.0, "CWE-79", "It escapes.")})


@pytest.mark.parametrize(
    "body",
    [
        *(verdict(probability) for probability in (1.5, -0.1, True, "high", None, float("nan"))),
        verdict(0.5, reason=None),
        *(completion(content) for content in ("Yes.", "", None, ANSWER + ANSWER, ANSWER[:30], '{"a":' * 9000 + "}")),
        {"choices": []},
        [],
    ],
)
def test_a_malformed_answer_is_a_failure_and_spoils_no_other(tmp_path, body):
    answers = gitvec.read_judge_answers(write_answers(tmp_path / "a", {"bad": body, "good": verdict(0.5)}))
    assert (list(answers.judgements), list(answers.failures)) == (["good"], ["bad"])


def test_a_batch_names_its_errors_and_a_second_try_mends_one(tmp_path):
    lines = [
        {"custom_id": "a", "response": None, "error": {"code": "batch_expired", "message": "Too late."}},
        {"custom_id": "b", "response": {"status_code": 400, "body": {"error": {"message": "Too long."}}}},
        {"custom_id": "c", "response": {"status_code": 500, "body": None}},
        {"custom_id": "c", "response": {"status_code": 200, "body": verdict(0.5, weakness="none")}},
    ]
    (tmp_path / "a").write_text("".join(json.dumps(line) + "\n" for line in lines) + '\n{"custom_id": "d", "resp')
    answers = gitvec.read_judge_answers(tmp_path / "a")
    assert answers.judgements == {"c": gitvec.Judgement(0.5, None, "It checks the index.")}
    assert answers.failures == {
        "a": "the request failed: Too late.",
        "b": "HTTP 400 Too long.",
        "line 6": "not a JSON object with a custom_id",
    }
