// The repositories on a plane: drag, zoom, hover and click.

import { colour, el, plain, showTip, surface } from "gitvec/base/dom.js";

// The golden angle keeps clusters with close numbers apart in hue.
export const clusterColour = cluster =>
  `oklch(${[0.78, 0.56, 0.67][cluster % 3]} 0.15 ${(cluster * 137.508 + 120) % 360})`;

export function mapView(atlas, pick) {
  const [GRID, MARGIN, NAMES] = [9999, 40, 80];
  const { x: xs, y: ys, names } = atlas;
  const members = atlas.clusters.map(() => []);
  for (const [place, cluster] of atlas.members.entries()) members[cluster - 1].push(place);
  const median = values => values.sort((one, other) => one - other)[values.length >> 1];
  const centres = members.map(own => {
    const [x, y] = [xs, ys].map(axis => median(own.map(place => axis[place])));
    const distance = place => Math.hypot(xs[place] - x, ys[place] - y);
    const central = own.reduce((best, place) => (distance(place) < distance(best) ? place : best));
    return [xs[central], ys[central]];
  });
  let view = { zoom: 1, x: GRID / 2, y: GRID / 2 };
  let [marked, chosen, size] = [null, -1, [1, 1]];
  const scale = axis => ((size[axis] - 2 * MARGIN) / GRID) * view.zoom;
  const left = x => (x - view.x) * scale(0) + size[0] / 2;
  const top = y => (y - view.y) * scale(1) + size[1] / 2;

  const canvas = surface("Map of the repositories", (context, width, height) => {
    size = [width, height];
    const radius = Math.min(
      width < 600 ? 4 : 6,
      Math.max(0.7, (90 * view.zoom ** 0.6) / Math.sqrt(names.length + 200)),
    );
    const visible = [];
    Object.assign(context, { strokeStyle: colour("muted"), globalAlpha: 0.6 });
    for (const place of chosen >= 0 ? (marked ?? []) : []) {
      context.beginPath();
      context.moveTo(left(xs[chosen]), top(ys[chosen]));
      context.lineTo(left(xs[place]), top(ys[place]));
      context.stroke();
    }
    members.forEach((own, cluster) => {
      context.fillStyle = clusterColour(cluster + 1);
      for (const place of own) {
        const [x, y, lit] = [left(xs[place]), top(ys[place]), !marked || marked.has(place)];
        if (x < 0 || y < 0 || x > width || y > height) continue;
        if (lit) visible.push(place);
        context.globalAlpha = lit ? 0.9 : 0.2;
        const dot = lit && marked?.size < 500 ? Math.max(radius, 4) : radius;
        if (dot < 2) context.fillRect(x - dot, y - dot, 2 * dot, 2 * dot);
        else {
          context.beginPath();
          context.arc(x, y, dot, 0, 2 * Math.PI);
          context.fill();
        }
      }
    });
    Object.assign(context, { globalAlpha: 1, textAlign: "center", lineJoin: "round", fillStyle: colour("text") });
    if (chosen >= 0) {
      Object.assign(context, { strokeStyle: colour("text"), lineWidth: 2 }).beginPath();
      context.arc(left(xs[chosen]), top(ys[chosen]), radius + 4, 0, 2 * Math.PI);
      context.stroke();
    }
    Object.assign(context, { strokeStyle: colour("panel"), lineWidth: 4 });
    const taken = [];
    /** Write the text at the first of `heights` that is free. */
    const label = (text, at, ...heights) => {
      const half = context.measureText(text).width / 2 + 4;
      const x = Math.max(half, Math.min(width - half, at));
      const y = heights.find(
        y => !taken.some(box => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 15),
      );
      if (at < 0 || at > width || y === undefined) return;
      taken.push({ x, y, half });
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    };
    const named = visible.length <= NAMES && (marked || view.zoom > 1);
    context.font = `${named ? 400 : 600} 12px system-ui, sans-serif`;
    if (named) {
      for (const place of visible.includes(chosen) ? [chosen, ...visible] : visible) {
        const y = top(ys[place]);
        label(plain(names[place]).slice(0, 50), left(xs[place]), y - radius - 6, y + radius + 14);
      }
    } else {
      for (const [cluster, [x, y]] of centres.entries())
        label(atlas.clusters[cluster].topic, left(x), top(y) - radius - 4);
    }
  });

  function near(event) {
    let [best, least] = [-1, 144];
    for (let place = 0; place < names.length; place++) {
      const distance = (left(xs[place]) - event.offsetX) ** 2 + (top(ys[place]) - event.offsetY) ** 2;
      if (distance < least) [best, least] = [place, distance];
    }
    return best;
  }

  function zoom(factor, x = size[0] / 2, y = size[1] / 2) {
    const next = Math.max(0.8, Math.min(300, view.zoom * factor));
    const kept = 1 - view.zoom / next; // The point under the pointer stays there.
    move({
      zoom: next,
      x: view.x + ((x - size[0] / 2) / scale(0)) * kept,
      y: view.y + ((y - size[1] / 2) / scale(1)) * kept,
    });
  }

  function move(next) {
    view = next;
    canvas.dataset.zoom = view.zoom.toFixed(2);
    canvas.redraw();
  }

  const tip = el("div.tip", { hidden: true });
  let dragged = 0;
  canvas.addEventListener("pointerdown", () => {
    dragged = 0;
  });
  canvas.addEventListener("pointermove", event => {
    const place = event.buttons ? -1 : near(event);
    if (event.buttons) {
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      move({ zoom: view.zoom, x: view.x - event.movementX / scale(0), y: view.y - event.movementY / scale(1) });
    }
    canvas.style.cursor = place < 0 ? "grab" : "pointer";
    showTip(tip, event, place >= 0 && [el("b", names[place]), el("div", atlas.descriptions[place])]);
  });
  canvas.addEventListener("pointerleave", () => {
    tip.hidden = true;
  });
  canvas.addEventListener("click", event => dragged < 4 && pick(near(event)));
  canvas.addEventListener("wheel", event => {
    event.preventDefault();
    zoom(1.002 ** -event.deltaY, event.offsetX, event.offsetY);
  });
  const button = (label, text, onclick) => el("button", { "aria-label": label, title: label, onclick }, text);
  const whole = () => move({ zoom: 1, x: GRID / 2, y: GRID / 2 });
  const buttons = el(
    "div.zoom",
    button("Zoom in", "+", () => zoom(1.6)),
    button("Zoom out", "\u2212", () => zoom(1 / 1.6)),
    button("Show all", "\u2922", whole),
  );
  return {
    node: el("div.map", canvas, buttons, tip),
    members,
    /** Move to `places` and dim the others, or show all if that is null. Lines join them to the one `picked`. */
    show(places, picked = -1) {
      [marked, chosen] = [places && new Set(places), picked];
      canvas.dataset.lit = places?.length ?? names.length;
      if (!places?.length) return whole();
      // A large group's few strays are left outside.
      const [across, down] = [xs, ys].map(axis => {
        const sorted = places.map(place => axis[place]).sort((one, other) => one - other);
        const strays = Math.floor(sorted.length / 40);
        const [low, high] = [sorted[strays], sorted.at(-1 - strays)];
        return { middle: (low + high) / 2, span: high - low };
      });
      const fitting = (0.8 * GRID) / Math.max(across.span, down.span, 1);
      move({ zoom: Math.max(1, Math.min(fitting, Math.sqrt(names.length) / 2)), x: across.middle, y: down.middle });
    },
  };
}
