// The review's keyboard.

import { el } from "gitvec/base/dom.js";

const HELP = {
  "j k": "move",
  f: "fix",
  n: "not a fix",
  u: "undo",
  x: "clear",
  space: "scroll",
  e: "evidence",
  "/": "filter",
};

export const keyHelp = () => Object.entries(HELP).map(([key, text]) => el("span.aside.key", el("kbd", key), text));

export function listenToKeys(scope, { step, decide, undo, detail, list, filter }) {
  const scroll = pages => detail.reading.scrollBy(0, 0.8 * pages * detail.reading.clientHeight);
  // Holding one of these down must not decide on commits that nobody has seen.
  const once = { f: () => decide("fix"), n: () => decide("other"), x: () => decide(null), u: undo };
  const repeating = {
    j: () => step(1),
    k: () => step(-1),
    ArrowDown: () => step(1),
    ArrowUp: () => step(-1),
    PageDown: () => scroll(1),
    PageUp: () => scroll(-1),
    " ": event => scroll(event.shiftKey ? -1 : 1),
    e: detail.nextEvidence,
    "/": () => filter.focus(),
  };

  function press(event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Escape") {
      event.preventDefault(); // A search box would empty itself.
      return list.hidden ? target.blur() : list.focus();
    }
    if (key === "Enter" && event.repeat) return event.preventDefault(); // It would press a button again and again.
    const isTheTargets =
      target.matches("input, select, textarea") ||
      (key === " " && target.matches("button, summary")) ||
      (key.startsWith("Arrow") && detail.reading.contains(target));
    const action = once[key] ?? repeating[key];
    if (isTheTargets || !action) return;
    event.preventDefault();
    if (!(event.repeat && once[key])) action(event);
  }

  /** A button that kept the focus after a click would take the space that is meant to scroll, and decide again. */
  function release({ detail: clicks, target }) {
    if (clicks > 0) target.closest("button")?.blur();
  }

  document.addEventListener("keydown", press, { signal: scope });
  document.addEventListener("click", release, { signal: scope });
}
