"""The audit, the fix of an advisory, and who lacks a fix, in headless Chromium."""

from histories import MARKUP
from playwright.sync_api import expect

import gitvec

_DROP = """bytes => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "frozen"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_a_dropped_lock_file_leads_to_its_packages_and_their_reviews(page, server, library, tmp_path):
    page.goto(f"{server}/#audit")
    page.get_by_label("Offline").check()
    page.evaluate(_DROP, list(b"Dear diary"))
    expect(page.locator(".error")).to_contain_text("cannot read frozen: it is in none of the formats")
    for label in ("Sources", "Advisories"):
        page.get_by_label(label, exact=True).fill(library.options[label.lower()])
    page.evaluate(_DROP, list(library.lock_file.read_text().encode("utf-16")))
    expect(page.locator(".package h2")).to_have_text(["lib 1.0"])
    expect(page.locator(".package")).to_contain_text("frozen:3")
    expect(page.locator(".package .badge.known").first).to_have_text("OSV-1")
    expect(page.locator(".row")).to_have_text(["sound 1.2up to date", "loose not pinned to one version"])
    page.locator(".package .commit", has_text="Keep a read").click()
    expect(page.locator(".diff")).to_contain_text("PermissionError")
    page.keyboard.press("n")
    page.get_by_role("link", name="Packages").click()
    page.reload()
    expect(page.locator(".package .badge.other")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_text("Export baseline").click()
    download.value.save_as(tmp_path / "baseline.csv")
    assert gitvec.read_baseline(tmp_path / "baseline.csv") == {library.known: "other"}


def test_a_commit_shows_the_releases_and_repositories_that_lack_it(page, server, audit, library):
    page.goto(f"{server}/#audit?scan={audit['id']}&package=1&commit={library.known}")
    page.get_by_text("Who lacks this fix?").click()
    for _ in range(2):
        releases = page.locator(".lacking section").first
        expect(releases.locator("li b")).to_have_text(["v1.0", "v1.1 to v1.2"])
        expect(releases.locator(".badge")).to_have_text(["lacks it", "has it"])
        expect(releases).to_contain_text("store.py:")
        expect(page.locator(".lacking section").last.locator("li")).to_contain_text(
            [f"lacks itsong {MARKUP}vendor/lib"]
        )
        page.reload()


def test_a_pasted_advisory_leads_to_its_commit(page, server, library):
    text = "A read can leave the root folder in store.py. Fixed in 1.1."
    page.goto(f"{server}/#find")
    page.get_by_label("Repository").fill(str(library.path))
    page.get_by_label("Advisory").fill(text)
    page.get_by_role("button", name="Find the fix").click()
    best = gitvec.find(library, text=text)[0]
    expect(page.locator(".heading")).to_contain_text(library.known[:12])
    expect(page.locator(".fit li")).to_have_text(list(best.reasons))
    expect(page.locator(".fit")).to_contain_text("Released in: v1.1")
    expect(page.locator(".diff")).to_contain_text("PermissionError")
