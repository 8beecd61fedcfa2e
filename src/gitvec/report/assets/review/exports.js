// Buttons that save verdicts as a file.

import { download, el, fill } from "gitvec/base/dom.js";

/** `exports` maps a button's text to a function that promises a CSV. An export never overtakes a verdict. */
export function exportButtons(scope, book, exports) {
  const problem = el("span.problem", { role: "alert" });
  async function save(labels) {
    try {
      await book.settled();
      download("labels.csv", await labels());
    } catch (error) {
      fill(problem, `No export: ${error.message}`);
    }
  }
  book.addEventListener("change", () => book.status().error || fill(problem), { signal: scope });
  const buttons = Object.entries(exports).map(([text, labels]) => el("button", { onclick: () => save(labels) }, text));
  return el("div.exports", problem, buttons);
}
