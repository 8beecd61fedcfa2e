// The header of every page, and the theme.

import { el, fill } from "gitvec/base/dom.js";
import { storage } from "gitvec/base/storage.js";
import { always, go, state, watch } from "gitvec/base/store.js";

/** Put up the header, and return the element that holds the rest. */
export function frame(navigation, banner) {
  const [root, dark] = [document.documentElement, matchMedia("(prefers-color-scheme: dark)")];
  function paint() {
    const chosen = [state.theme, storage["gitvec theme"]].find(name => name === "dark" || name === "light");
    root.dataset.theme = chosen ?? (dark.matches ? "dark" : "light");
    for (const canvas of document.querySelectorAll("canvas")) canvas.redraw();
  }
  function flip() {
    const theme = root.dataset.theme === "dark" ? "light" : "dark";
    // Going back to the system's theme means following it again.
    if ((theme === "dark") === dark.matches) delete storage["gitvec theme"];
    else storage["gitvec theme"] = theme;
    go({ theme }, { replace: true });
  }
  dark.addEventListener("change", paint);
  watch(always, ["theme"], paint);
  const main = el("main");
  const button = el("button.quiet.theme", { onclick: flip, "aria-label": "Switch between light and dark" }, "\u25d0");
  document.body.append(fill(el("header"), el("h1", "git", el("b", "vec")), navigation, button, banner), main);
  return main;
}
