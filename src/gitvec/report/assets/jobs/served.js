// The review of commits that the server has ranked.

import { api } from "gitvec/base/api.js";
import { el } from "gitvec/base/dom.js";
import { address } from "gitvec/base/store.js";
import { lackingView } from "gitvec/jobs/missing.js";
import { reviewView } from "gitvec/review/review.js";

/** The way `back`, as a text and the state to go to, and what is being shown. */
export const crumbs = ([text, back], name, about) =>
  el("div.where", el("a", { href: address(back) }, `\u2190 ${text}`), el("h2", name), about && el("span.aside", about));

/** Promise the view of the review `id`, or null if it has no commits. `more` adds to the source of `reviewView`. */
export async function servedReview(scope, { book }, id, more) {
  const [ranking] = await Promise.all([api(scope, `scans/${id}/commits`), book.sync()]);
  if (!ranking.rows.length || scope.aborted) return null;
  const exports = {
    "Export labels": () => api(scope, `scans/${id}/labels.csv`),
    "Export all scans": () => api(scope, "labels.csv"),
  };
  const about = (choosing, row) => lackingView(choosing, id, row);
  return reviewView(scope, { rankings: [ranking], book, exports, diff: diffLoader(scope, id), about, ...more });
}

/** Only the diffs of the chosen commit and of the next one are ever being fetched, so that no request waits in line. */
function diffLoader(scope, id) {
  const KEPT = 30;
  const [arrived, asked] = [new Map(), new Map()];
  let wanted = [];

  function abandonOthers() {
    for (const [commit, { request }] of asked)
      if (!wanted.includes(commit) || scope.aborted) {
        request.abort();
        asked.delete(commit);
      }
  }

  function fetched(commit) {
    if (arrived.has(commit)) return Promise.resolve(arrived.get(commit));
    if (!asked.has(commit)) {
      const request = new AbortController();
      const answer = api(request.signal, `scans/${id}/commits/${commit}`)
        .then(diff => {
          if (arrived.set(commit, diff).size > KEPT) arrived.delete(arrived.keys().next().value);
          return diff;
        })
        .finally(() => request.signal.aborted || asked.delete(commit));
      asked.set(commit, { request, answer });
    }
    return asked.get(commit).answer;
  }

  scope.addEventListener("abort", abandonOthers);
  return async (row, next) => {
    wanted = [row.commit, next?.commit];
    abandonOthers();
    const diff = await fetched(row.commit);
    // Its error is shown if that commit is ever chosen.
    if (next && wanted[0] === row.commit) fetched(next.commit).catch(() => {});
    return diff;
  };
}
