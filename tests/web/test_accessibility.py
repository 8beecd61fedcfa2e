"""Every screen passes axe-core's rules and fits its window: light on a desktop, and dark on a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from served import api, ended, rows_of, started

_WIDER_THAN_THE_WINDOW = """[...document.querySelectorAll("html, .scroll, .list, .reading")]
    .filter(node => node.scrollWidth > node.clientWidth + 1).map(node => node.className || "html")"""
_VIOLATIONS = """axe.run({ resultTypes: ["violations"] }).then(results => results.violations.flatMap(
    rule => rule.nodes.map(node => `${rule.id}: ${node.html.slice(0, 100)} ${node.any[0]?.message}`)))"""


@pytest.fixture
def screens(server, scan, audit, library):
    """Map each address to something that shows once it is drawn."""
    rows, commits = rows_of(server, scan), f"commits?scan={scan['id']}"
    for row, label in zip(rows, ("fix", "other"), strict=False):
        api.put(f"{server}/api/scans/{scan['id']}/verdicts/{row['commit']}", json={"label": label})
    found = ended(server, started(server, "finds", repo=str(library.path), advisory="A read leaves the root folder"))
    lacking = f"commit={library.known}&lacking={library.known}"
    return {
        "commits": ".row",
        commits: ".commit .badge.fix",
        f"{commits}&commit={rows[0]['commit']}": ".diff",
        "audit": ".drop",
        f"audit?scan={audit['id']}": ".package",
        f"audit?scan={audit['id']}&package=1&{lacking}": ".lacking li",
        "find": "textarea",
        f"find?scan={found['id']}&commit={library.known}": ".diff",
        "repositories?q=music0": ".views",
        "compare?first=music0&second=crypto1": ".comparison",
        "map?project=music0": ".chosen",
    }


@pytest.mark.parametrize(("width", "scheme"), [(1300, "light"), (375, "dark")])
def test_every_screen(page, server, screens, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.goto(server)
    page.evaluate(Axe().axe_script)
    problems = {}
    for address, drawn in screens.items():
        page.goto(f"{server}/#{address}")
        expect(page.locator(drawn).first).to_be_visible()
        expect(page.locator(".waiting")).to_have_count(0)
        if found := page.evaluate(_VIOLATIONS) + page.evaluate(_WIDER_THAN_THE_WINDOW):
            problems[address] = found
    assert problems == {}


def test_narrow_screens_leave_room_to_read(page, server, scan):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{server}/#repositories?q=music0")
    assert page.locator("article .about").first.bounding_box()["width"] > 280
    page.goto(f"{server}/#commits?scan={scan['id']}")
    page.locator(".commit", has_text="Fix overflow").click()
    expect(page.locator(".diff")).to_be_in_viewport()
    page.get_by_role("button", name="Not a fix").click()
    page.get_by_role("button", name="List").click()
    expect(page.locator(".commit .badge.other")).to_be_in_viewport()
    page.set_viewport_size({"width": 640, "height": 480})
    page.goto(f"{server}/#map?project=music0")
    page.locator(".list button.item", has_text="music2").click()  # A click fails on what is covered.
    page.get_by_role("link", name="Find similar").click()
    expect(page.locator(".summary")).to_contain_text("Like music2")
