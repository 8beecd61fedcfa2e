"""The smallest fixes, against copies that were changed in the usual ways."""

import re

import pytest
from histories import Repo
from projects import write

import gitvec

FLAWED = """#include <string.h>

static int checksum(const unsigned char *data, size_t length) {
    int total = 0;
    for (size_t at = 0; at < length; at++) {
        total = (total * 31 + data[at]) % 65521;
    }
    return total;
}

int read_record(struct stream *input, struct record *record, size_t capacity) {
    size_t length = read_number(input, 4);
    if (length > capacity) {
        report(input, "the record is too long");
        return -1;
    }
    record->kind = read_number(input, 2);
    log_secret(input->session, record->kind);
    memcpy(record->data, input->next, length);
    record->mode = 0666;
    input->next += length;
    if (checksum(record->data, length) != read_number(input, 4)) {
        report(input, "the checksum is wrong");
        return -2;
    }
    return 0;
}

void close_stream(struct stream *input) {
    free(input->buffer);
    input->buffer = input->next = NULL;
    release(input->session, input->owner);
}
"""
GUARD = "    if (length > input->left) return -3;\n"
SECRET = "    log_secret(input->session, record->kind);\n"
COPY = "    memcpy(record->data, input->next, length);\n"
FIXES = {
    "guard": (COPY, GUARD + COPY),
    "removal": (SECRET, ""),
    "operator": ("length > capacity", "length >= capacity"),
    "constant": ("0666", "0600"),
    "call": ("memcpy", "memmove"),
    "argument": ("input->next, length", "input->next, capacity"),
    "string": ('"the record is too long"', '"%s"'),
    "type": ("size_t length = ", "unsigned length = "),
}
CHANGES = {
    "same": str,
    "reformatted": lambda text: text.replace(" {\n", "\n{ /* block */\n").replace(", ", ",\n\t").replace("\n", "\r\n"),
    "renamed": lambda text: re.sub(r"\b(input|record|length|capacity|read_\w+|report)\b(?! is)", r"z_\1", text),
    "edited": lambda text: text.replace("    input->next +=", "    input->count++;\n    input->next +=").replace(
        "struct record *record,", "struct record *record, int flags,"
    ),
    "alone": lambda text: text[text.index("int read_record") : text.index("void close_stream")],
}
# Each of these copies has changed the place of a fix in a way that leaves the flaw.
NEAR_MISSES = {
    "guard": [
        (COPY, GUARD.replace(">", "<", 1) + COPY),
        (COPY, GUARD.replace("left", "size") + COPY),
        (COPY, GUARD.replace("return -3", "warn(input)") + COPY),
        (COPY, COPY + GUARD),
        (COPY, f"#if 0\n{GUARD}#endif\n{COPY}"),
        (COPY, "    if (length > 0) touch(input);\n" + COPY),
    ],
    "removal": [
        (SECRET + COPY, COPY + SECRET),
        (SECRET, "    log_secret(session_of(input), kind);\n"),
        (SECRET, "    trace(input->session, record->kind);\n"),
    ],
    "operator": [("length > capacity", "length == capacity"), ("length > capacity", "capacity < length")],
    "constant": [("0666", "0777")],
    "call": [("memcpy", "fast_copy")],
    "argument": [("input->next, length", "input->next, length + 1")],
}


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    repo, commits = Repo(tmp_path_factory.mktemp("upstream") / "records"), {}
    base = repo.commit({"src/record.c": FLAWED})
    for name, change in FIXES.items():
        repo.git("checkout", "-q", "-b", name, base)
        commits[name] = repo.commit({"src/record.c": FLAWED.replace(*change)})
    return repo, commits


def statuses(upstream, fix, as_patch, folder, texts):
    repo, commit = upstream[0], upstream[1][fix]
    targets = [write(folder / str(number), {"vendor/z.c": text}) for number, text in enumerate(texts)]
    given = {"patch": repo.git("diff", f"{commit}^", commit, text=False)} if as_patch else {"commits": [commit]}
    return [it.status for it in gitvec.missing(None if as_patch else repo, **given, targets=targets, jobs=1)]


@pytest.mark.parametrize("as_patch", [False, True], ids=["commit", "patch"])
@pytest.mark.parametrize("fix", FIXES)
def test_a_small_fix_is_told_from_its_flaw(upstream, tmp_path, fix, as_patch):
    texts = [change(text) for change in CHANGES.values() for text in (FLAWED, FLAWED.replace(*FIXES[fix]))]
    expected = ["missing", "applied"] * len(CHANGES)
    # One hunk has the new name once, which cannot show that it was renamed. The other is too short without its names.
    if as_patch and fix in ("argument", "removal"):
        expected[2 * [*CHANGES].index("renamed") + 1] = "unclear"
    assert statuses(upstream, fix, as_patch, tmp_path, texts) == expected


@pytest.mark.parametrize("as_patch", [False, True], ids=["commit", "patch"])
@pytest.mark.parametrize("fix", NEAR_MISSES)
def test_what_only_resembles_the_fix_is_not_cleared(upstream, tmp_path, fix, as_patch):
    texts = [FLAWED.replace(*change) for change in NEAR_MISSES[fix]]
    found = statuses(upstream, fix, as_patch, tmp_path, texts)
    assert set(found) <= {"missing", "unclear"}, found
