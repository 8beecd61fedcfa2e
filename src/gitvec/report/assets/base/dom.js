// Building blocks. Text only ever enters a page as a text node, so nothing from a repository can become markup.

// Control characters, and those that reorder a line unseen.
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the purpose.
const UNSAFE = /[\u0000-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;
export const plain = text =>
  String(text).replace(UNSAFE, found => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function fill(node, ...children) {
  const kept = children.flat(Infinity).filter(child => child || child === 0);
  node.replaceChildren();
  for (const child of kept) node.append(child instanceof Node ? child : plain(child));
  return node;
}

/** `el("button.primary", {onclick}, "Scan")`; the attributes may be left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

export const number = count => count.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const dotted = (...facts) => facts.filter(Boolean).join(" \u00b7 ");
export const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
export const notice = (title, ...advice) =>
  el(
    "div.notice",
    el("h2", title),
    advice.map(line => el("p", line)),
  );
export const failure = (title, error, ...more) =>
  el("div.notice.error", { role: "alert" }, el("h2", title), el("p", error.message), more);
export const waiting = text => el("div.notice.waiting", el("progress", { "aria-label": text }), el("p", text));
export const labelled = (label, field, kind = "") => el(`label.field.${kind}`, el("span", label), field);
export const chips = words =>
  el(
    "div.chips",
    words.map(word => el("span.chip", word)),
  );

export function meter(share, kind = "") {
  return el(`span.meter.${kind}`, el("span", { style: { width: `${Math.max(0, Math.min(1, share)) * 100}%` } }));
}

/** Fill `node` with what `make()` promises, or with its error and a way to retry, unless `scope` has ended by then. */
export async function load(scope, node, text, title, make) {
  fill(node, waiting(text));
  const retry = el("button", { onclick: () => load(scope, node, text, title, make) }, "Try again");
  const content = await make().catch(error => failure(title, error, retry));
  if (!scope.aborted) fill(node, content);
}

/** `choices` holds values, or pairs of a value and its label. */
export function choice(label, choices) {
  const options = choices.map(one => (Array.isArray(one) ? one : [one, one]));
  return el(
    "select",
    { "aria-label": label },
    options.map(([value, text]) => el("option", { value }, text)),
  );
}

export function download(name, text) {
  el("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: name }).click();
}

/** A canvas that fills its parent, and calls `draw(context, width, height)` when its size or the theme changes. */
export function surface(label, draw) {
  const canvas = el("canvas", { role: "img", "aria-label": label });
  let asked = false;
  canvas.redraw = () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      const { clientWidth: width, clientHeight: height } = canvas;
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      const context = canvas.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      if (width) draw(context, width, height);
    });
  };
  new ResizeObserver(canvas.redraw).observe(canvas);
  return canvas;
}

export function showTip(tip, event, ...content) {
  const box = fill(tip, content).parentNode.getBoundingClientRect();
  tip.hidden = !tip.childNodes.length;
  const [x, y] = [event.clientX - box.left, event.clientY - box.top];
  tip.style.left = `${x + tip.offsetWidth + 24 > box.width ? x - tip.offsetWidth - 12 : x + 12}px`;
  tip.style.top = `${Math.min(y + 12, box.height - tip.offsetHeight)}px`;
}
