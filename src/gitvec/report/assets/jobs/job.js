// What the tabs for long work share: a form, the progress of its job, and the earlier jobs. The key "scan" names the job.

import { api, part } from "gitvec/base/api.js";
import { counted, el, failure, fill, labelled, load, notice, number } from "gitvec/base/dom.js";
import { address, state, watch } from "gitvec/base/store.js";

const POLL_MS = 150;
const WORDS = {
  scan: { doing: "Scanning", unit: ["commit"], before: "Fetching and listing the commits" },
  audit: { doing: "Auditing", unit: ["dependency", "dependencies"], before: "Finding the packages' repositories" },
  find: { doing: "Searching", unit: ["commit"], before: "Fetching and reading the history" },
  missing: { doing: "Looking for the fix of", unit: ["target"], before: "Reading the fix" },
};

export const shortName = repo => repo.split("/").slice(-2).join("/");

/** The range, or the start of the advisory. An OSV record goes by its id. */
export function gist({ revisions, request: { advisory } }) {
  return (
    advisory?.match(/^(?:\{[^{]*?"id"|id): *"?([\w:-]+)/m)?.[1] ??
    advisory?.replace(/\s+/g, " ").slice(0, 200) ??
    revisions
  );
}

export const cancel = job => api(null, `scans/${job.id}/cancel`, {});
export const isActive = job => ["waiting", "running"].includes(job.state);

export const input = (name, label, placeholder, more = {}, kind = "") =>
  labelled(label, el("input", { name, placeholder, autocapitalize: "off", spellcheck: "false", ...more }), kind);

/** Show the job's progress in `node`, and promise the job as it ends. */
export async function followed(scope, node, started) {
  let job = started;
  if (!isActive(job)) return job;
  const { doing, unit, before } = WORDS[job.kind];
  const [title, bar, count] = [el("h2"), el("progress", { "aria-label": "Progress" }), el("p")];
  // If this request fails, so does the next one below, which reports it.
  const stop = el("button", { onclick: () => cancel(job).catch(() => {}) }, "Cancel");
  fill(node, el("div.notice.running", title, bar, count, stop));
  while (isActive(job)) {
    fill(title, `${job.judging ? "Judging the top of" : doing} ${shortName(job.repo)}`);
    if (job.total) Object.assign(bar, { max: job.total, value: job.done });
    const preparing = job.state === "waiting" ? "Waiting for the job before it" : before;
    fill(
      count,
      job.total ? `${number(job.done)} of ${counted(job.total, ...(job.judging ? ["commit"] : unit))}` : preparing,
    );
    await new Promise(resume => setTimeout(resume, POLL_MS));
    job = await api(scope, `scans/${job.id}`);
  }
  return job;
}

/**
 * `tab` has the job's `kind`, its `route`, a `title`, an `intro` and the form's `fields`. Its `finished(scope, job)`
 * promises the view of a result, or null if the job's warning says why there is none.
 * Returns the `node`, and `start(more)`, which sends the form together with what `more` promises.
 */
export function jobView(parent, tab) {
  const [node, status, earlier] = [el("div.grow"), el("div.status"), el("section.earlier")];
  const form = el("form.request", tab.fields);
  const intro = el("div.intro", el("h2", tab.title), el("p", tab.intro));
  const column = el("div.column");
  const home = el("div.scroll", column);
  const fields = [...form.elements].filter(field => field.name);
  const valueIn = field => (field.type === "checkbox" ? field.checked : field.value.trim() || null);
  let [isStarting, startedHere] = [false, null];

  async function start(more) {
    if (isStarting) return; // The server, too, starts nothing that is already under way.
    isStarting = true;
    try {
      const request = Object.fromEntries(fields.map(field => [field.name, valueIn(field)]));
      startedHere = (await api(parent, tab.route, { ...request, ...(await more) })).id;
      location.hash = address({ view: state.view, scan: startedHere });
    } catch (error) {
      fill(status, failure("It did not start", error));
    }
    isStarting = false;
  }
  // A double click counts once, even if its first job has already failed.
  form.addEventListener("click", event => event.detail > 1 && event.target.matches("button") && event.preventDefault());
  form.addEventListener("submit", event => {
    event.preventDefault();
    start();
  });

  function showHome(scope) {
    if (!node.contains(home)) {
      fill(column, intro, form, status, earlier);
      fill(node, home);
    }
    api(scope, `scans?kind=${tab.kind}`).then(
      jobs => fill(earlier, jobs.length > 0 && [el("h2", "Earlier"), el("div.rows", jobs.map(jobLink))]),
      error => scope.aborted || fill(earlier, el("p.problem", error.message)),
    );
  }

  async function show(scope) {
    let job = await api(scope, `scans/${part(state.scan)}`);
    // A job's request is stored without credentials, so what was typed here is better.
    if (job.id !== startedHere)
      for (const field of fields)
        field[field.type === "checkbox" ? "checked" : "value"] = job.request[field.name] ?? "";
    if (isActive(job)) showHome(scope);
    job = await followed(scope, status, job);
    const view = job.state === "done" && (await tab.finished(scope, job));
    if (scope.aborted) return null;
    if (view) return void fill(node, view);
    showHome(scope);
    if (job.error) return failure("It failed", new Error(job.error));
    if (job.state === "done")
      return notice("No commit was selected", job.warning ?? "The repository or the range has no commits.");
    return notice("Cancelled", "What it had scored is cached, so another run goes on from there.");
  }

  watch(parent, ["scan"], scope => {
    fill(status);
    if (!state.scan) return showHome(scope);
    if (!node.contains(home)) fill(node, status);
    load(scope, status, "Opening", "This cannot be shown", () =>
      show(scope).catch(error => {
        if (!scope.aborted) showHome(scope);
        throw error;
      }),
    );
  });
  return { node, start };
}

function jobLink(job) {
  const when = new Date(job.started).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  return el(
    "a.row",
    { href: address({ view: state.view, scan: job.id }), title: job.repo },
    el("span.subject", el("b", shortName(job.repo)), " ", gist(job)),
    job.state !== "done" && el("span.badge", job.state),
    el("span.aside", when),
  );
}
