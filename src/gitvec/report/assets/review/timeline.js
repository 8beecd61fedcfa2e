// Scores along the history, with the releases.

import { colour, el, plain, showTip, surface } from "gitvec/base/dom.js";

const rankOf = row => row.match?.probability ?? row.score;
const day = time => new Date(time).toISOString().slice(0, 10);

/** The axes span the rows that were last given to `show`. */
export function timeline(pick) {
  const MARGIN = { left: 44, right: 16, top: 22, bottom: 20 };
  let [shown, selected, first, last, highest, releases, x, y] = [[], null, 0, 0, 1, []];

  function show(rows) {
    shown = rows.filter(row => row.time && rankOf(row) !== null);
    [first, last] = [Math.min, Math.max].map(end => shown.reduce((time, row) => end(time, row.time), shown[0]?.time));
    highest = Math.ceil(10 * shown.reduce((score, row) => Math.max(score, rankOf(row)), 0.1)) / 10;
    const newest = new Map(); // A release stands at the newest commit that it was the first to hold.
    for (const row of shown) if (row.tag) newest.set(row.tag, Math.max(row.time, newest.get(row.tag) ?? 0));
    releases = [...newest].sort((one, other) => one[1] - other[1]);
    canvas.setAttribute("aria-label", shown.length ? `Scores from ${day(first)} to ${day(last)}` : "No scores");
    canvas.redraw();
  }

  const canvas = surface("Scores along the history", (context, width, height) => {
    x = time =>
      MARGIN.left + (last > first ? (time - first) / (last - first) : 0.5) * (width - MARGIN.left - MARGIN.right);
    // Most scores are small, and a square root spreads them out.
    y = score => height - MARGIN.bottom - Math.sqrt(score / highest) * (height - MARGIN.top - MARGIN.bottom);
    const [line, muted, accent, hot] = ["line", "muted", "accent", "hot-mark"].map(colour);
    const write = (text, left, top, textAlign) =>
      Object.assign(context, { fillStyle: muted, textAlign }).fillText(text, left, top);
    const rule = (...box) => Object.assign(context, { fillStyle: line }).fillRect(...box);
    context.font = "11px system-ui, sans-serif";
    for (const score of [0, highest / 4, highest]) {
      rule(MARGIN.left, y(score), width - MARGIN.left - MARGIN.right, 1);
      write(score.toFixed(2), MARGIN.left - 6, y(score) + 4, "right");
    }
    let free = 0;
    for (const [tag, time] of releases) {
      const room = context.measureText(tag).width;
      const left = Math.min(x(time) - room / 2, width - room - 4);
      const named = left > free;
      rule(x(time), named ? MARGIN.top - 5 : y(0) - 5, 1, named ? y(0) - MARGIN.top + 5 : 5);
      if (named) write(plain(tag), left, MARGIN.top - 9, "left");
      if (named) free = left + room + 18;
    }
    const shares = last > first ? (width > 600 ? [0, 0.25, 0.5, 0.75, 1] : [0, 0.5, 1]) : [0.5];
    for (const share of shown.length ? shares : []) {
      const time = first + share * (last - first);
      write(day(time), x(time), height - 5, { 0: "left", 1: "right" }[share] ?? "center");
    }
    const dot = (row, radius) => {
      context.beginPath();
      context.arc(x(row.time), y(rankOf(row)), radius, 0, 2 * Math.PI);
    };
    for (const row of shown) {
      const faint = rankOf(row) < highest / 8 && shown.length > 60;
      Object.assign(context, { fillStyle: row.known.length ? hot : accent, globalAlpha: faint ? 0.35 : 0.85 });
      if (faint) context.fillRect(x(row.time) - 1, y(rankOf(row)) - 1, 2.5, 2.5);
      else {
        dot(row, 3);
        context.fill();
      }
    }
    if (!shown.includes(selected)) return;
    Object.assign(context, { strokeStyle: colour("text"), globalAlpha: 1, lineWidth: 1.5 });
    dot(selected, 6.5);
    context.stroke();
  });

  function near(event) {
    let [best, least] = [null, 10];
    for (const row of x ? shown : []) {
      const distance = Math.hypot(x(row.time) - event.offsetX, y(rankOf(row)) - event.offsetY);
      if (distance < least) [best, least] = [row, distance];
    }
    return best;
  }

  const tip = el("div.tip", { hidden: true });
  canvas.addEventListener("mousemove", event => {
    const row = near(event);
    canvas.style.cursor = row ? "pointer" : "";
    showTip(tip, event, row && [el("b", rankOf(row).toFixed(3)), " ", row.subject.slice(0, 120)]);
  });
  canvas.addEventListener("mouseleave", () => {
    tip.hidden = true;
  });
  canvas.addEventListener("click", event => near(event) && pick(near(event)));
  return {
    node: el("div.timeline", canvas, tip),
    show,
    mark(row) {
      selected = row;
      canvas.redraw();
    },
  };
}
