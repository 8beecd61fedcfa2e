// Scan a repository, and review its commits.

import { el } from "gitvec/base/dom.js";
import { input, jobView, shortName } from "gitvec/jobs/job.js";
import { crumbs, servedReview } from "gitvec/jobs/served.js";

export function scanView(parent, server) {
  return jobView(parent, {
    kind: "scan",
    route: "scans",
    title: "Find the fixes that nobody announced",
    intro:
      "Each commit gets a score. Review the top of the list, and export your verdicts as a baseline or to train on.",
    fields: [
      input("repo", "Repository", "Path or URL of a git repository", { required: true }, "whole"),
      input("revisions", "Range", "v1.0..v1.1"),
      input("since", "Since", "6 months ago"),
      input("max_count", "Newest commits", "All", { type: "number", min: 1 }),
      input("advisories", "Advisories", "Path of OSV records"),
      el("div.whole", el("button.primary", "Scan")),
    ],
    finished(scope, job) {
      const title = crumbs(["Scans", { view: "commits" }], shortName(job.repo), job.revisions);
      return servedReview(scope, server, job.id, { title, warning: job.warning });
    },
  }).node;
}
