// The served page and its tabs. A tab is built anew at each visit, so it never shows old data or an old error.

import { api } from "gitvec/base/api.js";
import { el, fill, load, notice } from "gitvec/base/dom.js";
import { frame } from "gitvec/base/frame.js";
import { address, always, go, state, watch } from "gitvec/base/store.js";
import { auditView } from "gitvec/jobs/audit.js";
import { findView } from "gitvec/jobs/find.js";
import { scanView } from "gitvec/jobs/scan.js";
import { atlasView } from "gitvec/repos/atlas.js";
import { compareView } from "gitvec/repos/compare.js";
import { searchView } from "gitvec/repos/search.js";
import { unsavedBanner, verdictBook } from "gitvec/review/verdicts.js";

const SAVE_MS = 15_000;

export function workbenchPage({ indexed }) {
  const book = verdictBook(decisions =>
    api(AbortSignal.timeout(SAVE_MS), "verdicts", decisions.length ? decisions : null),
  );
  const server = { book, indexed };

  const fromIndex = (route, text, view) => scope => {
    const commands = ["gitvec index SOURCE... --index DIR", "gitvec serve --index DIR"].map(line => el("code", line));
    if (!indexed) return notice("No index is open", "Build one, and start the server with it:", ...commands);
    const node = el("div.grow");
    load(scope, node, text, "This cannot be shown", async () => view(scope, await api(scope, route)));
    return node;
  };
  const mapView = (scope, atlas) =>
    atlasView(scope, atlas, name => [
      el("a.button", { href: address({ view: "repositories", q: name }) }, "Find similar"),
      el("a.button", { href: address({ view: "compare", first: name }) }, "Compare"),
    ]);
  const tabs = new Map([
    ["commits", ["Commits", scanView]],
    ["audit", ["Audit", auditView]],
    ["find", ["Find", findView]],
    ["repositories", ["Repositories", fromIndex("index", "Opening the index", searchView)]],
    ["compare", ["Compare", compareView]],
    ["map", ["Map", fromIndex("map", "Clustering the index and laying it out. A large one takes a minute.", mapView)]],
  ]);
  const links = new Map([...tabs].map(([view, [label]]) => [view, el("a", { href: address({ view }) }, label)]));
  const main = frame(el("nav", [...links.values()]), unsavedBanner(book));

  watch(always, ["view"], () => tabs.has(state.view) || go({ view: "commits" }, { replace: true }));
  // A tab's link leads back to where that tab was left.
  watch(always, null, () => links.get(state.view).setAttribute("href", address({ ...state, theme: null })));
  watch(always, ["view"], scope => {
    const [label, view] = tabs.get(state.view);
    document.title = `${label} - gitvec`;
    for (const [name, link] of links) link.setAttribute("aria-current", name === state.view && "page");
    fill(main, view(scope, server));
  });
  book.sync();
}
