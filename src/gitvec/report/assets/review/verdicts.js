// The reviewer's verdicts. A decision waits in the browser's storage until it is saved, so that neither a stopped
// server nor a reload loses it, and every tab sees it. See `Decision` in web/reviews.py for what decisions mean.

import { counted, el, fill } from "gitvec/base/dom.js";
import { isLasting, storage, storedItems } from "gitvec/base/storage.js";

const UNSAVED = "gitvec unsaved ";
const [BATCH, RETRY_MS] = [1000, 1500];

/** `save(decisions)` stores them, and promises every commit's verdict. The result emits "change". */
export function verdictBook(save) {
  const book = new EventTarget();
  const made = []; // This tab's decisions, which are the only ones that it may undo.
  let [saved, unsaved, error, saving, isDue, retry, clock] = [{}, new Map(), null, null, false, null, 0];

  function changed() {
    unsaved = new Map(storedItems(UNSAVED).map(([, item]) => [item.commit, item.becomes]));
    book.dispatchEvent(new Event("change"));
  }

  async function saveAll() {
    while (isDue) {
      const batch = storedItems(UNSAVED).slice(0, BATCH);
      isDue = batch.length === BATCH;
      try {
        saved = await save(batch.map(([, item]) => item));
        for (const [key] of batch) delete storage[key];
        error = null;
      } catch (caught) {
        [error, isDue] = [caught, false];
        retry = setTimeout(sync, RETRY_MS);
      }
      changed();
    }
    saving = null;
  }

  /** Save what is waiting, and learn what other tabs have decided. */
  function sync() {
    clearTimeout(retry);
    isDue = true;
    saving ??= Promise.resolve().then(saveAll);
    return saving;
  }

  function send(decision, becomes) {
    clock = Math.max(clock + 1, Date.now());
    storage[`${UNSAVED}${decision.id} ${decision.undone}`] = JSON.stringify({ ...decision, becomes, time: clock });
    changed();
    sync();
  }

  addEventListener("storage", event => event.key?.startsWith(UNSAVED) && sync());
  addEventListener("focus", sync);
  addEventListener("beforeunload", event => !isLasting && made.length && event.preventDefault());
  const of = ({ commit }) => (unsaved.has(commit) ? unsaved.get(commit) : saved[commit]) ?? null;
  changed();
  return Object.assign(book, {
    of,
    sync,
    isUnsaved: ({ commit }) => unsaved.has(commit),
    status: () => ({ unsaved: [...unsaved.keys()], error }),
    /** A null `label` clears the verdict. */
    decide(row, label) {
      const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
      const decision = { id, repo: row.repo, commit: row.commit, label, undone: false };
      made.push({ decision, before: of(row) });
      send(decision, label);
    },
    /** Take back the last decision on one of the commits for which `isHere` holds, and return that commit. */
    undo(isHere) {
      const place = made.findLastIndex(({ decision }) => isHere(decision.commit));
      if (place < 0) return null;
      const [{ decision, before }] = made.splice(place, 1);
      send({ ...decision, undone: true }, of(decision) === decision.label ? before : of(decision));
      return decision.commit;
    },
    /** Promise that nothing is unsaved. */
    async settled() {
      await sync();
      if (error) throw error;
    },
  });
}

/** A warning that names every verdict that could not be saved, for as long as that is so. */
export function unsavedBanner(book) {
  const banner = el("p.banner", { role: "alert", hidden: true });
  book.addEventListener("change", () => {
    const { unsaved, error } = book.status();
    banner.hidden = !(error && unsaved.length);
    const ids = unsaved.map(commit => commit.slice(0, 8)).join(", ");
    const text = `${counted(unsaved.length, "verdict")} not saved yet. ${error?.message}`;
    const whole = banner.hidden ? "" : `${text} This browser keeps them and tries again: ${ids}`;
    if (banner.textContent !== whole) fill(banner, whole); // A screen reader would repeat it at each retry.
  });
  return banner;
}
