// The chosen commit: what is known about it, the buttons for its verdict, and its diff.

import { dotted, el, fill, load, notice } from "gitvec/base/dom.js";
import { badges } from "gitvec/review/badges.js";
import { diffView } from "gitvec/review/diff.js";

function matchView({ probability, reasons, releases, backports }) {
  const copies = backports.map(copy => `${copy.commit.slice(0, 8)} (${copy.first_tag ?? "unreleased"})`);
  const listed = (title, items) => items.length > 0 && el("p", el("b", `${title}: `), items.join(", "));
  return el(
    "div.callout.fit",
    el("b", `Match ${probability.toFixed(2)}`),
    el(
      "ul",
      reasons.map(reason => el("li", reason)),
    ),
    listed("Released in", releases),
    listed("Backports", copies),
  );
}

/** `source` is as for `reviewView`. `actions` has `decide(label)`, `undo()`, `step(by)` and `close()`. */
export function commitDetail(source, actions) {
  const button = (selector, onclick, text, more = {}) => el(`button.${selector}`, { onclick, ...more }, text);
  const verdicts = {
    fix: button("fix", () => actions.decide("fix"), ["Fix", el("kbd", "f")]),
    other: button("other", () => actions.decide("other"), ["Not a fix", el("kbd", "n")]),
  };
  const [title, facts] = [el("h2"), el("div.facts")];
  const reading = el("div.reading", { tabindex: 0, role: "region", "aria-label": "Message and diff" });
  const buttons = el(
    "div.verdicts",
    button("narrow", actions.close, "\u2190 List"),
    button("narrow", () => actions.step(-1), "\u2191", { "aria-label": "Previous commit" }),
    button("narrow", () => actions.step(1), "\u2193", { "aria-label": "Next commit" }),
    button("undo", actions.undo, "Undo"),
    Object.values(verdicts),
  );
  const node = el("div.detail", el("div.heading", el("div.about", title, facts), buttons), reading);
  let [row, diff] = [null, null];

  function repaint() {
    if (!row) return;
    const scores = !row.skipped && `score ${row.score.toFixed(3)}, from the code alone ${row.code_score.toFixed(3)}`;
    const release = row.tag ? `first in ${row.tag}` : "unreleased";
    fill(
      facts,
      el("span", dotted(row.commit.slice(0, 12), row.date?.slice(0, 10), release, scores)),
      badges(row, source.book),
    );
    for (const [label, one] of Object.entries(verdicts))
      one.setAttribute("aria-pressed", source.book.of(row) === label);
  }

  function show(scope, chosen, next) {
    [row, diff, node.hidden] = [chosen, null, !chosen];
    if (!row) return;
    const [body, { judgement, skipped }] = [el("div"), row];
    fill(title, row.subject || "(no subject)");
    repaint();
    fill(
      reading,
      skipped && el("p.callout", el("b", "Skipped: "), skipped),
      judgement && el("p.callout.judgement", el("b", `Judge ${judgement.probability.toFixed(2)}: `), judgement.reason),
      row.match && matchView(row.match),
      source.about?.(scope, row),
      body,
    ).scrollTop = 0;
    load(scope, body, "Reading the diff", "No diff", async () => {
      const found = await source.diff(chosen, next);
      if (scope.aborted) return null;
      // The score of an advisory's match is made without the history, so the factors would explain another number.
      diff = found && diffView(chosen.match ? { ...found, factors: [] } : found);
      const command = el("code", `gitvec explain REPO ${chosen.commit}`);
      return diff?.nodes ?? notice("This file does not hold the diff", "It has those of the highest scores.", command);
    });
  }

  return { node, reading, show, repaint, nextEvidence: () => diff?.nextEvidence() };
}
