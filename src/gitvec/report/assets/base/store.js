// The one store of what the page shows. The address mirrors it, as #VIEW?KEY=VALUE, so that reload and Back restore a
// view and a link sends it. Views never keep such state themselves: they call `go`, and draw in a `watch`.

const watchers = new Set();
// Browsers ignore or refuse more than about a hundred changes of the address in ten seconds.
const [BURST, BURST_MS, SLOWED_MS] = [40, 10_000, 250];
let [recentWrites, slowedWrite] = [0, null];

/** `view`, and a text for each key that is set. */
export let state = fromAddress();

function fromAddress() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query.join("?"))), view };
}

const isSet = ([, value]) => value || value === 0;

/** An address stays in the browser's history and may be sent, so a URL in it loses its credentials. */
export function address({ view, ...keys }) {
  const entries = Object.entries(keys).filter(isSet);
  const query = new URLSearchParams(entries.map(([key, text]) => [key, `${text}`.replace(/(https?:\/\/)\S*@/i, "$1")]));
  return `#${view ?? ""}${entries.length ? `?${query}` : ""}`;
}

/** Change some keys; null removes one. With `replace`, Back does not stop at the state before. */
export function go(changes, { replace = false } = {}) {
  const before = address(state);
  if (!replace && slowedWrite) write("replaceState");
  const entries = Object.entries({ ...state, ...changes }).filter(isSet);
  state = Object.fromEntries(entries.map(([key, value]) => [key, `${value}`]));
  if (address(state) !== before) {
    if (replace && recentWrites >= BURST) slowedWrite ??= setTimeout(write, SLOWED_MS, "replaceState");
    else write(replace ? "replaceState" : "pushState");
  }
  for (const check of watchers) check();
}

function write(method) {
  clearTimeout(slowedWrite);
  slowedWrite = null;
  recentWrites++;
  setTimeout(() => recentWrites--, BURST_MS);
  history[method]("seen", "", address(state));
}

addEventListener("popstate", () => {
  const next = fromAddress();
  // The theme outlasts Back and links. Only a new address that names one changes it.
  state = { ...next, theme: (history.state ? null : next.theme) ?? state.theme };
  write("replaceState");
  for (const check of watchers) check();
});

/**
 * Call `draw(scope)` now, and whenever one of `keys` changes, until the AbortSignal `parent` ends.
 * Each call's scope ends before the next call, and with it the requests, listeners and watches that were tied to it.
 */
export function watch(parent, keys, draw) {
  let [seen, current] = [null, null];
  function check() {
    const now = JSON.stringify(keys ? keys.map(key => state[key]) : state);
    if (now === seen) return;
    current?.abort();
    [seen, current] = [now, new AbortController()];
    draw(current.signal);
  }
  if (parent.aborted) return;
  watchers.add(check);
  parent.addEventListener("abort", () => {
    watchers.delete(check);
    current.abort();
  });
  check();
}

/** The scope of what lasts as long as the page. */
export const always = new AbortController().signal;

/** Make a form field show and set a key. `also` holds keys to change with it. */
export function bound(scope, key, field, also = {}) {
  const replace = field.tagName === "INPUT"; // Each letter typed is not a step for Back.
  field.addEventListener("input", () => go({ [key]: field.value, ...also }, { replace }));
  watch(scope, [key], () => {
    if (field.value !== (state[key] ?? "")) field.value = state[key] ?? "";
  });
  return field;
}
