// Any command's records as tables.

import { el, fill } from "gitvec/base/dom.js";
import { frame } from "gitvec/base/frame.js";

export function recordsPage(tables) {
  const rounded = value => (typeof value === "number" ? Number(value.toFixed(3)) : value);
  const text = value => (value?.constructor === Object ? JSON.stringify(value) : rounded(value));
  const cell = value => el("td", Array.isArray(value) ? value.map(text).join(", ") : text(value));
  const table = ({ title, fields, rows }) =>
    el(
      "table.records",
      el("caption", title),
      el(
        "tr",
        fields.map(name => el("th", name)),
      ),
      rows.map(row => el("tr", row.map(cell))),
    );
  fill(frame(), el("div.scroll", { tabindex: 0, role: "region", "aria-label": "Results" }, tables.map(table)));
}
