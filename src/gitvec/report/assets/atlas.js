// The map with its search and its list of clusters, and under it how the clusters were found.

import { dendrogram, elbowPlot } from "gitvec/charts.js";
import { chips, counted, el, fill, frame } from "gitvec/dom.js";
import { clusterColour, mapView } from "gitvec/map.js";

/** `findSimilar`, if given, is offered for the chosen repository. */
export function atlasView(atlas, findSimilar) {
  const LISTED = 200;
  const map = mapView(atlas, place => choose(place, false));
  const [side, card] = [el("div.list"), el("div")];
  const search = el("input", {
    type: "search",
    placeholder: "Search names and descriptions",
    "aria-label": "Search the map",
    oninput: find,
  });
  const swatch = cluster => el("i.dot", { style: { background: clusterColour(cluster) } });
  const texts = atlas.names.map((name, place) => `${name} ${atlas.descriptions[place]}`.toLowerCase());

  function choose(place, centre) {
    map.choose(place, centre);
    if (place < 0) return fill(card);
    const [name, cluster] = [atlas.names[place], atlas.clusters[atlas.members[place] - 1]];
    const similar = findSimilar && el("button", { onclick: () => findSimilar(name) }, "Find similar");
    fill(
      card,
      el(
        "div.chosen",
        el("h3", name),
        el("p", atlas.descriptions[place]),
        el("p.aside", swatch(cluster.cluster), cluster.topic),
        similar,
      ),
    );
  }

  function listPlaces(places, ...above) {
    map.mark(places);
    const item = place =>
      el(
        "button.item",
        { onclick: () => choose(place, true) },
        el("div.subject", swatch(atlas.members[place]), atlas.names[place]),
        el("div.aside", atlas.descriptions[place]),
      );
    fill(
      side,
      above,
      places.slice(0, LISTED).map(item),
      places.length > LISTED && el("p.aside.item", `and ${places.length - LISTED} more`),
    ).scrollTop = 0;
  }

  function openCluster(cluster) {
    const rank = place => cluster.typical.indexOf(atlas.names[place]) + 1 || Infinity;
    const places = map.members[cluster.cluster - 1].toSorted((one, other) => rank(one) - rank(other) || 0);
    listPlaces(
      places,
      el(
        "div.item",
        el("button", { onclick: find }, "\u2190 All clusters"),
        chips(cluster.words),
        el("div.aside", "The most typical come first"),
      ),
    );
  }

  function find() {
    const text = search.value.trim().toLowerCase();
    if (text) {
      const places = [...texts.keys()].filter(place => texts[place].includes(text));
      return listPlaces(places, el("p.aside.item", counted(places.length, "match", "matches")));
    }
    map.mark(null);
    const item = cluster =>
      el(
        "button.item",
        { onclick: () => openCluster(cluster) },
        el("div.subject", swatch(cluster.cluster), cluster.topic),
        el("div.aside", facts(cluster)),
      );
    fill(side, atlas.clusters.map(item));
  }

  const facts = cluster =>
    `${counted(cluster.size, "repository", "repositories")} \u00b7 cohesion ${cluster.cohesion.toFixed(2)}`;
  const panel = (title, ...content) => el("section.panel", el("h2", title), content);
  const coarse = atlas.coarse.map(cluster =>
    el("div.item", el("div.subject", cluster.words.join(" ")), el("div.aside", facts(cluster))),
  );
  const twins = atlas.duplicates
    .slice(0, LISTED)
    .map(group =>
      el("div.item", chips([...group.slice(0, 12), ...(group.length > 12 ? [`and ${group.length - 12} more`] : [])])),
    );
  find();
  return el(
    "div.scroll",
    el("div.split.atlas", el("div.side", el("div.bar", search), card, side), map.node),
    el(
      "div.panels",
      panel("Dendrogram", dendrogram(atlas)),
      el(
        "div",
        panel("Sum of squared errors", elbowPlot(atlas)),
        panel("The coarse cut", coarse),
        panel(
          `Near-duplicates: ${counted(atlas.duplicates.length, "group")}`,
          twins.length ? twins : el("p.aside", "No forks or copies were found."),
        ),
      ),
    ),
  );
}

export function atlasPage(atlas) {
  fill(
    frame(
      el(
        "span.title",
        `${counted(atlas.names.length, "repository", "repositories")} in ${counted(atlas.clusters.length, "cluster")}`,
      ),
    ),
    atlasView(atlas),
  );
}
