// The map as a file on its own.

import { counted, el, fill } from "gitvec/base/dom.js";
import { frame } from "gitvec/base/frame.js";
import { always } from "gitvec/base/store.js";
import { atlasView } from "gitvec/repos/atlas.js";

export function atlasPage(atlas) {
  const size = counted(atlas.names.length, "repository", "repositories");
  fill(frame(el("span.title", `${size} in ${counted(atlas.clusters.length, "cluster")}`)), atlasView(always, atlas));
}
