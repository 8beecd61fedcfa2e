// Which releases and indexed repositories lack a commit's change. The key "lacking" names the commit that was asked about.

import { api } from "gitvec/base/api.js";
import { counted, dotted, el, fill, load } from "gitvec/base/dom.js";
import { go, state, watch } from "gitvec/base/store.js";
import { cancel, followed } from "gitvec/jobs/job.js";

const STATUSES = { missing: "lacks it", unclear: "unclear", applied: "has it", absent: "code not there" };

export function lackingView(parent, review, { commit }) {
  const node = el("div.lacking");
  const toggle = (text, lacking) => el("button", { onclick: () => go({ commit, lacking }, { replace: true }) }, text);

  async function answer(scope) {
    // The request is never abandoned, because only its answer names the job to cancel.
    const started = await api(null, `scans/${review}/commits/${commit}/missing`, {});
    const stop = () => cancel(started).catch(() => {});
    if (scope.aborted) return stop();
    scope.addEventListener("abort", stop);
    const job = await followed(scope, node, started);
    if (job.state === "cancelled") return go({ lacking: null }, { replace: true });
    if (job.error) throw new Error(job.error);
    const { releases, repositories } = await api(scope, `missing/${job.id}`);
    const noIndex = { targets: [], counts: {}, problem: "Start gitvec serve with --index to check a collection." };
    return [
      checked("Releases", releases, ["release"]),
      checked("Indexed repositories", repositories ?? noIndex, ["repository", "repositories"]),
      toggle("Hide", null),
    ];
  }

  watch(parent, ["lacking"], scope => {
    node.classList.toggle("asked", state.lacking === commit);
    if (state.lacking === commit) load(scope, node, "Looking", "That cannot be told", () => answer(scope));
    else fill(node, toggle("Who lacks this fix?", commit));
  });
  return node;
}

function checked(title, { targets, counts, problem }, unit) {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const summary = dotted(
    `${counts.missing ?? 0} of ${counted(total, ...unit)} found to lack it`,
    counts.unclear && `${counts.unclear} unclear`,
  );
  const target = ({ name, status, reason, places }) =>
    el(
      "li",
      el(`span.badge.${status}`, STATUSES[status]),
      el(
        "div",
        el("b", name),
        ["missing", "unclear"].includes(status) && el("div.aside", dotted(reason, ...places.slice(0, 3))),
      ),
    );
  return el("section", el("h3", title), el("p.aside", problem ?? summary), el("ul", targets.map(target)));
}
