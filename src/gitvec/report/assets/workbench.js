// The served page: its three tabs, and its calls to the API.

async function api(path, method = "GET", body) {
  const request = { method, headers: { "Content-Type": "application/json" }, body: body && JSON.stringify(body) };
  const response = await fetch("api/" + path, request).catch(() => {
    throw new Error("The server does not answer. Is gitvec serve still running?");
  });
  const answer = await (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.text());
  if (response.ok) return answer;
  throw new Error(Array.isArray(answer.detail) ? answer.detail.map(problem => problem.msg).join("; ") : answer.detail ?? answer);
}

function workbenchPage({ indexed }) {
  const noIndex = () => notice("No index is open", "Build one, and start the server with it:", el("code", "gitvec index SOURCE... --index DIR"), el("code", "gitvec serve --index DIR"));
  let searching;
  const searcher = () => (searching ??= api("index").then(searchView));
  async function findSimilar(name) {
    location.hash = "repositories";
    (await searcher()).like(name);
  }
  const tabs = {
    commits: ["Commits", async () => scansView()],
    repositories: ["Repositories", async () => (indexed ? (await searcher()).node : noIndex())],
    map: ["Map", async () => (indexed ? atlasView(await api("map"), findSimilar) : noIndex())],
  };
  const links = Object.entries(tabs).map(([name, [label]]) => el("a", { href: "#" + name }, label));
  const [main, panes] = [frame(el("nav", links)), {}];

  function show() {
    const name = Object.hasOwn(tabs, location.hash.slice(1)) ? location.hash.slice(1) : "commits";
    links.forEach(link => link.setAttribute("aria-current", link.hash === "#" + name));
    if (!panes[name]) {
      const waiting = el("div.notice", el("progress"), name === "map" && el("p", "Clustering the index and laying it out. A large one takes a minute."));
      const pane = main.appendChild((panes[name] = el("div.grow", waiting)));
      tabs[name][1]().then(view => fill(pane, view), error => fill(pane, failure("This cannot be shown", error)));
    }
    for (const [other, pane] of Object.entries(panes)) pane.hidden = other !== name;
  }

  addEventListener("hashchange", show);
  show();
}
