// The dendrogram and the elbow plot.

import { counted, el } from "gitvec/base/dom.js";
import { clusterColour } from "gitvec/repos/map.js";

const figure = (label, width, height, ...marks) =>
  el("svg:svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, marks);
const caption = (x, y, text, anchor = "start") => el("svg:text", { x, y, "text-anchor": anchor }, text);

export function dendrogram({ tree, clusters, coarse }) {
  const [WIDTH, LABELS, TOP] = [760, 230, 24];
  const step = Math.max(5, 280 / tree.filter(branch => !branch.children.length).length);
  const root = tree.length - 1;
  const x = height => WIDTH - LABELS - (height / (tree[root].height || 1)) * (WIDTH - LABELS - 10);
  const marks = [];
  let bottom = TOP;

  function place(position, inside) {
    const branch = tree[position];
    const opens = branch.cluster && !inside;
    if (opens) bottom += 5;
    const start = bottom;
    const ys = branch.children.map(child => place(child, Boolean(branch.cluster)));
    if (ys.length) {
      const [first, second] = branch.children.map(child => x(tree[child].height));
      const style = branch.cluster ? { stroke: clusterColour(branch.cluster) } : {};
      marks.push(el("svg:path", { d: `M${first} ${ys[0]}H${x(branch.height)}V${ys[1]}H${second}`, style }));
    } else bottom += step;
    const middle = ys.length ? (ys[0] + ys[1]) / 2 : bottom - step / 2;
    if (opens) {
      const { topic, size } = clusters[branch.cluster - 1];
      marks.push(
        el("svg:rect", {
          x: x(0) + 2,
          y: start,
          width: 4,
          height: bottom - start,
          fill: clusterColour(branch.cluster),
        }),
      );
      marks.push(caption(x(0) + 12, (start + bottom) / 2 + 4, `${topic} (${size})`));
      bottom += 4;
    }
    return middle;
  }

  place(root, false);
  for (const [name, count] of [
    ["coarse", coarse.length],
    ["fine", clusters.length],
  ]) {
    if (count < 2 || (name === "coarse" && count === clusters.length)) continue;
    const at = x((tree[root - count + 2].height + tree[root - count + 1].height) / 2);
    marks.push(
      el("svg:path.cut", { d: `M${at} ${TOP - 6}V${bottom}` }),
      caption(at, TOP - 10, `${name}: ${count}`, "middle"),
    );
  }
  return figure("Dendrogram", WIDTH, bottom + 4, marks);
}

export function elbowPlot({ errors, clusters }) {
  const [WIDTH, HEIGHT, LEFT, BOTTOM, TOP] = [460, 280, 52, 244, 14];
  const [high, low] = [errors[0], errors.at(-1)];
  const x = count => LEFT + ((count - 1) / Math.max(errors.length - 1, 1)) * (WIDTH - LEFT - 16);
  const y = error => BOTTOM - ((error - low) / (high - low || 1)) * (BOTTOM - TOP);
  const [cx, cy] = [x(clusters.length), y(errors[clusters.length - 1])];
  return figure(
    "Elbow plot",
    WIDTH,
    HEIGHT,
    el("svg:path", { d: `M${LEFT} ${TOP}V${BOTTOM}H${WIDTH - 16}` }),
    el("svg:path.curve", { d: `M${errors.map((error, place) => `${x(place + 1)} ${y(error)}`).join("L")}` }),
    el("svg:circle", { cx, cy, r: 5 }),
    caption(cx + 10, cy - 8, counted(clusters.length, "cluster")),
    [high, (high + low) / 2, low].map(error =>
      caption(LEFT - 6, y(error) + 4, error.toFixed(high < 50 ? 1 : 0), "end"),
    ),
    [1, Math.ceil(errors.length / 2), errors.length].map(count => caption(x(count), BOTTOM + 15, count, "middle")),
    caption((LEFT + WIDTH) / 2, HEIGHT - 4, "number of clusters", "middle"),
  );
}
