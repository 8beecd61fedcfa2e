// Search the index. One box takes a name, a path or URL, or a few words; the server tells which it is.

import { api } from "gitvec/base/api.js";
import { chips, choice, counted, el, failure, fill, notice, number, waiting } from "gitvec/base/dom.js";
import { address, bound, go, state, watch } from "gitvec/base/store.js";
import { containment, nameBox, origin, sliders, viewMeters, weights } from "gitvec/repos/views.js";

const [PAGE, MOST_MATCHES] = [30, 1000];

const like = name => el("a", { href: address({ view: "repositories", q: name, weights: state.weights }) }, name);

export function searchView(scope, overview) {
  const placeholder = "A name, a path or URL, or what you need, such as: parse JSON";
  const { box, nodes } = nameBox(scope, "q", { "aria-label": "Search", placeholder }, true);
  const language = bound(scope, "language", choice("Language", [["", "All languages"], ...overview.languages]), {
    top: null,
  });
  const [tuning, results] = [el("div.tuning", sliders(scope)), el("div.results")];
  const scroller = el("div.scroll", el("div.column.broad", tuning, results));
  let [searching, answered] = [null, null];

  async function search(isSubmitted) {
    searching?.abort();
    searching = new AbortController();
    const { signal } = searching;
    // While only the tuning changes, a path is not read again, and the old results stay in sight.
    const again = !isSubmitted && answered === `${state.by} ${state.q}`;
    tuning.hidden = language.hidden = !state.q;
    if (again) results.setAttribute("aria-busy", true);
    else fill(results, waiting(/^[/~.]|:\/\/|@/.test(state.q ?? "") ? "Reading that repository" : "Searching"));
    const top = Math.max(Number.parseInt(state.top, 10) || 0, PAGE);
    try {
      const content = await (state.q ? matches(signal, top, again) : everything(signal, top, overview));
      if (signal.aborted) return;
      answered = `${state.by} ${state.q}`;
      fill(results, content);
    } catch (error) {
      if (signal.aborted) return;
      fill(results, failure("The search failed", error));
    }
    results.removeAttribute("aria-busy");
  }

  function submit(event) {
    event.preventDefault();
    const q = box.value.trim();
    if (q === (state.q ?? "")) search(true);
    else go({ q, by: null, top: null });
  }

  scope.addEventListener("abort", () => searching?.abort());
  watch(scope, ["q", "by", "weights", "language", "top"], () => search(false));
  watch(scope, ["q", "by", "language"], () => scroller.scrollTo(0, 0));
  const form = el(
    "form.bar.query",
    { onsubmit: submit, role: "search" },
    nodes,
    el("button.primary", "Search"),
    language,
  );
  return el("div.grow", form, scroller);
}

const more = top => el("button.more", { onclick: () => go({ top: top + 3 * PAGE }, { replace: true }) }, "Show more");

async function everything(scope, top, { repositories }) {
  const found = await api(scope, `repositories?top=${top}`);
  const count = `${number(found.length)} of ${counted(repositories, "repository", "repositories")}, by name`;
  return [el("p.aside.summary", count), found.map(one => card(one)), found.length < repositories && more(top)];
}

async function matches(scope, top, again) {
  const { q, by, language } = state;
  const request = {
    q,
    as_words: by === "words",
    top: Math.min(top, MOST_MATCHES),
    weights: weights(),
    language,
    again,
  };
  const found = await api(scope, "search", request);
  const switchTo = (next, text) => el("button.link", { onclick: () => go({ by: next }) }, text);
  const summary = found.example
    ? ["Like ", el("b", found.example), ". ", !/[/:]/.test(q) && switchTo("words", "Search for these words instead")]
    : ["For the words ", el("b", q), ". ", by && switchTo(null, "Search by example instead")];
  const others = found.names.filter(name => name !== found.example);
  const isPoor = found.matches.length > 0 && !found.matches.some(match => match.fits);
  return [
    el("p.summary", summary),
    others.length > 0 && el("p.named", el("span.aside", "Names that contain it:"), others.map(like)),
    isPoor && el("p.callout.warning", "Nothing fits. These are only the nearest."),
    found.matches.map((match, place) => card(match, place + 1, found.example && q, found.example)),
    !found.matches.length && notice("Nothing found", found.problem ?? "The index has nothing to compare it with."),
    found.matches.length >= top && top < MOST_MATCHES && more(top),
  ];
}

function card(found, rank, query, example) {
  const pair = { view: "compare", first: query || found.name, second: query && found.name, weights: state.weights };
  return el(
    "article.match",
    rank && el("div.rank", el("span.aside", `#${rank}`), el("div.score", found.similarity.toFixed(2))),
    el(
      "div.about",
      el("div.name", el("h2", like(found.name)), found.language && el("span.badge", found.language)),
      el("p", found.description),
      containment(found, found.name, example),
      found.terms.length > 0 && el("div.terms", rank && el("span.aside", "Both have"), chips(found.terms)),
      el("div.links", el("a.aside", { href: address(pair) }, "Compare"), origin(found.origin)),
    ),
    rank && viewMeters(found),
  );
}
