from dataclasses import replace

import pytest
from histories import java

import gitvec
from gitvec.commits.judge.prompt import estimate_tokens


def methods(value):
    gap = "    // Unchanged.\n" * 8
    return "class Big {\n" + "".join(f"    int m{n}() {{ return {value} + {n}; }}\n{gap}" for n in range(60)) + "}\n"


def test_a_request_has_the_message_then_code_then_tests_then_names(repo):
    repo.commit({"src/Store.java": java("use(index);"), "a/test/StoreTest.java": java("run(1);")})
    files = {
        "src/Store.java": java("// Stay inside.\n        check(index);"),
        "a/test/StoreTest.java": java("run(-1);"),
        "logo.png": b"\x89PNG\0",
    }
    commit = repo.commit(files, "Check the index\n\nSigned-off-by: A Person <a@example.org>")
    records = gitvec.scan(repo, commits=[commit])
    (request,) = gitvec.judge_requests(repo, records, model="wise")
    text = request.text
    assert text.startswith("Message:\nCheck the index\n\nDiff:\n--- src/Store.java\n")
    assert "-        use(index);\n+        // Stay inside.\n+        check(index);\n" in text
    assert text.index("check(index)") < text.index("run(-1)")
    assert text.endswith("Other changed files:\nlogo.png")
    line = request.batch_line
    assert (line["custom_id"], line["method"], line["url"]) == (commit, "POST", "/v1/chat/completions")
    assert line["body"]["model"] == "wise"
    assert [message["role"] for message in line["body"]["messages"]] == ["system", "user"]
    assert gitvec.judge_requests(repo, [replace(records[0], score=1, code_score=1)], model="wise") == [request]
    assert "Check the index" not in gitvec.judge_requests(repo, records, code_only=True)[0].text


@pytest.mark.parametrize("tokens", [100, 300, 1000])
def test_the_strongest_evidence_survives_any_budget(repo, tokens):
    repo.commit({"Big.java": methods("a")})
    added = "class New {\n" + "".join(f"    int n{n}() {{ return {n}; }}\n" for n in range(900)) + "}\n"
    commit = repo.commit({"Big.java": methods("b"), "New.java": added}, "Långt. " * 2000)
    (record,) = gitvec.scan(repo, commits=[commit])
    for path, line, expected in (("Big.java", 2 + 9 * 50, "b + 50;"), ("New.java", 702, "n700()")):
        evidence = (gitvec.Evidence(path, None, line, line, 1.0, "added", False),)
        (request,) = gitvec.judge_requests(repo, [replace(record, evidence=evidence)], tokens=tokens)
        assert expected in request.text
        assert estimate_tokens(request.text) <= tokens


def test_backports_are_asked_about_once_and_share_the_judgement(repo):
    repo.commit({"Store.java": java("use(index);")})
    repo.git("branch", "old")
    fix = {"Store.java": java("if (index < 0 || index >= size) throw new SecurityException(name);")}
    first = repo.commit(fix, "Fix")
    notes = repo.commit({"NOTES.md": "Notes"})
    repo.git("checkout", "-q", "old")
    second = repo.commit(fix, "Fix")
    records = gitvec.scan(repo, commits=[first, second, notes])
    (request,) = gitvec.judge_requests(repo, records)
    judgement = gitvec.Judgement(0.8, None, "A check.")
    judged = gitvec.apply_judgements(records, {request.commit: judgement})
    assert [record.judgement for record in judged] == [judgement, judgement, None]


def test_a_patch_is_asked_about_without_its_repository(repo):
    repo.commit({"Store.java": java("use(index);")})
    repo.commit({"Store.java": java("check(index);")}, "Check")
    patch = repo.git("format-patch", "-1", "--stdout", text=False)
    (request,) = gitvec.judge_requests(None, gitvec.scan(patch=patch), patch=patch)
    assert "+        check(index);" in request.text
