// Scores along the history, with the releases.

import { colour, el, plain, showTip, surface } from "gitvec/dom.js";

export function timeline(all, pick) {
  const MARGIN = { left: 36, right: 14, top: 22, bottom: 20 };
  const dated = all.filter(row => row.time);
  const [first, last] = [Math.min, Math.max].map(end =>
    dated.reduce((time, row) => end(time, row.time), dated[0]?.time),
  );
  const highest = Math.ceil(10 * all.reduce((score, row) => Math.max(score, row.score), 0.1)) / 10;
  const releases = new Map(); // A release stands at the newest commit that it was the first to hold.
  for (const row of dated) if (row.tag) releases.set(row.tag, Math.max(row.time, releases.get(row.tag) ?? 0));
  let [shown, selected, x, y] = [[], null];

  const canvas = surface("Scores along the history", (context, width, height) => {
    x = time =>
      MARGIN.left + (last > first ? (time - first) / (last - first) : 0.5) * (width - MARGIN.left - MARGIN.right);
    y = score => height - MARGIN.bottom - (score / highest) * (height - MARGIN.top - MARGIN.bottom);
    const [line, muted, accent, hot] = ["line", "muted", "accent", "hot"].map(colour);
    const write = (text, left, top, textAlign) =>
      Object.assign(context, { fillStyle: muted, textAlign }).fillText(text, left, top);
    const rule = (...box) => Object.assign(context, { fillStyle: line }).fillRect(...box);
    context.font = "11px system-ui, sans-serif";
    for (const score of [0, highest / 2, highest]) {
      rule(MARGIN.left, y(score), width - MARGIN.left - MARGIN.right, 1);
      write(score.toFixed(2), MARGIN.left - 6, y(score) + 4, "right");
    }
    let free = 0;
    for (const [tag, time] of [...releases].sort((one, other) => one[1] - other[1])) {
      const room = context.measureText(tag).width;
      const left = Math.min(x(time) - room / 2, width - room - 4);
      const named = left > free;
      rule(x(time), named ? MARGIN.top - 5 : y(0) - 5, 1, named ? y(0) - MARGIN.top + 5 : 5);
      if (named) write(plain(tag), left, MARGIN.top - 9, "left");
      if (named) free = left + room + 18;
    }
    for (const share of dated.length ? [0, 0.25, 0.5, 0.75, 1] : []) {
      const time = first + share * (last - first);
      write(
        new Date(time).toISOString().slice(0, 10),
        x(time),
        height - 5,
        { 0: "left", 1: "right" }[share] ?? "center",
      );
    }
    const dot = (row, radius) => {
      context.beginPath();
      context.arc(x(row.time), y(row.score), radius, 0, 2 * Math.PI);
    };
    for (const row of shown) {
      const faint = row.score < highest / 8;
      Object.assign(context, { fillStyle: row.known.length ? hot : accent, globalAlpha: faint ? 0.35 : 0.85 });
      if (faint) context.fillRect(x(row.time) - 1, y(row.score) - 1, 2.5, 2.5);
      else {
        dot(row, 3);
        context.fill();
      }
    }
    if (!selected?.time) return;
    Object.assign(context, { strokeStyle: colour("text"), globalAlpha: 1, lineWidth: 1.5 });
    dot(selected, 6.5);
    context.stroke();
  });

  function near(event) {
    let [best, least] = [null, 10];
    for (const row of x ? shown : []) {
      const distance = Math.hypot(x(row.time) - event.offsetX, y(row.score) - event.offsetY);
      if (distance < least) [best, least] = [row, distance];
    }
    return best;
  }

  const tip = el("div.tip", { hidden: true });
  canvas.addEventListener("mousemove", event => {
    const row = near(event);
    canvas.style.cursor = row ? "pointer" : "";
    showTip(tip, event, row && [el("b", row.score.toFixed(3)), " ", row.subject.slice(0, 120)]);
  });
  canvas.addEventListener("mouseleave", () => {
    tip.hidden = true;
  });
  canvas.addEventListener("click", event => near(event) && pick(near(event)));
  return {
    node: el("div.timeline", canvas, tip),
    show(rows, current) {
      [shown, selected] = [rows.filter(row => row.time), current];
      canvas.redraw();
    },
  };
}
