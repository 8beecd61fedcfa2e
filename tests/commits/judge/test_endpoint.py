import threading
import time

import pytest
from histories import java
from judges import completion, stand_in, verdict

import gitvec
from gitvec.commits.judge.endpoint import chat_url

KEY = "sk-a-key-for-the-stand-in"


def requests(count, model="wise"):
    return [gitvec.JudgeRequest(f"id{number}", model, f"text {number}") for number in range(count)]


def test_judging_ranks_by_the_judgement_and_keeps_the_scores(repo):
    for name in ("One", "Two", "Three"):
        repo.commit({f"{name}.java": java(f"use{name}(index);", name)}, name)
    first, second, third = records = gitvec.scan(repo)
    with stand_in(lambda text, _: verdict(0.9 if f"\n{second.subject}\n" in text else 0.1)) as (url, asked):
        judged = gitvec.judge(repo, records, url=url, model="wise", top=2)
    assert [(one.commit, one.score) for one in judged.records] == [
        (one.commit, one.score) for one in (second, first, third)
    ]
    assert judged.records[0].judgement == gitvec.Judgement(0.9, "CWE-129", "It checks the index.")
    assert (judged.records[2].judgement, judged.failures, judged.tokens) == (None, {}, 14)
    assert [request["path"] for request in asked] == ["/v1/chat/completions"] * 2


def test_requests_run_together_and_are_cached_by_model_and_prompt():
    together = threading.Barrier(4, timeout=20)
    with stand_in(lambda *_: (together.wait(), verdict(0.5))[1]) as (url, _):
        first = gitvec.ask_judge(requests(4), url)
    with stand_in(lambda *_: verdict(0.25)) as (url, asked):
        again = gitvec.ask_judge(requests(4), url)
        assert (again.judgements, again.cached, asked) == (first.judgements, 4, [])
        gitvec.ask_judge(requests(1, "other"), url)
        gitvec.ask_judge([gitvec.JudgeRequest("id0", "wise", "more text")], url)
        gitvec.ask_judge(requests(1), url, cache=False)
        assert len(asked) == 3


def test_limits_time_outs_and_malformed_answers_are_tried_again():
    script = [lambda: (429, {}), lambda: time.sleep(1) or verdict(0), lambda: completion("Hm."), lambda: verdict(0.7)]
    with stand_in(lambda *_: script.pop(0)()) as (url, _):
        assert gitvec.ask_judge(requests(1), url, timeout=0.5).judgements["id0"].probability == 0.7


def test_a_lasting_failure_is_named_and_not_cached():
    answers = {"text 0": completion("Hm."), "text 1": (400, {"error": {"message": "Too long."}})}
    with stand_in(lambda text, _: answers.get(text, verdict(0.5))) as (url, _):
        found = gitvec.ask_judge(requests(3), url)
        assert list(found.judgements) == ["id2"]
        assert "JSON" in found.failures["id0"] and "400; Too long." in found.failures["id1"]
        answers.clear()
        assert len(gitvec.ask_judge(requests(3), url).judgements) == 3


def test_an_endpoint_without_schemas_is_asked_without_one():
    refusal = 400, {"error": {"message": "This response_format type is unavailable"}}
    with stand_in(lambda _, request: refusal if "response_format" in request else verdict(0.5)) as (url, asked):
        assert len(gitvec.ask_judge(requests(3), url, concurrency=1).judgements) == 3
    assert len(asked) == 4


@pytest.mark.parametrize(
    "answer",
    [(401, {"error": f"Bad key {KEY}"}), (404, {"error": f"No model for {KEY}"}), verdict(0.5, f"I saw {KEY}")],
)
def test_the_key_is_sent_and_never_shown(monkeypatch, answer):
    monkeypatch.setenv("GITVEC_JUDGE_KEY", f"{KEY}\r\n")
    with stand_in(lambda *_: answer) as (url, asked):
        found = gitvec.ask_judge(requests(20), url, concurrency=1)
    assert asked[0]["key"] == f"Bearer {KEY}"
    assert KEY not in repr(found)
    # An endpoint that keeps failing is left alone, and each commit still gets the cause.
    assert (len(asked), len(found.failures)) == ((3, 20) if isinstance(answer, tuple) else (20, 0))


def test_addresses_are_completed():
    for given in ("", "/", "/v1", "/v1/", "/v1/chat/completions"):
        assert chat_url(f"http://127.0.0.1:1{given}") == "http://127.0.0.1:1/v1/chat/completions"
    assert chat_url("http://127.0.0.1/api?version=2") == "http://127.0.0.1/api/chat/completions?version=2"
    for wrong in ("localhost:8080", "", "http://", "http://[", "http://127.0.0.1:port"):
        with pytest.raises(gitvec.GitvecError, match="http or https URL"):
            chat_url(wrong)


def test_a_server_error_is_tried_again_and_then_quoted():
    with stand_in(lambda *_: (500, {"error": "The model needs more memory."})) as (url, asked):
        assert "500; The model needs more memory." in gitvec.ask_judge(requests(1), url).failures["id0"]
    assert len(asked) == 3
