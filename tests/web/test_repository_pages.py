"""Searching, comparing and the map in headless Chromium."""

import pytest
from histories import MARKUP
from playwright.sync_api import expect
from projects import project, write

import gitvec


def test_one_box_takes_a_name_a_need_or_a_path(page, server, marked_index, tmp_path):
    page.goto(f"{server}/#repositories")
    names, box = page.locator("article h2"), page.get_by_label("Search", exact=True)

    def search(text):
        box.fill(text)
        box.press("Enter")

    search("SON")
    page.locator(".named a").click()
    expect(names.first).to_have_text("music0")
    expect(page.locator("article").first).to_contain_text("#1")
    expect(page.locator(".origin").first).to_contain_text("/music0")
    page.get_by_label("Metadata").fill("0")
    page.reload()
    expected = gitvec.similar(f"song {MARKUP}", marked_index, weights=(0, 1, 1), top=30)
    expect(page.locator("article .score")).to_have_text([f"{match.similarity:.2f}" for match in expected])
    expect(page.locator("output")).to_have_text(["0.00", "1.00", "1.00"])
    page.get_by_label("Metadata").fill("1")
    expect(page.locator(".results[aria-busy]")).to_have_count(0)
    names.last.scroll_into_view_if_needed()
    search("encryption keys")
    expect(names.first).to_contain_text("crypto")
    expect(names.first).to_be_in_viewport()
    page.go_back()
    expect(box).to_have_value(f"song {MARKUP}")

    folder = write(tmp_path / "new", project("database", 7))
    search(str(folder))
    expect(names.first).to_contain_text("database")
    folder.rename(tmp_path / "gone")  # A slider that read the folder again would now fail.
    page.get_by_label("Structure").fill("0")
    expected = gitvec.similar(tmp_path / "gone", marked_index, weights=(1, 0, 1))
    expect(names.first).to_have_text(expected[0].name)
    expect(page.locator(".results[aria-busy]")).to_have_count(0)
    expect(page.locator(".error")).to_have_count(0)
    box.press("Enter")
    expect(page.locator(".error")).to_contain_text("no folder")


def test_the_list_says_its_size_and_a_tab_shows_the_index_as_it_is_now(page, equipped_server):
    page.goto(f"{equipped_server.address}#repositories")
    expect(page.locator(".summary")).to_contain_text("30 of 60 repositories")
    page.get_by_text("Show more").click()
    expect(page.locator("article")).to_have_count(60)
    page.get_by_role("link", name="Commits").click()
    equipped_server.index.remove(["r00000"])
    page.get_by_role("link", name="Repositories").click()
    expect(page.locator(".summary")).to_contain_text("59 of 59 repositories")


def test_two_projects_are_compared(page, server, marked_index):
    page.goto(f"{server}/#compare?first=crypto0&second=nowhere")
    expect(page.locator(".error")).to_contain_text("no name in the index")
    page.get_by_label("Second").fill("crypto1")
    page.keyboard.press("Enter")
    expected = gitvec.compare("crypto0", "crypto1", index=marked_index)
    expect(page.locator(".overall .score")).to_have_text(f"{expected.similarity:.2f}")
    expect(page.locator(".comparison .chip")).to_have_text(list(expected.terms))
    expect(page.locator(".pair h3")).to_have_text(["crypto0", "crypto1"])


def test_a_password_stays_out_of_the_address(page, server):
    page.route("**/api/search", lambda route: route.abort())
    page.goto(f"{server}/#repositories")
    page.get_by_label("Search", exact=True).fill("http://me:secret@127.0.0.1:9/a.git")
    with page.expect_request("**/api/search") as request:
        page.keyboard.press("Enter")
    assert "secret" in request.value.post_data
    assert "a.git" in page.evaluate("location.hash") and "secret" not in page.evaluate("location.hash")


@pytest.mark.parametrize("is_served", [True, False])
def test_the_map(page, server, map_file, marked_index, is_served):
    page.goto(f"{server}/#map" if is_served else map_file.as_uri())
    canvas, items = page.get_by_label("Map of the repositories"), page.locator(".list button.item .subject")
    expect(items).to_have_count(3)
    expect(page.get_by_label("Dendrogram").locator("rect")).to_have_count(3)
    expect(page.get_by_label("Elbow plot")).to_contain_text("3 clusters")
    expect(page.locator(".panel").last).to_contain_text(f"song {MARKUP}")
    canvas.hover()
    page.mouse.wheel(0, 100)
    expect(canvas).to_have_attribute("data-zoom", "0.82")
    items.first.click()
    expect(canvas).to_have_attribute("data-lit", "5")
    assert float(canvas.get_attribute("data-zoom")) > 1
    page.get_by_label("Search the map").fill("alerts of the songs")
    expect(items).to_have_text([f"song {MARKUP}"])
    page.mouse.move(0, 0)
    canvas.hover()  # The only match is in the middle.
    expect(page.locator(".map .tip")).to_contain_text(MARKUP)
    canvas.click()
    page.reload()
    expect(page.locator(".chosen p").first).to_have_text(MARKUP)
    nearest = [match.name for match in gitvec.similar(f"song {MARKUP}", marked_index, top=4)]
    expect(items).to_have_count(8)
    assert items.all_text_contents()[:4] == nearest
    expect(canvas).to_have_attribute("data-lit", "9")


def test_both_themes_and_a_plain_table(page, marked_index, written):
    page.goto(written("similar", "music0", "--index", marked_index).as_uri())
    for scheme, colour in (("dark", "rgb(15, 18, 23)"), ("light", "rgb(245, 246, 248)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", colour)
    expect(page.locator("td").first).to_have_text(f"song {MARKUP}")
