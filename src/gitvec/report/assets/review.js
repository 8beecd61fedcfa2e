// The ranked list of commits, its filters, and the reviewer's verdicts.

import { diffView } from "gitvec/diff.js";
import { choice, counted, download, el, failure, fill, frame, meter, notice } from "gitvec/dom.js";
import { timeline } from "gitvec/timeline.js";

/** `store` has `verdict(row)`, and the promises `diff(row)`, `setVerdict(row, label)` and `exportLabels()`. */
export function reviewView(rankings, store) {
  const PAGE = 100;
  const every = rankings.flatMap(({ repo, rows }) =>
    rows.map(row => Object.assign(row, { repo, time: Date.parse(row.date) })),
  );
  const scored = every.filter(row => !row.skipped);
  const probability = row => row.judgement?.probability ?? -1;
  if (rankings.length > 1)
    scored.sort((one, other) => probability(other) - probability(one) || other.score - one.score);
  if (!scored.length) {
    const reasons = [...new Set(every.map(row => row.skipped))];
    return every.length
      ? notice("No commit could be scored", `All ${counted(every.length, "commit")} were skipped:`, ...reasons)
      : notice("No commit was selected", "Check the range and the date.");
  }
  let [shown, selected, listed] = [[], null, 0];
  const decisions = [];
  const sent = new Map(); // Each row's latest verdict, which the server may not have answered yet.
  const distinct = values =>
    [...new Set(values.filter(Boolean))].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const dated = label => el("input", { type: "date", "aria-label": label, title: label, onchange: refilter });
  const filters = {
    text: el("input.wide", {
      type: "search",
      placeholder: "Filter by subject or id",
      "aria-label": "Filter",
      oninput: refilter,
    }),
    language: choice("Language", [["", "All languages"], ...distinct(scored.flatMap(row => row.languages))], refilter),
    release: choice(
      "Release",
      [["", "All releases"], [" ", "Unreleased"], ...distinct(scored.map(row => row.tag)).reverse()],
      refilter,
    ),
    known: choice(
      "Known or silent",
      [
        ["", "Known and silent"],
        ["known", "Known"],
        ["silent", "Silent"],
      ],
      refilter,
    ),
    verdict: choice(
      "Verdict",
      [
        ["", "Any verdict"],
        ["none", "Not reviewed"],
        ["fix", "Fix"],
        ["other", "Not a fix"],
      ],
      refilter,
    ),
    from: dated("From"),
    until: dated("Until"),
  };
  const chart = timeline(scored, select);
  const list = el("div.list", { role: "listbox", "aria-label": "Commits" });
  const [detail, tally, problem] = [el("div.detail"), el("span.aside"), el("span.problem", { role: "alert" })];
  const [heading, body] = [el("div.heading"), el("div")];
  list.addEventListener(
    "scroll",
    () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && extend(listed + PAGE),
  );

  function refilter(event) {
    if (event?.target.matches("select")) event.target.blur(); // or the next key would choose another option
    const wanted = Object.fromEntries(Object.entries(filters).map(([name, field]) => [name, field.value]));
    const text = wanted.text.trim().toLowerCase();
    shown = scored.filter(
      row =>
        (!text || row.subject.toLowerCase().includes(text) || row.commit.startsWith(text)) &&
        (!wanted.language || row.languages.includes(wanted.language)) &&
        (!wanted.release || (row.tag ?? " ") === wanted.release) &&
        (!wanted.known || (row.known.length ? "known" : "silent") === wanted.known) &&
        (!wanted.verdict || (store.verdict(row) ?? "none") === wanted.verdict) &&
        (!wanted.from || row.date?.slice(0, 10) >= wanted.from) &&
        (!wanted.until || row.date?.slice(0, 10) <= wanted.until),
    );
    listed = 0;
    fill(list, !shown.length && notice("No commit matches", "Loosen the filters."));
    extend(PAGE);
    count();
    select(shown.includes(selected) ? selected : shown[0]);
  }

  function count() {
    const reviewed = scored.filter(store.verdict).length;
    const skipped = (every.length - scored.length).toLocaleString("en");
    fill(
      tally,
      `${shown.length.toLocaleString("en")} of ${counted(scored.length, "commit")} \u00b7 ${skipped} skipped \u00b7 ${reviewed} reviewed`,
    );
  }

  function extend(length) {
    for (; listed < Math.min(length, shown.length); listed++) {
      const row = shown[listed];
      row.node = el("div.commit", { role: "option", onclick: () => select(row) });
      list.append(paint(row));
    }
  }

  function badges(row) {
    const [verdict, judged] = [store.verdict(row), row.judgement?.weakness];
    return [
      verdict && el(`span.badge.${verdict}`, verdict === "fix" ? "fix" : "not a fix"),
      row.weakness && el("span.badge.weakness", { title: "The flaw that the code seems to fix" }, row.weakness),
      judged && judged !== row.weakness && el("span.badge", { title: "The flaw that the judge names" }, judged),
      row.known.map(name => el("span.badge.known", name)),
      row.own_changes && el("span.badge", "the merge's own changes"),
      row.backport_of && el("span.badge", `same change as ${row.backport_of.slice(0, 8)}`),
    ];
  }

  function paint(row) {
    const facts = [
      rankings.length > 1 && row.repo.split("/").pop(),
      row.commit.slice(0, 8),
      row.date?.slice(0, 10),
      row.tag,
    ];
    row.node.setAttribute("aria-selected", row === selected);
    return fill(
      row.node,
      row.judgement
        ? el("div.score.judged", row.judgement.probability.toFixed(2), el("div.aside", "judge"))
        : el("div.score", row.score.toFixed(2), meter(row.score, row.known.length ? "hot" : "")),
      el(
        "div.about",
        el("div.subject", row.subject || "(no subject)"),
        el("div.aside", facts.filter(Boolean).join(" \u00b7 "), badges(row)),
      ),
    );
  }

  function describe(row) {
    const button = (label, text, key) =>
      el(
        `button.${label}`,
        { onclick: () => decide(label), "aria-pressed": String(store.verdict(row) === label) },
        text,
        el("kbd", key),
      );
    const facts = [row.commit.slice(0, 12), row.date?.slice(0, 10), row.tag ? `first in ${row.tag}` : "unreleased"];
    const scores = `score ${row.score.toFixed(3)}, from the code alone ${row.code_score.toFixed(3)}`;
    const reason =
      row.judgement &&
      el("p.judgement", el("b", `Judge ${row.judgement.probability.toFixed(2)}: `), row.judgement.reason);
    const about = el(
      "div.about",
      el("h2", row.subject),
      el("div.aside", [...facts, scores].filter(Boolean).join(" \u00b7 "), badges(row)),
      reason,
    );
    fill(heading, about, button("fix", "Fix", "f"), button("other", "Not a fix", "n"));
  }

  async function select(row) {
    const before = selected;
    selected = row;
    chart.show(shown, row);
    if (before?.node) paint(before);
    if (!row) return fill(detail);
    extend(shown.indexOf(row) + 1);
    paint(row).scrollIntoView({ block: "nearest" });
    if (row === before) return;
    describe(row);
    fill(detail, heading, fill(body, el("p.aside", "Reading the diff\u2026"))).scrollTop = 0;
    const absent = notice(
      "This file does not hold the diff",
      "It has those of the highest scores. To see this one:",
      `gitvec explain REPO ${row.commit}`,
    );
    const content = await store.diff(row).then(
      diff => (diff ? diffView(diff) : absent),
      error => failure("No diff", error),
    );
    if (row === selected) fill(body, content).querySelector(".driving")?.scrollIntoView({ block: "center" });
  }

  const step = by => shown[shown.indexOf(selected) + by] && select(shown[shown.indexOf(selected) + by]);
  const report = action => error => fill(problem, `${action}: ${error.message}`);

  function decide(label) {
    if (!selected) return;
    decisions.push({ row: selected, before: sent.has(selected) ? sent.get(selected) : store.verdict(selected) });
    record(selected, label);
    step(1);
  }

  function undo() {
    const { row, before } = decisions.pop() ?? {};
    if (row) record(row, before ?? null);
    if (shown.includes(row)) select(row);
  }

  function record(row, label) {
    sent.set(row, label);
    store.setVerdict(row, label).then(
      () => {
        paint(row);
        count();
        if (row === selected) describe(row);
      },
      report(`The verdict on ${row.commit.slice(0, 8)} was not stored`),
    );
  }

  const keys = { j: () => step(1), k: () => step(-1), f: () => decide("fix"), n: () => decide("other"), u: undo };
  Object.assign(keys, {
    x: () => selected && record(selected, null),
    ArrowDown: keys.j,
    ArrowUp: keys.k,
    "/": () => filters.text.focus(),
  });
  document.onkeydown = event => {
    if (event.key === "Escape") event.target.blur();
    const typing = event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey;
    if (typing || !list.offsetParent || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  };

  const help = [
    ["j k", "move"],
    ["f", "fix"],
    ["n", "not a fix"],
    ["u", "undo"],
    ["x", "clear"],
    ["/", "filter"],
  ];
  const exporter = el(
    "button",
    { onclick: () => store.exportLabels().then(text => download("labels.csv", text), report("No export")) },
    "Export labels",
  );
  const labelled = ([name, field]) => (field.type === "date" ? el("label.aside", name, field) : field);
  const legend = el("span.aside", el("i.dot"), "silent", el("i.dot.hot"), "known");
  const footer = el(
    "div.bar.footer",
    tally,
    legend,
    problem,
    el("span.spacer"),
    help.map(([key, text]) => el("span.aside", el("kbd", key), text)),
  );
  refilter();
  return el(
    "div.review",
    chart.node,
    el("div.bar", Object.entries(filters).map(labelled), exporter),
    el("div.split", list, detail),
    footer,
  );
}

/** A file on its own keeps its verdicts in the browser. */
export function reviewPage({ title, rankings, diffs }) {
  const key = row => `gitvec ${row.repo} ${row.commit}`;
  let storage = {};
  try {
    storage = localStorage;
  } catch {} // Some browsers deny it to a file; the verdicts then last until it is closed.
  const cell = text => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const store = {
    verdict: row => storage[key(row)],
    diff: async row => diffs[row.commit],
    async setVerdict(row, label) {
      if (label) storage[key(row)] = label;
      else delete storage[key(row)];
    },
    async exportLabels() {
      const reviewed = rankings.flatMap(({ rows }) => rows).filter(store.verdict);
      return [
        "repo,commit,label",
        ...reviewed.map(row => [row.repo, row.commit, store.verdict(row)].map(cell).join(",")),
        "",
      ].join("\n");
    },
  };
  fill(frame(el("span.title", title)), reviewView(rankings, store));
}
