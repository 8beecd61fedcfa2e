"""Reviewing commits in headless Chromium, on the served page and in a file."""

import pytest
from histories import MARKUP
from playwright.sync_api import expect
from served import api, rows_of

import gitvec

served_only = pytest.mark.parametrize("review", ["served"], indirect=True)


@pytest.fixture(params=["served", "file"])
def review(request, page, server, scan):
    is_file = request.param == "file"
    page.goto(request.getfixturevalue("review_file").as_uri() if is_file else f"{server}/#commits?scan={scan['id']}")
    expect(page.locator(".diff").first).to_be_visible()
    return page


@pytest.fixture
def ranked(server, scan):
    return [row["commit"] for row in rows_of(server, scan) if not row["skipped"]]


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def expect_verdicts(page, *labels):
    """Wait until the rows show these verdicts, and the rest none, and until they are saved."""
    for place, label in enumerate([*labels, *[None] * (4 - len(labels))]):
        badge = page.locator(".commit").nth(place).locator(".badge.fix, .badge.other")
        expect(badge).to_have_text([label] if label else [])
    expect(page.locator(".saving")).to_have_text("all saved")


def test_filter_review_and_export(review, ranked, history, tmp_path):
    page, subjects = review, review.locator(".commit .subject")
    expect(subjects).to_have_text([history.git("log", "-1", "--format=%s", commit) for commit in ranked])
    for label, value, left in [
        ("Language", "Python", {"Add a tool"}),
        ("Release", "v1", {"Start", "Fix overflow"}),
        ("Known or silent", "known", {"Fix overflow", "Add a tool"}),  # The tool's body names a CVE.
    ]:
        page.get_by_label(label).select_option(value)
        assert set(subjects.all_text_contents()) == left
        page.get_by_label(label).select_option("")
    page.get_by_label("From", exact=True).fill("2021-06-01")
    expect(subjects).to_have_text([MARKUP])
    expect(page.locator(".file h3")).to_have_text(f"{MARKUP}.js")
    expect(page.locator(".diff .token-string")).to_contain_text([MARKUP])
    expect(page.locator(".message")).to_have_text(MARKUP)
    expect(page.locator(".timeline canvas")).to_have_accessible_name("Scores from 2022-01-01 to 2022-01-01")
    page.get_by_label("From", exact=True).fill("")
    expect(page.locator(".timeline canvas")).to_have_accessible_name("Scores from 2020-01-01 to 2022-01-01")
    subjects.get_by_text("Fix overflow").click()
    expect(page.locator(".driving")).to_contain_text(["SecurityException"])
    subjects.first.click()
    press(page, "fnnufu")
    with page.expect_download() as download:  # It waits for the verdicts before it.
        page.get_by_text("Export labels").click()
    download.value.save_as(tmp_path / "labels.csv")
    page.reload()
    expect_verdicts(page, "fix", "not a fix")
    dataset = gitvec.dataset_commits(tmp_path / "labels.csv", tmp_path / "dataset", repos=history.path.parents[1])
    assert {row.id: row.label for row in dataset.rows()} == {ranked[0]: "fix", ranked[1]: "other"}


def test_undo_takes_back_a_clearing_and_never_another_tabs_verdict(review):
    page = review
    press(page, "fnfkkkxu")
    expect_verdicts(page, "fix", "not a fix", "fix")
    second = page.context.new_page()
    second.goto(page.url)
    expect_verdicts(second, "fix", "not a fix", "fix")
    press(second, "unjjf")  # It has nothing of its own to undo.
    expect_verdicts(page, "not a fix", "not a fix", "fix", "fix")
    press(page, "jjjf")
    expect_verdicts(page, "not a fix", "not a fix", "fix", "fix")
    press(second, "uu")
    for tab in (second, page):
        expect_verdicts(tab, "fix", "not a fix", "fix", "fix")


@served_only
def test_typing_in_a_menu_and_holding_a_key_decide_nothing_more(review):
    page, language = review, review.get_by_label("Language")
    language.focus()
    page.keyboard.type("python")
    expect(page.locator(".commit .subject")).to_have_text(["Add a tool"])
    language.select_option("")
    language.click()  # This opens its list.
    page.keyboard.type("python\n")
    expect(page.locator(".commit .subject")).to_have_text(["Add a tool"])
    language.select_option("")
    page.locator(".commit").first.click()
    for _ in range(3):
        page.keyboard.down("f")
    page.keyboard.up("f")
    expect_verdicts(page, "fix")


@served_only
def test_a_clicked_button_does_not_decide_again_at_a_later_key(review):
    page = review
    page.locator("button.fix").click()
    press(page, ["Space", "Enter"])
    expect_verdicts(page, "fix")
    page.locator("button.other").focus()
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    press(page, "f")
    page.get_by_role("button", name="Undo").click()
    press(page, ["Space"])
    expect_verdicts(page, "fix", "not a fix")


@served_only
def test_verdicts_wait_for_a_server_that_is_away(review, server, ranked):
    page, banner = review, review.locator(".banner")
    page.route("**/api/verdicts", lambda route: route.abort())
    press(page, "fnfnu")
    expect(banner).to_contain_text("not saved yet")
    for commit in ranked[:3]:
        expect(banner).to_contain_text(commit[:8])
    page.get_by_text("Export labels").click()
    expect(page.locator(".exports .problem")).to_contain_text("does not answer")
    page.reload()
    expect(page.locator(".commit .badge.fix")).to_have_count(2)
    expect(banner).to_be_visible()
    page.unroute("**/api/verdicts")
    expect_verdicts(page, "fix", "not a fix", "fix")
    expect(banner).to_be_hidden()
    assert api.get(f"{server}/api/verdicts").json() == dict(zip(ranked, ["fix", "other", "fix"], strict=False))


def test_diffs_that_were_left_are_abandoned_and_hold_up_no_verdict(page, server, scan, ranked):
    page.route("**/commits/*", lambda _: None)  # No diff ever arrives.
    with page.expect_request(f"**/commits/{ranked[0]}"):
        page.goto(f"{server}/#commits?scan={scan['id']}")
    with page.expect_event("requestfailed", lambda request: request.url.endswith(ranked[0])):
        press(page, "fnf")
    expect_verdicts(page, "fix", "not a fix", "fix")


@served_only
def test_the_address_holds_the_view(review):
    page, subjects, box = review, review.locator(".commit .subject"), review.get_by_label("Filter")
    page.get_by_label("Release").select_option("v1")
    subjects.get_by_text("Start").click()
    page.get_by_label("Switch between light and dark").click()
    press(page, ["/", "s", "t", "Escape"])
    expect(box).to_have_value("st")
    with page.context.browser.new_page() as sent:
        sent.goto(page.url)
        page.reload()
        for tab in (sent, page):
            expect(tab.locator(".commit .subject")).to_have_text(["Start"])
            expect(tab.locator(".heading h2")).to_have_text("Start")
            expect(tab.get_by_label("Release")).to_have_value("v1")
            expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    page.go_back()
    expect(subjects).to_have_count(2)
    page.go_back()
    expect(subjects).to_have_count(4)
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_commit_is_shown_whole_and_read_from_the_keyboard(review):
    page, reading = review, review.locator(".reading")
    page.locator(".commit", has_text="Add a tool").click()
    expect(reading).to_contain_text("By Tester <tester@example.org>")
    expect(page.locator(".message")).to_have_text("It replaces the one with CVE-2020-1234.")
    expect(page.locator(".file", has_text="README.md")).to_contain_text("Run the tool.")
    press(page, ["Space", "Space"])
    expect(page.locator(".author")).not_to_be_in_viewport()
    expect(page.locator(".file h3").first).to_be_in_viewport(ratio=0.9)
    page.get_by_role("button", name="Skipped 1").click()
    expect(page.locator(".commit")).to_contain_text(["only non-code files"])
    expect(page.locator(".heading h2")).to_have_text("Write notes")


def test_a_scan_starts_once_and_names_why_it_has_no_commits(page, server, history):
    page.goto(server)
    scans = len(api.get(f"{server}/api/scans").json())
    page.get_by_label("Repository").fill(str(history.path))
    page.get_by_label("Range").fill("v1..v1")
    page.get_by_role("button", name="Scan", exact=True).dblclick()
    expect(page.locator(".status")).to_contain_text("starts and ends at the same commit")
    assert len(api.get(f"{server}/api/scans").json()) == scans + 1
    page.get_by_label("Range").fill("main..v1")
    page.keyboard.press("Enter")
    expect(page.locator(".error")).to_contain_text("is reversed")
    page.get_by_label("Repository").fill(f"/absent/{MARKUP}")
    page.keyboard.press("Enter")
    expect(page.locator(".error")).to_contain_text("does not exist")
    page.go_back()
    expect(page.get_by_label("Repository")).to_have_value(str(history.path))
    page.get_by_label("Range").fill("v1")
    page.get_by_label("Range").press("Enter")
    expect(page.locator(".commit")).to_have_count(2)
    page.locator(".commit").last.click()
    review = page.url
    page.get_by_role("link", name="Audit").click()
    page.get_by_role("link", name="Commits").click()
    expect(page).to_have_url(review)


def test_a_file_keeps_the_verdicts_of_release_0_1(page, review_file, history, ranked):
    assert str(history.path) not in review_file.read_text()
    page.goto(review_file.as_uri())
    page.evaluate("key => localStorage[key] = 'fix'", f"gitvec {history.path.parent.name}/history {ranked[1]}")
    page.reload()
    expect_verdicts(page, None, "fix")
    press(page, "jx")
    expect_verdicts(page)


def test_weakness_announcement_merge_and_factors(page, history, hunk_model, written):
    repo = history.clone("grown")
    repo.git("checkout", "-q", "-b", "side")
    repo.commit({"tool.py": "def run():\n    return 2\n", "CHANGELOG.md": "Stop an injection\n"}, "Tidy")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Take the side branch", "side")
    page.goto(written("scan", repo, "--model", hunk_model).as_uri())
    page.locator(".commit", has_text="Tidy").click()
    expect(page.locator(".detail .known")).to_have_text("announced in the changelog")
    expect(page.locator(".message")).to_contain_text("Take the side branch")
    page.locator(".commit", has_text="Fix overflow").click()
    expect(page.locator(".detail .weakness")).to_have_text("CWE-787 out-of-bounds write")
    expect(page.locator(".factor", has_text="\u201coverflow\u201d in the message")).to_be_visible()
    expect(page.locator(".factor", has_text="days to the release: 0")).to_be_visible()


def test_a_judgement_leads_the_list_and_stays_text(page, history, library, equipped_server, judge_options, written):
    def expect_judged():
        expect(page.locator(".commit").first).to_contain_text("Add a tool")
        expect(page.locator(".commit .judge")).to_contain_text(["0.90", "0.10", "0.10"])
        expect(page.locator(".judgement")).to_contain_text(MARKUP)
        expect(page.locator(".detail .weakness").last).to_contain_text("CWE-129")

    page.goto(equipped_server.address)
    page.get_by_label("Repository").fill(str(history.path))
    page.keyboard.press("Enter")
    expect(page.locator("p.problem")).to_contain_text("Not judged")
    expect_judged()
    page.get_by_role("link", name="Audit").click()
    for label in ("Sources", "Advisories"):
        page.get_by_label(label, exact=True).fill(library.options[label.lower()])
    page.locator("input[type=file]").set_input_files(library.lock_file)
    expect(page.locator(".package .commit").first).to_contain_text("Rework page")
    expect(page.locator(".package .commit").first).to_contain_text(MARKUP)
    page.goto(written("scan", history, *judge_options, error="no usable answer").as_uri())
    expect_judged()


def test_a_file_runs_no_script_but_its_own(browser, history, written):
    path, code = written("explain", history, "HEAD"), "document.title = 'ran'"
    foreign = f'<script>{code}</script><script type="module" src="data:text/javascript,{code}"></script>'
    path.write_text(path.read_text().replace("<body>", f"<body>{foreign}"))
    with browser.new_page() as page:
        page.goto(path.as_uri())
        expect(page.locator(".commit")).to_have_count(1)
        assert page.title() != "ran"
