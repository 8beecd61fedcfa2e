// The served page and its three tabs.

import { api } from "gitvec/api.js";
import { atlasView } from "gitvec/atlas.js";
import { el, failure, fill, frame, notice } from "gitvec/dom.js";
import { scansView } from "gitvec/scans.js";
import { searchView } from "gitvec/search.js";

export function workbenchPage({ indexed }) {
  const noIndex = () =>
    notice(
      "No index is open",
      "Build one, and start the server with it:",
      el("code", "gitvec index SOURCE... --index DIR"),
      el("code", "gitvec serve --index DIR"),
    );
  let searching;
  function searcher() {
    searching ??= api("index").then(searchView);
    return searching;
  }
  async function findSimilar(name) {
    location.hash = "repositories";
    (await searcher()).like(name);
  }
  const tabs = {
    commits: ["Commits", async () => scansView()],
    repositories: ["Repositories", async () => (indexed ? (await searcher()).node : noIndex())],
    map: ["Map", async () => (indexed ? atlasView(await api("map"), findSimilar) : noIndex())],
  };
  const links = Object.entries(tabs).map(([name, [label]]) => el("a", { href: `#${name}` }, label));
  const [main, panes] = [frame(el("nav", links)), {}];

  function show() {
    const name = Object.hasOwn(tabs, location.hash.slice(1)) ? location.hash.slice(1) : "commits";
    for (const link of links) link.setAttribute("aria-current", link.hash === `#${name}`);
    if (!panes[name]) {
      const waiting = el(
        "div.notice",
        el("progress"),
        name === "map" && el("p", "Clustering the index and laying it out. A large one takes a minute."),
      );
      const pane = main.appendChild(el("div.grow", waiting));
      panes[name] = pane;
      tabs[name][1]().then(
        view => fill(pane, view),
        error => fill(pane, failure("This cannot be shown", error)),
      );
    }
    for (const [other, pane] of Object.entries(panes)) pane.hidden = other !== name;
  }

  addEventListener("hashchange", show);
  show();
}
