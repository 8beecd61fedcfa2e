// What searching and comparing share: the three views, their weights, and a box that suggests names.

import { api } from "gitvec/base/api.js";
import { el, fill, meter } from "gitvec/base/dom.js";
import { go, state, watch } from "gitvec/base/store.js";

export const VIEWS = {
  metadata: ["Metadata", "What it says of itself: name, description and README"],
  structure: ["Structure", "How its folders and files are laid out"],
  source: ["Source", "The names and imports in its code"],
};

/** The key "weights" holds them as `--weights` does. */
export function weights() {
  const given = (state.weights ?? "").split(",");
  return given.length === 3 && given.every(text => text >= 0 && text <= 1) ? given.map(Number) : [1, 1, 1];
}

export function sliders(scope) {
  const parts = Object.values(VIEWS).map(([label, about]) => {
    const [range, value] = [
      el("input", { type: "range", min: 0, max: 1, step: 0.05, "aria-label": label }),
      el("output"),
    ];
    const show = () => fill(value, Number(range.value).toFixed(2));
    range.addEventListener("input", show);
    range.addEventListener("change", () =>
      go({ weights: parts.map(one => one.range.value).join() }, { replace: true }),
    );
    return { range, show, node: el("div.weight", el("b", label), range, value, el("span.aside", about)) };
  });
  watch(scope, ["weights"], () => {
    for (const [view, weight] of weights().entries()) {
      parts[view].range.value = weight;
      parts[view].show();
    }
  });
  const nodes = parts.map(one => one.node);
  return el("div.weights", { role: "group", "aria-label": "How much each view counts" }, nodes);
}

/** `views` are cosines, and null where one of the two lacks the view. */
export const viewMeters = (match, explained) =>
  el(
    "div.views",
    Object.entries(VIEWS).map(([name, [label, about]]) =>
      el(
        "div.view",
        label,
        match[name] === null
          ? el("span.aside", { title: "One of the two lacks this view" }, "not compared")
          : [meter(match[name]), el("span", match[name].toFixed(2))],
        explained && el("span.aside.explained", about),
      ),
    ),
  );

/** Say how much of each one's code the other has, where that is known. */
export function containment({ holds, held }, match, query) {
  const told = (found, holder, owner) =>
    found &&
    el(
      "p.callout",
      `${holder} holds ${Math.round(100 * found.share)}% of ${owner}`,
      found.folder !== "." && ` under ${found.folder}`,
    );
  return [told(holds, match, query), told(held, query, match)];
}

export const origin = source =>
  /^https:\/\//.test(source)
    ? el("a.aside.origin", { href: source, target: "_blank", rel: "noreferrer" }, source)
    : el("span.aside.origin", source);

/** A box that shows `key`. With `suggests`, it offers the index's names as one types. */
export function nameBox(scope, key, attributes, suggests) {
  const names = el("datalist", { id: `names-${key}` });
  const box = el("input.wide", { type: "search", list: names.id, autocomplete: "off", ...attributes });
  let asking = null;
  box.addEventListener("input", async () => {
    asking?.abort();
    asking = new AbortController();
    // Whatever goes wrong here, the search itself reports it. A URL is not sent, since it may hold a password.
    const isName = suggests && /^[^:]+$/.test(box.value);
    const route = `repositories?top=8&name=${encodeURIComponent(box.value)}`;
    const found = isName ? await api(asking.signal, route).catch(() => []) : [];
    fill(
      names,
      found.map(({ name }) => el("option", { value: name })),
    );
  });
  watch(scope, [key], () => {
    box.value = state[key] ?? "";
  });
  return { box, nodes: [box, names] };
}
