"""The pages in headless Chromium."""

import pytest
from histories import MARKUP, run
from judges import completion, stand_in, verdict
from playwright.sync_api import expect

import gitvec

expect.set_options(timeout=60_000)


@pytest.fixture(params=["served", "file"])
def review(request, page, history, tmp_path):
    if request.param == "file":
        assert run("scan", history, "-o", tmp_path / "scan.html").returncode == 0
        assert str(tmp_path) not in (tmp_path / "scan.html").read_text()
        page.goto((tmp_path / "scan.html").as_uri())
    else:
        page.goto(request.getfixturevalue("server"))
        page.get_by_label("Repository").fill(str(history.path))
        page.keyboard.press("Enter")
        expect(page.locator(".detail")).to_contain_text(gitvec.scan(history)[0].commit[:12])
    return page


@pytest.fixture(params=["served", "file"])
def atlas(request, page, marked_index, tmp_path):
    if request.param == "file":
        assert run("cluster", "--index", marked_index, "-o", tmp_path / "map.html").returncode == 0
        page.goto((tmp_path / "map.html").as_uri())
    else:
        page.goto(request.getfixturevalue("server") + "/#map")
    return page


def test_scan_filter_review_and_export(review, history, tmp_path):
    page, records = review, gitvec.scan(history)[:4]
    subjects = page.locator(".commit .subject")
    expect(subjects).to_have_text([record.subject for record in records])
    for label, value, left in [
        ("Language", "Python", {"Add a tool"}),
        ("Release", "v1", {"Start", "Fix overflow"}),
        ("Known or silent", "known", {"Fix overflow"}),
    ]:
        page.get_by_label(label).select_option(value)
        assert set(subjects.all_text_contents()) == left
        page.get_by_label(label).select_option("")
    page.get_by_label("From").fill("2021-06-01")
    expect(subjects).to_have_text([MARKUP])
    expect(page.locator(".file h3")).to_have_text(f"{MARKUP}.js")
    expect(page.locator(".diff .token-string")).to_contain_text([MARKUP])
    page.get_by_label("From").fill("")
    page.get_by_text("Fix overflow").click()
    expect(page.locator(".driving")).to_contain_text(["SecurityException"])
    subjects.first.click()
    for key in "fnnufu":
        page.keyboard.press(key)
    with page.expect_download() as download:  # It waits for the verdicts before it.
        page.get_by_text("Export labels").click()
    download.value.save_as(tmp_path / "labels.csv")
    page.reload()
    expect(page.locator(".footer")).to_contain_text("2 reviewed")
    expect(page.locator(".commit .badge.fix")).to_have_count(1)
    dataset = gitvec.dataset_commits(tmp_path / "labels.csv", tmp_path / "dataset", repos=tmp_path.parent)
    assert {row.id: row.label for row in dataset.rows()} == {records[0].commit: "fix", records[1].commit: "other"}


@pytest.mark.parametrize("review", ["served"], indirect=True)
def test_undo_is_right_before_the_server_answers(review):
    page = review
    page.keyboard.press("n")
    expect(page.locator(".footer")).to_contain_text("1 reviewed")
    # In one script, so that no answer arrives between the keys.
    press = "document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }))"
    may_leave = "dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    assert not page.evaluate(f"for (const key of 'ufujf') {press}; {may_leave}")
    expect(page.locator(".commit").nth(1).locator(".badge.fix")).to_have_count(1)
    expect(page.locator(".commit .badge.other")).to_have_count(0)
    assert page.evaluate(may_leave)


def test_weakness_announcement_and_factors(page, history, hunk_model, tmp_path):
    history.commit({"tool.py": "def run():\n    return 2\n", "CHANGELOG.md": "Stop an injection\n"}, "Tidy")
    assert run("scan", history, "--model", hunk_model, "-o", tmp_path / "scan.html").returncode == 0
    page.goto((tmp_path / "scan.html").as_uri())
    page.get_by_label("Known or silent").select_option("known")
    assert set(page.locator(".commit .subject").all_text_contents()) == {"Fix overflow", "Tidy"}
    expect(page.locator(".commit", has_text="Tidy").locator(".known")).to_have_text("announced in the changelog")
    page.locator(".commit", has_text="Fix overflow").click()
    expect(page.locator(".detail .weakness")).to_have_text("CWE-787")
    expect(page.locator(".factor", has_text="\u201coverflow\u201d in the message")).to_be_visible()
    expect(page.locator(".factor", has_text="days to the release: 0")).to_be_visible()


def test_a_failed_scan_says_why(page, server):
    page.goto(server)
    page.get_by_label("Repository").fill(f"/absent/{MARKUP}")
    page.keyboard.press("Enter")
    expect(page.locator(".error")).to_contain_text("does not exist")


def test_search_by_name_example_and_words(page, server, marked_index):
    page.goto(f"{server}/#repositories")
    names, box = page.locator(".match .link"), page.get_by_label("Search", exact=True)
    box.fill("SONG")
    expect(names).to_have_text([f"song {MARKUP}"])
    names.click()
    expect(names.first).to_have_text("music0")
    expect(page.locator(".match").first).to_contain_text("Both have")
    page.get_by_label("Metadata").fill("0")
    expected = gitvec.similar(f"song {MARKUP}", marked_index, weights=(0, 1, 1))
    expect(page.locator(".match .score")).to_have_text([f"{match.similarity:.2f}" for match in expected])
    page.get_by_label("Search by").select_option("text")
    box.fill("encryption keys")
    box.press("Enter")
    expect(names.first).to_contain_text("crypto")


def test_the_map_zooms_searches_and_names(atlas):
    page, canvas = atlas, atlas.get_by_label("Map of the repositories")
    expect(page.locator(".side .item")).to_have_count(3)
    expect(page.get_by_label("Dendrogram").locator("rect")).to_have_count(3)
    expect(page.get_by_label("Elbow plot")).to_contain_text("3 clusters")
    expect(page.locator(".panel").last).to_contain_text(f"song {MARKUP}")
    canvas.hover()
    page.mouse.wheel(0, -300)
    expect(canvas).to_have_attribute("data-zoom", "1.82")
    page.get_by_label("Search the map").fill("onerror")
    page.locator("button.item").click()
    expect(page.locator(".chosen p").first).to_have_text(MARKUP)
    page.mouse.move(0, 0)
    canvas.hover()  # The chosen one is now in the middle.
    expect(page.locator(".map .tip")).to_contain_text(MARKUP)


def test_both_themes_and_a_plain_table(page, marked_index, tmp_path):
    assert run("similar", "music0", "--index", marked_index, "-o", tmp_path / "similar.html").returncode == 0
    for scheme, colour in (("dark", "rgb(15, 18, 23)"), ("light", "rgb(245, 246, 248)")):
        page.emulate_media(color_scheme=scheme)
        page.goto((tmp_path / "similar.html").as_uri())
        expect(page.locator("body")).to_have_css("background-color", colour)
    expect(page.locator("td").first).to_have_text(f"song {MARKUP}")


@pytest.mark.parametrize("served", [True, False])
def test_a_judgement_leads_the_list_and_stays_text(page, serve, history, tmp_path, served):
    def answer(text, _):
        return completion("Hm.") if "\nStart\n" in text else verdict(0.9 if "Add a tool" in text else 0.1, MARKUP)

    with stand_in(answer) as (url, _):
        judge = "--judge", url, "--judge-model", "wise"
        if served:
            with serve(tmp_path, *judge) as address:
                page.goto(address)
                page.get_by_label("Repository").fill(str(history.path))
                page.keyboard.press("Enter")
                expect(page.locator("p.problem")).to_contain_text("Not judged")
        else:
            assert run("scan", history, *judge, "-o", tmp_path / "scan.html").returncode == 2
            page.goto((tmp_path / "scan.html").as_uri())
    expect(page.locator(".commit").first).to_contain_text("Add a tool")
    expect(page.locator(".commit .judged")).to_contain_text(["0.90", "0.10", "0.10"])
    expect(page.locator(".judgement")).to_contain_text(MARKUP)


def test_a_file_runs_no_script_but_its_own(browser, history, tmp_path):
    path = tmp_path / "explain.html"
    assert run("explain", history, "HEAD", "-o", path).returncode == 0
    code = "document.title = 'ran'"
    foreign = f'<script>{code}</script><script type="module" src="data:text/javascript,{code}"></script>'
    path.write_text(path.read_text().replace("<body>", f"<body>{foreign}"))
    with browser.new_page() as page:
        page.goto(path.as_uri())
        expect(page.locator(".commit")).to_have_count(1)
        assert page.title() != "ran"
