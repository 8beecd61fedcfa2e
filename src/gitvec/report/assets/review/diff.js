// One commit's message and diff, with the lines, words and circumstances that drove its score.

import { counted, el } from "gitvec/base/dom.js";

const DRIVING = 0.3;

function prose(title, lines) {
  const text = lines.map(line => el("p", line));
  return lines.length > 0 && el("section.message", title && el("h3.aside", title), text);
}

function factorChip({ place, text, contribution }) {
  return el(
    "span.chip.factor",
    { title: "About what it adds to the log-odds of the score" },
    el("b", `+${contribution.toFixed(2)}`),
    ["history", "size"].includes(place) ? ` ${text}` : ` \u201c${text}\u201d in the ${place}`,
  );
}

/** Return the `nodes`, and `nextEvidence()`, which scrolls to each piece of evidence in turn. */
export function diffView(diff) {
  const strongest = Math.max(0, ...diff.files.flatMap(file => file.lines.map(line => line.contribution)));
  const rowAt = new Map();
  const unread = new Map(diff.unread.map(file => [file.path, file.reason]));

  function fileView(file, note) {
    let [nextOld, nextNew] = [0, 0];
    const rows = file.lines.map((line, place) => {
      const gap = place > 0 && line.side === "unchanged" && (line.old_line !== nextOld || line.new_line !== nextNew);
      [nextOld, nextNew] = [(line.old_line ?? nextOld - 1) + 1, (line.new_line ?? nextNew - 1) + 1];
      const driving = line.contribution > 0 && line.contribution >= DRIVING * strongest;
      const weight =
        Math.abs(line.contribution) >= 0.005 && (line.contribution > 0 ? "+" : "") + line.contribution.toFixed(2);
      const code = line.spans.map(([kind, text]) => (kind ? el(`span.token-${kind}`, text) : text));
      const row = el(
        `tr.${line.side}.${driving ? "driving" : ""}`,
        el("td.weight", { title: weight && "What the line adds to the log-odds" }, weight),
        el("td.number.old", line.old_line),
        el("td.number", line.new_line),
        el("td.mark", { added: "+", removed: "\u2212" }[line.side]),
        el("td.code", code),
      );
      rowAt.set(`removed ${line.old_line} ${file.path}`, row).set(`added ${line.new_line} ${file.path}`, row);
      return [gap && el("tr.gap", el("td", { colspan: 5 }, "\u22ef")), row];
    });
    return el(
      "section.file",
      el("h3", file.path, note && el("span.badge", note)),
      rows.length > 0 && el("table.diff", el("tbody", rows)),
      file.omitted > 0 && el("p.aside", `${counted(file.omitted, "more line")}; git show has them all`),
    );
  }

  const reveal = place =>
    place && rowAt.get(`${place.side} ${place.start_line} ${place.path}`)?.scrollIntoView({ block: "center" });
  const evidence = diff.evidence.map(place =>
    el(
      "button.chip",
      { onclick: () => reveal(place), title: place.path },
      el("b", `${Math.round(100 * place.weight) || "<1"}%`),
      ` ${place.path.split("/").pop()}:${place.start_line}`,
      place.function && ` in ${place.function}`,
      place.side === "removed" && " (removed)",
    ),
  );
  const reasons = (title, chips) => chips.length > 0 && el("div.chips", el("span.aside", title), chips);
  let revealed = 0;
  return {
    nextEvidence: () => reveal(diff.evidence[revealed++ % diff.evidence.length]),
    nodes: [
      diff.author && el("p.aside.author", `By ${diff.author}`),
      prose(null, diff.body),
      prose("Merged with the message", diff.merge_message),
      reasons("Evidence:", evidence),
      reasons("Also raised the score:", diff.factors.map(factorChip)),
      diff.files.map(file => fileView(file, unread.has(file.path) && `partly read: ${unread.get(file.path)}`)),
      diff.other_files.map(file =>
        fileView(file, unread.has(file.path) ? `not read: ${unread.get(file.path)}` : "not scored"),
      ),
      diff.unlisted_files > 0 && el("p.aside", `and ${counted(diff.unlisted_files, "more file")}`),
    ],
  };
}
