// Search the index by name, by example or by a few words.

import { api } from "gitvec/api.js";
import { chips, choice, counted, el, failure, fill, meter, notice } from "gitvec/dom.js";

export function searchView(overview) {
  const VIEWS = { metadata: "Metadata", structure: "Structure", source: "Source" };
  const MODES = {
    name: ["By name", "Part of a name"],
    query: ["By example", "A name in the index, a path or a URL"],
    text: ["By words", "What it does, such as: parse JSON"],
  };
  const input = el("input.wide", {
    type: "search",
    "aria-label": "Search",
    oninput: () => mode.value === "name" && search(),
  });
  const mode = choice(
    "Search by",
    Object.entries(MODES).map(([value, [label]]) => [value, label]),
    search,
  );
  const language = choice("Language", [["", "All languages"], ...overview.languages], search);
  const sliders = Object.values(VIEWS).map(label =>
    el("input", { type: "range", min: 0, max: 1, step: 0.05, value: 1, "aria-label": label, onchange: search }),
  );
  const tuning = el(
    "div.bar",
    el("span.aside", "How much each view counts"),
    Object.values(VIEWS).map((label, view) => el("label", label, sliders[view])),
    language,
  );
  const results = el("div.results");
  let latest = 0;

  function card(found) {
    const view = ([name, label]) =>
      found[name] === null
        ? el("div.view.aside", label, el("span", { title: "One of the two lacks this view" }, "not compared"))
        : el("div.view", label, meter(found[name]), el("span", found[name].toFixed(2)));
    const matched = "similarity" in found;
    return el(
      "article.match",
      matched && el("div.score", found.similarity.toFixed(2)),
      el(
        "div.about",
        el(
          "h3",
          el("button.link", { onclick: () => like(found.name), title: "Find similar" }, found.name),
          found.language && el("span.badge", found.language),
        ),
        el("p", found.description),
        found.terms.length > 0 && el("div.terms", matched && el("span.aside", "Both have"), chips(found.terms)),
      ),
      matched && el("div.views", Object.entries(VIEWS).map(view)),
    );
  }

  async function search(event) {
    event?.preventDefault();
    const [turn, text] = [++latest, input.value.trim()];
    input.placeholder = MODES[mode.value][1];
    tuning.hidden = mode.value === "name";
    if (!text && mode.value !== "name")
      return fill(results, notice(MODES[mode.value][1], "Type it above and press Enter."));
    results.setAttribute("aria-busy", true);
    const request = {
      [mode.value]: text,
      top: 30,
      weights: sliders.map(slider => Number(slider.value)),
      language: language.value || null,
    };
    const asked =
      mode.value === "name" ? api(`repositories?name=${encodeURIComponent(text)}`) : api("similar", "POST", request);
    const none = notice(
      "Nothing found",
      mode.value === "name"
        ? "No name holds that. Try searching by words."
        : "The index has nothing to compare it with.",
    );
    const content = await asked.then(
      found => (found.length ? found.map(card) : none),
      error => failure("The search failed", error),
    );
    if (turn === latest) fill(results, content).setAttribute("aria-busy", false);
  }

  function like(name) {
    [mode.value, input.value] = ["query", name];
    search();
  }

  search();
  const size = el("span.aside", counted(overview.repositories, "repository", "repositories"));
  return {
    like,
    node: el(
      "div.grow",
      el("form.bar", { onsubmit: search }, mode, input, el("button.primary", "Search"), size),
      tuning,
      el("div.scroll", results),
    ),
  };
}
