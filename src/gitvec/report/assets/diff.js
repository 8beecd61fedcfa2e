// One commit's diff, with the lines, words and circumstances that drove its score.

import { counted, el } from "gitvec/dom.js";

export function diffView(diff) {
  const DRIVING = 0.3;
  const strongest = Math.max(0, ...diff.files.flatMap(file => file.lines.map(line => line.contribution)));
  const rowAt = new Map();

  function fileView(file) {
    let [nextOld, nextNew] = [0, 0];
    const rows = file.lines.map((line, place) => {
      const gap = place > 0 && line.side === "unchanged" && (line.old_line !== nextOld || line.new_line !== nextNew);
      [nextOld, nextNew] = [(line.old_line ?? nextOld - 1) + 1, (line.new_line ?? nextNew - 1) + 1];
      const driving = line.contribution > 0 && line.contribution >= DRIVING * strongest;
      const weight =
        Math.abs(line.contribution) >= 0.005 && (line.contribution > 0 ? "+" : "") + line.contribution.toFixed(2);
      const row = el(
        `tr.${line.side}.${driving ? "driving" : ""}`,
        el("td.weight", { title: "What the line adds to the log-odds" }, weight),
        el("td.number", line.old_line),
        el("td.number", line.new_line),
        el("td.mark", { added: "+", removed: "\u2212" }[line.side]),
        el(
          "td.code",
          line.spans.map(([kind, text]) => (kind ? el(`span.token-${kind}`, text) : text)),
        ),
      );
      rowAt.set(`removed ${line.old_line} ${file.path}`, row).set(`added ${line.new_line} ${file.path}`, row);
      return [gap && el("tr.gap", el("td", { colspan: 5 }, "\u22ef")), row];
    });
    const omitted =
      file.omitted > 0 && el("p.aside", `${counted(file.omitted, "more line")}; gitvec explain shows all`);
    return el("section.file", el("h3", file.path), el("table.diff", el("tbody", rows)), omitted);
  }

  const evidence = diff.evidence.map(place => {
    const onclick = () =>
      rowAt.get(`${place.side} ${place.start_line} ${place.path}`)?.scrollIntoView({ block: "center" });
    const where = `${place.path.split("/").pop()}:${place.start_line}${place.function ? ` in ${place.function}` : ""}`;
    const side = place.side === "removed" && " (removed)";
    return el(
      "button.chip",
      { onclick, title: place.path },
      el("b", `${Math.round(100 * place.weight)}%`),
      " ",
      where,
      side,
    );
  });
  const factors = diff.factors.map(factor =>
    el(
      "span.chip.factor",
      { title: "About what it adds to the log-odds of the score" },
      el("b", `+${factor.contribution.toFixed(2)}`),
      " ",
      ["history", "size"].includes(factor.place) ? factor.text : `\u201c${factor.text}\u201d in the ${factor.place}`,
    ),
  );
  const reasons = factors.length > 0 && el("div.chips", el("span.aside", "Also raised the score:"), factors);
  const unread = diff.unread.slice(0, 5).map(file => el("p.aside", `Not read: ${file.path} (${file.reason})`));
  const more = diff.unread.length > 5 && el("p.aside", `and ${counted(diff.unread.length - 5, "more file")}`);
  return [el("div.chips", evidence), reasons, diff.files.map(fileView), unread, more];
}
