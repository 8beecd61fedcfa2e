// Any command's records as a table.

function recordsPage({ fields, rows }) {
  const text = value => (value?.constructor === Object ? JSON.stringify(value) : value);
  const cell = value => el("td", Array.isArray(value) ? value.map(text).join(", ") : text(value));
  const table = el("table.records", el("tr", fields.map(name => el("th", name))), rows.map(row => el("tr", row.map(cell))));
  fill(frame(), el("div.scroll", rows.length ? table : notice("No records")));
}
