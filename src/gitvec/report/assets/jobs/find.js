// Paste an advisory, and review the commits that may be its fix.

import { el, labelled } from "gitvec/base/dom.js";
import { gist, input, jobView, shortName } from "gitvec/jobs/job.js";
import { crumbs, servedReview } from "gitvec/jobs/served.js";

export function findView(parent, server) {
  const placeholder = "Its text, its OSV record, or an id such as CVE-2024-34064";
  const advisory = el("textarea", { name: "advisory", rows: 6, required: true, placeholder });
  return jobView(parent, {
    kind: "find",
    route: "finds",
    title: "Which commit fixed it?",
    intro: "Many advisories name no commit. Paste one, and get the commits that fit it, with the reasons.",
    fields: [
      input("repo", "Repository", "Path or URL of a git repository", { required: true }, "whole"),
      labelled("Advisory", advisory, "whole"),
      input("revisions", "Range", "All branches", {}, "half"),
      input("advisories", "Where to look an id up", "Path of OSV records, in place of its API", {}, "half"),
      el("div.whole", el("button.primary", "Find the fix")),
    ],
    finished(scope, job) {
      const title = crumbs(["Advisories", { view: "find" }], shortName(job.repo), gist(job));
      return servedReview(scope, server, job.id, { title, warning: job.warning });
    },
  }).node;
}
