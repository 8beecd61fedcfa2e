// A review as a file on its own. It keeps its decisions in the browser.

import { el, fill, notice } from "gitvec/base/dom.js";
import { frame } from "gitvec/base/frame.js";
import { storage, storedItems } from "gitvec/base/storage.js";
import { always } from "gitvec/base/store.js";
import { reviewView } from "gitvec/review/review.js";
import { unsavedBanner, verdictBook } from "gitvec/review/verdicts.js";

const DECISION = "gitvec decision ";

export async function reviewPage({ title, rankings, diffs }) {
  const rows = rankings.flatMap(({ repo, rows }) => rows.map(({ commit }) => ({ repo, commit })));
  const repos = new Set(rankings.map(ranking => ranking.repo));
  // The files of release 0.1.0 stored one label for each repository and commit.
  const earlier = rows
    .map(({ repo, commit }) => [commit, storage[`gitvec ${repo} ${commit}`]])
    .filter(([, label]) => label);
  // A patch without a commit's id has only a name, which means nothing in another repository.
  const counts = ({ repo, commit, undone }) => !undone && (repos.has(repo) || /^[0-9a-f]{40,64}$/.test(commit));
  const book = verdictBook(async decisions => {
    for (const decision of decisions)
      if (decision.undone || !storage[DECISION + decision.id])
        storage[DECISION + decision.id] = JSON.stringify(decision);
    const standing = storedItems(DECISION).filter(([, decision]) => counts(decision));
    return Object.fromEntries([...earlier, ...standing.map(([, { commit, label }]) => [commit, label])]);
  });

  function labels() {
    const cell = text => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
    const reviewed = new Map(rows.filter(book.of).map(row => [row.commit, [row.repo, row.commit, book.of(row)]]));
    return ["repo,commit,label", ...[...reviewed.values()].map(cells => cells.map(cell).join(",")), ""].join("\n");
  }

  const main = frame(null, unsavedBanner(book));
  await book.sync();
  const source = { rankings, book, title: el("h2", title), exports: { "Export labels": labels } };
  fill(
    main,
    rows.length
      ? reviewView(always, { ...source, diff: async row => diffs[row.commit] })
      : notice("No commit was selected", "The range is empty, or the date or paths leave nothing of it."),
  );
}
