// The filters of the ranked list. Each is a key of the store.

import { choice, el } from "gitvec/base/dom.js";
import { bound, state, watch } from "gitvec/base/store.js";

const UNRELEASED = "~"; // No tag can have this name.
const TESTS = {
  text: (row, text) => {
    const words = text.toLowerCase().split(/\s+/);
    const about = `${row.subject} ${row.known.join(" ")} ${row.weakness ?? ""} ${row.skipped ?? ""}`.toLowerCase();
    return words.every(word => about.includes(word) || row.commit.startsWith(word));
  },
  repo: (row, repo) => row.repo === repo,
  language: (row, language) => row.languages.includes(language),
  release: (row, release) => (row.tag ?? UNRELEASED) === release,
  known: (row, known) => (row.known.length ? "known" : "silent") === known,
  verdict: (row, verdict, book) => (book.of(row) ?? "none") === verdict,
  from: (row, day) => row.date?.slice(0, 10) >= day,
  until: (row, day) => row.date?.slice(0, 10) <= day,
};

export const FILTERS = Object.keys(TESTS);

export function filtered(rows, book) {
  const active = FILTERS.filter(key => state[key]);
  return rows.filter(row => active.every(key => TESTS[key](row, state[key], book)));
}

/** `leave()` moves the focus on, once a menu's option has been picked with the pointer. */
export function filterBar(scope, rows, leave) {
  const distinct = values =>
    [...new Set(values.filter(Boolean))].sort((one, other) => one.localeCompare(other, "en", { numeric: true }));
  const dated = (key, label) => el("label.aside", label, bound(scope, key, el("input", { type: "date" })));
  function menu(key, label, any, ...choices) {
    const select = bound(scope, key, choice(label, [["", any], ...choices]));
    // Typing changes a closed menu at each letter. It must keep the focus then, or the rest would act as review keys.
    let byPointer = false;
    for (const type of ["pointerdown", "keydown"])
      select.addEventListener(type, () => {
        byPointer = type === "pointerdown";
      });
    select.addEventListener("change", () => byPointer && leave());
    return select;
  }

  const repos = distinct(rows.map(row => row.repo));
  const releases = distinct(rows.map(row => row.tag)).reverse();
  const text = el("input.wide", { type: "search", placeholder: "Filter by subject or id", "aria-label": "Filter" });
  const menus = el(
    "div.menus",
    repos.length > 1 && menu("repo", "Repository", "All repositories", ...repos),
    menu("language", "Language", "All languages", ...distinct(rows.flatMap(row => row.languages))),
    menu("release", "Release", "All releases", [UNRELEASED, "Unreleased"], ...releases),
    menu("known", "Known or silent", "Known and silent", ["known", "Known"], ["silent", "Silent"]),
    menu("verdict", "Verdict", "Any verdict", ["none", "Not reviewed"], ["fix", "Fix"], ["other", "Not a fix"]),
    dated("from", "From"),
    dated("until", "Until"),
  );
  const unfold = () => more.setAttribute("aria-expanded", menus.classList.toggle("unfolded"));
  const more = el("button.narrow", { onclick: unfold, "aria-expanded": "false" });
  watch(scope, FILTERS, () => {
    const count = FILTERS.filter(key => key !== "text" && state[key]).length;
    more.textContent = count ? `More (${count})` : "More";
  });
  return { node: el("div.bar.filters", bound(scope, "text", text), more, menus), text };
}
