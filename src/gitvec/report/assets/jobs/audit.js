// Drop a lock file, and see its packages by risk. The key "package" opens one's review.

import { api } from "gitvec/base/api.js";
import { counted, dotted, el, fill, load, notice, number } from "gitvec/base/dom.js";
import { address, bound, state, watch } from "gitvec/base/store.js";
import { input, jobView, shortName } from "gitvec/jobs/job.js";
import { crumbs, servedReview } from "gitvec/jobs/served.js";
import { badges, rankedBy, weaknessBadge } from "gitvec/review/badges.js";
import { exportButtons } from "gitvec/review/exports.js";

const [MOST_MIB, LISTED] = [45, 4];

export function auditView(parent, server) {
  const chooser = el("input", { type: "file", multiple: true, onchange: () => send(chooser.files) });
  const zone = el(
    "label.drop.whole",
    chooser,
    el("b", "Drop a lock file here, or choose one"),
    el("span", "requirements.txt, uv.lock, package-lock.json, go.mod, Cargo.lock, pom.xml, an SBOM and more"),
    el("span", "Packages are looked up by name. Add the settings that mark private ones, such as .npmrc."),
  );
  const { node, start } = jobView(parent, {
    kind: "audit",
    route: "audits",
    title: "Which fixes do your dependencies lack?",
    intro: "Each pinned version is compared with its repository, so this also finds the fixes that have no advisory.",
    fields: [
      zone,
      input("path", "Or a project on this machine", "Path of a folder or lock file", { required: true }, "whole"),
      input("sources", "Sources", "Path of a CSV, as for --sources", {}, "half"),
      input("advisories", "Advisories", "Path of OSV records, in place of its API", {}, "half"),
      el(
        "div.whole.actions",
        el("button.primary", "Audit"),
        el("label", el("input", { type: "checkbox", name: "offline" }), "Offline: contact nothing"),
      ),
    ],
    finished: async (scope, job) => resultView(scope, server, job, await api(scope, `audits/${job.id}`)),
  });

  function send(files) {
    if (files.length) start(uploaded([...files]));
    chooser.value = ""; // Choosing the same file again is then a change too.
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    const listener = event => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") send(event.dataTransfer.files);
    };
    document.addEventListener(type, listener, { signal: parent });
  }
  return node;
}

/** Files are sent as bytes, because a lock file may be in any encoding. */
async function uploaded(files) {
  if (files.reduce((size, file) => size + file.size, 0) > MOST_MIB * 2 ** 20)
    throw new Error(`That is more than ${MOST_MIB} MiB. Give its path instead.`);
  const encoded = file =>
    new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve([file.name, reader.result.split(";base64,")[1] ?? ""]);
      reader.onerror = () => reject(new Error(`${file.name} cannot be read. For a folder, give its path instead.`));
      reader.readAsDataURL(file);
    });
  return { path: null, files: Object.fromEntries(await Promise.all(files.map(encoded))) };
}

function resultView(parent, server, job, packages) {
  const [node, here] = [el("div.grow"), { view: "audit", scan: job.id }];
  watch(parent, ["package"], scope => {
    const chosen = packages.find(one => one.review && `${one.review}` === state.package);
    if (!chosen) return fill(node, overview(scope, server.book, job, packages, here));
    const title = crumbs(["Packages", here], `${chosen.package} ${chosen.version}`, chosen.summary);
    const review = () => servedReview(scope, server, `${job.id}-${chosen.review}`, { title });
    load(scope, node, "Opening", "This cannot be shown", review);
  });
  return node;
}

function overview(scope, book, job, packages, here) {
  const lists = el("div");
  const filter = el("input.wide", { type: "search", placeholder: "Filter by package", "aria-label": "Filter" });
  const kindOf = one => (one.advisories.length ? "known" : one.summary ? "likely" : one.skipped ? "skipped" : "clean");
  const KINDS = {
    known: "with advisories",
    likely: "with likely fixes only",
    clean: "with nothing found",
    skipped: "not audited",
  };
  const tiles = Object.entries(KINDS).map(([kind, text]) =>
    el(`div.tile.${kind}`, el("b", number(packages.filter(one => kindOf(one) === kind).length)), text),
  );

  function draw() {
    const text = (state.name ?? "").trim().toLowerCase();
    const shown = packages.filter(one => one.package.toLowerCase().includes(text));
    const group = (title, kind) => {
      const rows = shown.filter(one => kindOf(one) === kind).map(one => quietRow(one, here));
      return rows.length > 0 && el("section.earlier", el("h2", title), el("div.rows", rows));
    };
    fill(
      lists,
      shown.filter(one => one.summary).map(one => card(one, book, here)),
      group("No likely fix found", "clean"),
      group("Not audited", "skipped"),
      !shown.length && notice(packages.length ? "No package matches" : "It lists no dependency"),
    );
  }
  watch(scope, ["name"], draw);
  book.addEventListener("change", draw, { signal: scope });
  const warnings = new Set([job.warning, ...packages.map(one => one.warning)].filter(Boolean));
  const exports = { "Export baseline": () => api(scope, `scans/${job.id}/labels.csv`) };
  return [
    el(
      "div.bar.crumbs",
      crumbs(
        ["Audits", { view: "audit" }],
        shortName(job.repo),
        counted(packages.length, "dependency", "dependencies"),
      ),
      exportButtons(scope, book, exports),
    ),
    el(
      "div.scroll",
      el(
        "div.column.broad",
        el("div.tiles", tiles),
        [...warnings].map(text => el("p.callout.warning", text)),
        el("div.actions", bound(scope, "name", filter)),
        lists,
      ),
    ),
  ];
}

function card(one, book, here) {
  const href = commit => address({ ...here, package: one.review, commit });
  const finding = row =>
    el(
      "a.commit",
      { href: href(row.commit) },
      rankedBy(row),
      el(
        "div.about",
        el("div.subject", row.subject),
        el("div.facts", el("span", dotted(row.commit.slice(0, 8), row.tag ?? "unreleased")), badges(row, book)),
        row.judgement && el("div.aside", row.judgement.reason),
      ),
    );
  const listed = one.findings.slice(0, LISTED);
  const advisory = ({ id, summary, weakness, fixed_in: fixed }) =>
    el(
      "li.facts",
      el("span.badge.known", id),
      weaknessBadge(weakness),
      el("span", dotted(summary, fixed ? `fixed in ${fixed}` : "no release has a fix")),
    );
  const others = one.advisories.filter(({ commits }) => !listed.some(row => commits.includes(row.commit)));
  const reviewed = one.findings.filter(book.of).length;
  const name = [one.package, " ", el("span.version", one.version)];
  return el(
    `article.package.${one.advisories.length ? "known" : "likely"}`,
    el(
      "div.top",
      el(
        "div.about",
        el("h2", one.review ? el("a", { href: href() }, name) : name),
        el("p", one.summary[0].toUpperCase() + one.summary.slice(1)),
        el(
          "p.aside",
          dotted(one.ecosystem, `${one.file}:${one.line}`, one.skipped && `commits not scanned: ${one.skipped}`),
        ),
      ),
      one.upgrade && el("div.upgrade", el("span.aside", "upgrade to"), el("b", one.upgrade)),
    ),
    listed.map(finding),
    others.length > 0 && el("ul.advisories", others.map(advisory)),
    one.review &&
      el(
        "div.actions",
        el("a.button", { href: href() }, `Review ${counted(one.commits, "commit")}`),
        one.findings.length > 0 &&
          el("span.aside", `${reviewed} of ${counted(one.findings.length, "finding")} reviewed`),
      ),
  );
}

function quietRow(one, here) {
  const about = one.skipped ?? (one.commits ? `${counted(one.commits, "commit")} behind` : "up to date");
  const content = [el("span.subject", el("b", one.package), " ", one.version), el("span.aside", about)];
  return one.review
    ? el("a.row", { href: address({ ...here, package: one.review }) }, content)
    : el("div.row", content);
}
