// Compare two repositories, view by view. Its keys are "first", "second" and "weights".

import { api } from "gitvec/base/api.js";
import { chips, el, fill, labelled, load } from "gitvec/base/dom.js";
import { go, state, watch } from "gitvec/base/store.js";
import { containment, nameBox, origin, sliders, viewMeters, weights } from "gitvec/repos/views.js";

export function compareView(parent, { indexed }) {
  const placeholder = indexed ? "A name in the index, a path or a URL" : "A path or a URL";
  const [first, second] = ["first", "second"].map(key =>
    nameBox(parent, key, { placeholder, required: true }, indexed),
  );
  const [result, tuning] = [el("div.status"), el("div.tuning", sliders(parent))];

  function show(scope, again) {
    tuning.hidden = !(state.first && state.second);
    if (tuning.hidden) return fill(result);
    const request = { first: state.first, second: state.second, weights: weights(), again };
    const make = async () => comparison(await api(scope, "compare", request));
    load(scope, result, "Reading the two repositories", "They cannot be compared", make);
  }

  function submit(event) {
    event.preventDefault();
    go({ first: first.box.value.trim(), second: second.box.value.trim() });
  }

  watch(parent, ["first", "second"], pair => {
    let changes = 0;
    watch(pair, ["weights"], scope => show(scope, changes++ > 0));
  });
  return el(
    "div.scroll",
    el(
      "div.column",
      el("div.intro", el("h2", "How alike are two projects?"), el("p", "See what they share, view by view.")),
      el(
        "form.request",
        { onsubmit: submit },
        labelled("First", first.nodes, "half"),
        labelled("Second", second.nodes, "half"),
        el("div.whole", el("button.primary", "Compare")),
      ),
      result,
      tuning,
    ),
  );
}

function comparison(match) {
  const side = one =>
    el(
      "section.panel",
      el("div.name", el("h3", one.name), one.language && el("span.badge", one.language)),
      el("p", one.description),
      chips(one.terms),
      origin(one.origin),
    );
  return [
    el(
      "section.panel.comparison",
      el("div.overall", el("div.score", match.similarity.toFixed(2)), el("h2.aside", "similarity")),
      el(
        "div.about",
        viewMeters(match, true),
        el(
          "div.terms",
          el("span.aside", match.terms.length ? "Both have" : "No telling word in common"),
          chips(match.terms),
        ),
      ),
    ),
    containment(match, match.sides[1].name, match.sides[0].name),
    el("div.pair", match.sides.map(side)),
  ];
}
