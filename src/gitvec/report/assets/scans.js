// Start a scan on the server, watch it, and review its result.

import { api } from "gitvec/api.js";
import { choice, counted, el, failure, fill, notice } from "gitvec/dom.js";
import { reviewView } from "gitvec/review.js";

export function scansView() {
  const field = (name, label, placeholder, more = {}) =>
    el("input", { name, "aria-label": label, title: label, placeholder, ...more });
  const repo = field("repo", "Repository", "Path or URL of a git repository", { required: true, class: "wide" });
  const fields = [
    repo,
    field("revisions", "Range", "Range: v1.0..v1.1"),
    field("max_count", "Newest commits", "Newest N", { type: "number", min: 1 }),
    field("advisories", "Advisories", "Path of OSV records"),
  ];
  const [content, earlier] = [el("div.grow"), el("span")];
  let current = null;

  async function start(event) {
    event.preventDefault();
    const request = Object.fromEntries(fields.map(input => [input.name, input.value.trim() || null]));
    document.activeElement.blur(); // The keys are now for the review.
    await api("scans", "POST", request).then(
      scan => open(scan.id),
      error => fill(content, failure("The scan did not start", error)),
    );
  }

  async function listEarlier() {
    const scans = (await api("scans")).filter(scan => scan.state !== "failed" && scan.state !== "cancelled");
    const label = scan =>
      `${scan.repo.split("/").slice(-2).join("/")} ${scan.revisions ?? ""} \u00b7 ${new Date(scan.started).toLocaleString()}`;
    const menu = choice(
      "Earlier scans",
      scans.map(scan => [scan.id, label(scan)]),
      event => {
        event.target.blur();
        open(event.target.value);
      },
    );
    menu.value = current;
    fill(earlier, scans.length > 0 && menu);
    return scans;
  }

  async function open(id) {
    current = id;
    const [title, bar, state] = [el("h2"), el("progress"), el("p")];
    fill(
      content,
      el("div.notice", title, bar, state, el("button", { onclick: () => api(`scans/${id}/cancel`, "POST") }, "Cancel")),
    );
    try {
      let scan = await api(`scans/${id}`);
      while (["waiting", "running"].includes(scan.state) && current === id) {
        fill(title, `${scan.judging ? "Judging the top of" : "Scanning"} ${scan.repo}`);
        if (scan.total) Object.assign(bar, { max: scan.total, value: scan.done });
        const preparing =
          scan.state === "waiting" ? "Waiting for the scan before it" : "Fetching and listing the commits";
        fill(state, scan.total ? `${scan.done.toLocaleString("en")} of ${counted(scan.total, "commit")}` : preparing);
        await new Promise(resume => setTimeout(resume, 200));
        scan = await api(`scans/${id}`);
      }
      if (current !== id) return;
      listEarlier();
      if (scan.state === "cancelled")
        return fill(
          content,
          notice("The scan was cancelled", "What it had scored is cached, so another will go on from there."),
        );
      if (scan.error) throw new Error(scan.error);
      const [ranking, verdicts] = await Promise.all([api(`scans/${id}/commits`), api(`scans/${id}/verdicts`)]);
      const warning = scan.warning && el("p.bar.problem", { role: "alert" }, scan.warning);
      if (current === id) fill(content, warning, reviewView([ranking], serverStore(id, verdicts)));
    } catch (error) {
      if (current === id) fill(content, failure("The scan failed", error));
    }
  }

  fill(
    content,
    notice(
      "Find the fixes that nobody announced",
      "Give the path or URL of a repository, and a range such as the releases between your version and the latest.",
      "Each commit gets a score. Review the top of the list with the keyboard, and export your verdicts to train a model of your own.",
    ),
  );
  listEarlier().then(
    scans => scans.length && !current && open(scans[0].id),
    error => fill(content, failure("No answer", error)),
  );
  return el("div.grow", el("form.bar", { onsubmit: start }, fields, el("button.primary", "Scan"), earlier), content);
}

function serverStore(scan, verdicts) {
  let writing = Promise.resolve();
  // One after the other, so that an undo or an export cannot overtake a verdict.
  function inTurn(action) {
    const warn = event => event.preventDefault(); // Leaving the page would lose what is still waiting.
    addEventListener("beforeunload", warn);
    writing = writing.then(action, action).finally(() => removeEventListener("beforeunload", warn));
    return writing;
  }
  return {
    verdict: row => verdicts[row.commit],
    diff: row => api(`scans/${scan}/commits/${row.commit}`),
    setVerdict: (row, label) =>
      inTurn(async () => {
        await api(`scans/${scan}/verdicts/${row.commit}`, "PUT", { label });
        verdicts[row.commit] = label;
      }),
    exportLabels: () => inTurn(() => api("labels.csv")),
  };
}
