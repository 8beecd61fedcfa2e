// The short labels of a commit.

import { el, meter } from "gitvec/base/dom.js";

const WEAKNESSES = {
  20: "input validation",
  22: "path traversal",
  74: "injection",
  77: "command injection",
  78: "command injection",
  79: "cross-site scripting",
  89: "SQL injection",
  94: "code injection",
  113: "response splitting",
  119: "memory bounds",
  125: "out-of-bounds read",
  190: "integer overflow",
  200: "information exposure",
  287: "authentication",
  295: "certificate validation",
  327: "weak cryptography",
  352: "request forgery",
  362: "race condition",
  400: "resource exhaustion",
  416: "use after free",
  444: "request smuggling",
  476: "null dereference",
  502: "unsafe deserialisation",
  601: "open redirect",
  611: "XML external entities",
  770: "unlimited allocation",
  787: "out-of-bounds write",
  862: "missing authorisation",
  863: "wrong authorisation",
  918: "server-side request forgery",
  1321: "prototype pollution",
  1333: "slow regular expression",
};

export const weaknessBadge = (id, title) =>
  id && el("span.badge.weakness", { title }, [id, WEAKNESSES[Number(id.slice(4))]].filter(Boolean).join(" "));

export function badges(row, book) {
  const [verdict, judged] = [book.of(row), row.judgement?.weakness];
  const unsaved = book.isUnsaved(row) && book.status().error;
  return [
    verdict && el(`span.badge.${verdict}`, verdict === "fix" ? "fix" : "not a fix"),
    unsaved && el("span.badge.unsaved", "not saved"),
    row.known.map(name => el("span.badge.known", name)),
    weaknessBadge(row.weakness, "The flaw that the code seems to fix"),
    judged !== row.weakness && weaknessBadge(judged, "The flaw that the judge names"),
    row.own_changes && el("span.badge", "the merge's own changes"),
    row.backport_of && el("span.badge", `same change as ${row.backport_of.slice(0, 8)}`),
  ];
}

/** The number by which the row is ranked. */
export function rankedBy(row) {
  const named = (value, name) => el(`div.score.${name}`, value.toFixed(2), el("div.aside", name));
  if (row.judgement) return named(row.judgement.probability, "judge");
  if (row.match) return named(row.match.probability, "match");
  if (row.skipped) return el("div.score.aside", "\u2013");
  return el("div.score", row.score.toFixed(2), meter(row.score, row.known.length ? "hot" : ""));
}
