"""What the shipped detector must know."""

import pytest
from histories import Repo

import gitvec

REVIEW, GATE = 0.05, 0.1
FIXES = {
    "CWE-89": (
        "shop/stock.py",
        "def level(cursor, sku):\n    {}\n    return cursor.fetchone()\n",
        "cursor.execute(\"SELECT amount FROM stock WHERE sku = '%s'\" % sku)",
        'cursor.execute("SELECT amount FROM stock WHERE sku = %s", (sku,))',
    ),
    "CWE-79": (
        "pages/greeting.php",
        "<?php\nfunction greet() {{\n    {}\n}}\n",
        "echo '<h2>' . $_GET['guest'] . '</h2>';",
        "echo '<h2>' . htmlspecialchars($_GET['guest'], ENT_QUOTES) . '</h2>';",
    ),
    "CWE-502": ("jobs/plan.py", "def plan(body):\n    {}\n", "return yaml.load(body)", "return yaml.safe_load(body)"),
}


def versions(weakness):
    path, template, flawed, fixed = FIXES[weakness]
    return {path: template.format(flawed)}, {path: template.format(fixed)}


def scanned(repo, **options):
    return {record.commit: record for record in gitvec.scan(repo, **options)}


@pytest.mark.parametrize("weakness", FIXES)
def test_a_fix_is_found_and_named_and_its_revert_is_not(repo, weakness):
    flawed, fixed = versions(weakness)
    _, fix, revert = (repo.commit(files) for files in (flawed, fixed, flawed))
    records = scanned(repo)
    assert records[fix].code_score > REVIEW > records[revert].code_score
    assert records[fix].weakness == weakness
    first = records[fix].evidence[0]
    assert first.start_line == first.end_line == (3 if weakness == "CWE-79" else 2) and first.weight > 0


def test_a_fix_survives_unrelated_edits_and_a_name_like_a_test(tmp_path):
    (flawed,), (fixed,) = (files.values() for files in versions("CWE-89"))
    others = [{f"m{n}.py": f"def f{n}({name}):\n    return {name} + {n}\n" for n in range(30)} for name in ("a", "b")]
    scores = []
    for number, (path, beside) in enumerate([("a.py", [{}, {}]), ("a.py", others), ("tests/test_a.py", [{}, {}])]):
        repo = Repo(tmp_path / str(number))
        repo.commit({path: flawed} | beside[0])
        fix = repo.commit({path: fixed} | beside[1])
        record = scanned(repo)[fix]
        assert record.evidence[0].path == path
        scores.append(record.code_score)
    assert min(scores) > scores[0] / 2


def test_a_template_is_read_beside_code(repo):
    page, code = "<td>{{ user.bio%s }}</td>\n", "def size():\n    return %d\n"
    repo.commit({"templates/user.html": page % "|safe", "size.py": code % 1})
    record = scanned(repo, commits=[fix := repo.commit({"templates/user.html": page % "|e", "size.py": code % 2})])[fix]
    assert record.complete and record.evidence[0].path == "templates/user.html"


def test_the_message_of_a_merge_raises_the_commit_that_it_brought_in(tmp_path):
    scores = {}
    for number, message in enumerate(["Merge branch 'topic'", "Merge commit from fork"]):
        repo = Repo(tmp_path / str(number))
        repo.commit({"a.py": "def size(text):\n    return len(text)\n"})
        repo.git("checkout", "-qb", "topic")
        fix = repo.commit({"a.py": "def size(text):\n    return min(len(text), 100)\n"}, "Adjust the size")
        repo.git("checkout", "-q", "-")
        repo.git("merge", "-q", "--no-ff", "-m", message, "topic")
        record = scanned(repo)[fix]
        scores[record.announced] = record.score
    assert scores["merge"] > max(3 * scores[None], GATE)


@pytest.mark.parametrize("path", ["site.yml", "pom.xml", "report.sql", "run.sh", "vendor/lib/a.js", "a.py"])
def test_an_announced_fix_fails_a_gate_whatever_it_changes(repo, path):
    repo.commit({path: "size = 1\n"})
    fix = repo.commit({path: "size = 2\n"}, "Fix cross-site scripting (CVE-2024-12345)")
    assert scanned(repo)[fix].score > 0.25


def test_the_message_names_the_weakness_unless_only_the_code_is_read(repo):
    repo.commit({"a.py": "size = 1\n"})
    fix = repo.commit({"a.py": "size = 2\n"}, "Fix SQL injection in the search (CVE-2024-12345)")
    assert (scanned(repo)[fix].weakness, scanned(repo, code_only=True)[fix].weakness) == ("CWE-89", None)


def test_a_telling_test_leaves_the_changed_code_its_weight(repo):
    (flawed,), (fixed,) = (files.values() for files in versions("CWE-89"))
    repo.commit({"tests/test_a.py": flawed, "a.py": "size = 1\n"})
    fix = repo.commit({"tests/test_a.py": fixed, "a.py": "size = 2\n"})
    evidence = scanned(repo)[fix].evidence
    assert {place.path for place in evidence} == {"a.py"}
    assert sum(place.weight for place in evidence) == pytest.approx(1, abs=0.05)


def test_the_test_of_a_fix_scores_far_below_the_fix_with_its_test(repo):
    flawed, fixed = versions("CWE-79")
    check = "<?php\nfunction testXss%d() {\n    assertEquals('&lt;script&gt;', htmlspecialchars('<script>'));\n}\n"
    repo.commit(flawed)
    alone, fix = repo.commit({"tests/ATest.php": check % 1}), repo.commit(fixed | {"tests/BTest.php": check % 2})
    records = scanned(repo)
    assert records[alone].code_score < min(records[fix].code_score / 4, GATE)
