// The ranked list. It draws only as many rows as have been scrolled to.

import { dotted, el, fill } from "gitvec/base/dom.js";
import { badges, rankedBy } from "gitvec/review/badges.js";

export function commitList(book, pick, isPooled) {
  const PAGE = 100;
  const node = el("div.list", { role: "listbox", "aria-label": "Commits", tabindex: 0 });
  const drawn = new Map();
  let [shown, selected] = [[], null];

  function extend(length) {
    for (const row of shown.slice(drawn.size, length)) {
      const item = el("div.commit", { role: "option", id: `commit-${drawn.size}`, onclick: () => pick(row) });
      drawn.set(row, { item });
      node.append(item);
      paint(row);
    }
  }

  function paint(row) {
    const entry = drawn.get(row);
    if (!entry) return;
    const look = [row === selected, book.of(row), book.isUnsaved(row) && Boolean(book.status().error)].join();
    if (entry.look === look) return;
    entry.look = look;
    const facts = dotted(
      isPooled && row.repo.split("/").pop(),
      row.commit.slice(0, 8),
      row.date?.slice(0, 10),
      row.tag,
    );
    entry.item.setAttribute("aria-selected", row === selected);
    fill(
      entry.item,
      rankedBy(row),
      el(
        "div.about",
        el("div.subject", row.subject || "(no subject)"),
        el("div.facts", el("span", facts), row.skipped && el("span.reason", row.skipped), badges(row, book)),
      ),
    );
  }

  const isNearEnd = () => node.scrollTop + 2 * node.clientHeight > node.scrollHeight;
  node.addEventListener("scroll", () => isNearEnd() && extend(drawn.size + PAGE));
  return {
    node,
    show(rows) {
      shown = rows;
      drawn.clear();
      Object.assign(fill(node), { hidden: !rows.length, scrollTop: 0 });
      extend(PAGE);
    },
    mark(row) {
      const before = selected;
      selected = row;
      extend(shown.indexOf(row) + 1);
      for (const changed of [before, row]) paint(changed);
      const item = drawn.get(row)?.item;
      if (item) node.setAttribute("aria-activedescendant", item.id);
      else node.removeAttribute("aria-activedescendant");
      // A new list is not yet in the page, and cannot scroll.
      requestAnimationFrame(() => row === selected && item?.scrollIntoView({ block: "nearest" }));
    },
    repaint: () => [...drawn.keys()].forEach(paint),
  };
}
