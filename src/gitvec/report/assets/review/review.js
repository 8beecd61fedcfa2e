// The review of ranked commits: it joins the timeline, the filters, the list and the chosen commit.

import { counted, dotted, el, fill, notice, number } from "gitvec/base/dom.js";
import { go, state, watch } from "gitvec/base/store.js";
import { commitDetail } from "gitvec/review/detail.js";
import { exportButtons } from "gitvec/review/exports.js";
import { FILTERS, filterBar, filtered } from "gitvec/review/filters.js";
import { keyHelp, listenToKeys } from "gitvec/review/keys.js";
import { commitList } from "gitvec/review/list.js";
import { timeline } from "gitvec/review/timeline.js";

/** Give each row its `repo`, its `time`, and the `key` that names it in the address. */
function pooled(rankings) {
  const [rows, seen] = [[], new Set()];
  for (const [place, ranking] of rankings.entries())
    for (const row of ranking.rows) {
      const key = seen.has(row.commit) ? `${row.commit}-${place}` : row.commit; // Forks share commits.
      seen.add(row.commit);
      rows.push({ ...row, repo: ranking.repo, time: Date.parse(row.date), key });
    }
  const judged = row => row.judgement?.probability ?? -1;
  return rankings.length > 1 ? rows.sort((one, other) => judged(other) - judged(one) || other.score - one.score) : rows;
}

/**
 * `source` has the `rankings`, the verdict `book`, a `title`, the `exports` of `exportButtons` and maybe a `warning`.
 * `diff(row, next)` promises a diff, and `about(scope, row)`, if given, adds to it.
 */
export function reviewView(scope, source) {
  const { book, rankings } = source;
  const rows = pooled(rankings);
  const byKey = new Map(rows.map(row => [row.key, row]));
  const isRanked = row => !row.skipped || row.match;
  const groups = { ranked: rows.filter(isRanked), skipped: rows.filter(row => !isRanked(row)) };
  const group = () => (state.skipped || !groups.ranked.length ? "skipped" : "ranked");
  let [shown, selected] = [null, null];

  const open = row => go({ commit: row.key });
  const move = row => row && go({ commit: row.key }, { replace: true });
  const actions = {
    step: by => move(shown[shown.indexOf(selected) + by]),
    close: () => go({ commit: null }),
    decide(label) {
      if (!selected || !(label || book.of(selected))) return;
      book.decide(selected, label);
      if (label) actions.step(1);
    },
    undo: () => move(byKey.get(book.undo(commit => byKey.has(commit)))),
  };
  const [chart, list] = [timeline(open), commitList(book, open, rankings.length > 1)];
  const detail = commitDetail(source, actions);
  const filters = filterBar(scope, rows, () => list.node.focus());
  const [tally, saving] = [el("span.aside"), el("span.aside.saving")];
  const clear = () => go(Object.fromEntries(FILTERS.map(key => [key, null])));
  const nothing = notice("No commit matches", el("button", { onclick: clear }, "Clear the filters"));
  const tabs = Object.entries({ ranked: "Ranked", skipped: "Skipped" }).map(([name, text]) => {
    const onclick = () => go({ skipped: name === "skipped" && 1, commit: null });
    return el(
      "button",
      { onclick, name, disabled: !groups[name].length },
      `${text} `,
      el("b", number(groups[name].length)),
    );
  });

  const legend = el("span.aside.legend", el("i.dot"), "silent", el("i.dot.hot"), "known");
  const node = el(
    "div.review",
    el("div.bar.crumbs", source.title, exportButtons(scope, book, source.exports)),
    source.warning && el("p.bar.problem", { role: "alert" }, source.warning),
    chart.node,
    filters.node,
    el("div.split", el("div.side", el("div.tabs", tabs), list.node, nothing), detail.node),
    el("div.bar.footer", tally, saving, legend, el("span.spacer"), keyHelp()),
  );

  function count() {
    const reviewed = `${number(rows.filter(book.of).length)} reviewed`;
    fill(tally, dotted(`${number(shown.length)} of ${counted(groups[group()].length, "commit")}`, reviewed));
    const { unsaved, error } = book.status();
    fill(saving, unsaved.length ? `${number(unsaved.length)} to save` : !error && "all saved");
  }

  // A verdict does not filter the list again, or the commit would vanish before its undo.
  watch(scope, [...FILTERS, "skipped"], filtering => {
    const isFirst = !shown;
    shown = filtered(groups[group()], book);
    list.show(shown);
    chart.show(shown);
    nothing.hidden = shown.length > 0;
    for (const tab of tabs) tab.setAttribute("aria-pressed", tab.name === group());
    count();
    // An address that was sent keeps its commit, even where the filters would now hide it.
    if (!isFirst && !shown.includes(byKey.get(state.commit))) go({ commit: null }, { replace: true });
    watch(filtering, ["commit"], choosing => {
      selected = byKey.get(state.commit) ?? shown[0];
      node.classList.toggle("opened", byKey.has(state.commit));
      list.mark(selected);
      chart.mark(selected);
      detail.show(choosing, selected, shown[shown.indexOf(selected) + 1]);
    });
  });
  for (const repaint of [list.repaint, detail.repaint, count])
    book.addEventListener("change", repaint, { signal: scope });
  listenToKeys(scope, { ...actions, detail, list: list.node, filter: filters.text });
  return node;
}
