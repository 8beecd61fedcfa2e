// The map with its search and its clusters, and under it how they were found. Its keys are "q", "cluster" and "project".

import { chips, counted, dotted, el, fill } from "gitvec/base/dom.js";
import { bound, go, state, watch } from "gitvec/base/store.js";
import { dendrogram, elbowPlot } from "gitvec/repos/charts.js";
import { clusterColour, mapView } from "gitvec/repos/map.js";
import { wordSearch } from "gitvec/repos/words.js";

const LISTED = 200;

const swatch = cluster => el("i.dot", { style: { background: clusterColour(cluster) } });
const facts = cluster =>
  dotted(counted(cluster.size, "repository", "repositories"), `cohesion ${cluster.cohesion.toFixed(2)}`);

/** `offers(name)`, if given, returns the links to offer for the chosen repository. */
export function atlasView(scope, atlas, offers) {
  const { names, descriptions, members, clusters } = atlas;
  const choose = place => go({ project: names[place] ?? null });
  const [map, side, search] = [mapView(atlas, choose), el("div.list"), wordSearch(names, descriptions)];
  const box = el("input.wide", {
    type: "search",
    placeholder: "Search names and descriptions",
    "aria-label": "Search the map",
  });
  const item = (onclick, cluster, title, about) =>
    el("button.item", { onclick }, el("div.subject", swatch(cluster), title), el("div.aside", about));
  const back = (text, key) => el("button", { onclick: () => go({ [key]: null }) }, `\u2190 ${text}`);

  function listed(places) {
    const more = () => rest.replaceWith(...listed(places.slice(LISTED)));
    const rest = el("button.item.more", { onclick: more }, `Show more of the other ${places.length - LISTED}`);
    const items = places
      .slice(0, LISTED)
      .map(place => item(() => choose(place), members[place], names[place], descriptions[place]));
    return places.length > LISTED ? [...items, rest] : items;
  }

  function projectView(place) {
    const [cluster, neighbours] = [clusters[members[place] - 1], atlas.neighbours[place]];
    const openCluster = () => go({ cluster: cluster.cluster, project: null, q: null });
    map.show([place, ...neighbours], place);
    return [
      el(
        "div.chosen",
        el("h2", names[place]),
        el("p", descriptions[place]),
        el("button.link", { onclick: openCluster }, swatch(cluster.cluster), cluster.topic),
        el("div.actions", back("Back", "project"), offers?.(names[place])),
      ),
      el("h3.item.aside", "Nearest neighbours"),
      listed(neighbours),
    ];
  }

  function matchesView({ places, isWhole }) {
    map.show(places);
    const count = counted(places.length, "match", "matches");
    return [el("p.item.aside", isWhole || !places.length ? count : `${count} for some of the words`), listed(places)];
  }

  function clusterView(cluster) {
    const rank = place => cluster.typical.indexOf(names[place]) + 1 || Infinity;
    const places = map.members[cluster.cluster - 1].toSorted((one, other) => rank(one) - rank(other) || 0);
    map.show(places);
    const about = [el("h2", cluster.topic), chips(cluster.words), el("p.aside", facts(cluster))];
    return [
      el("div.chosen", about, back("All clusters", "cluster")),
      el("h3.item.aside", "The most typical first"),
      listed(places),
    ];
  }

  function allClusters() {
    map.show(null);
    return clusters.map(one => item(() => go({ cluster: one.cluster }), one.cluster, one.topic, facts(one)));
  }

  function sideView() {
    const [place, cluster] = [names.indexOf(state.project), clusters[state.cluster - 1]];
    if (place >= 0) return projectView(place);
    if (state.q?.trim()) return matchesView(search(state.q));
    return cluster ? clusterView(cluster) : allClusters();
  }

  watch(scope, ["q", "cluster", "project"], () => {
    const hadFocus = side.contains(document.activeElement);
    fill(side, sideView()).scrollTop = 0;
    if (hadFocus) side.querySelector("button")?.focus({ preventScroll: true });
  });
  const bar = el("div.bar", bound(scope, "q", box, { project: null, cluster: null }));
  return el("div.scroll", el("div.atlas", bar, map.node, side), method(atlas));
}

function method(atlas) {
  const panel = (title, ...content) => el("section.panel", el("h2", title), content);
  const coarse = atlas.coarse.map(one => el("div.item", el("div", one.words.join(" ")), el("div.aside", facts(one))));
  const some = (items, count) => [...items.slice(0, count), items.length > count && `and ${items.length - count} more`];
  const twins = atlas.duplicates.map(group => el("div.item", chips(some(group, 12).filter(Boolean))));
  return el(
    "div.panels",
    panel("Dendrogram", dendrogram(atlas)),
    el(
      "div",
      panel("Sum of squared errors", elbowPlot(atlas)),
      panel("The coarse cut", coarse),
      panel(
        `Near-duplicates: ${counted(twins.length, "group")}`,
        twins.length ? some(twins, LISTED) : el("p.aside", "No forks or copies were found."),
      ),
    ),
  );
}
