// What the browser keeps between visits. Some browsers deny that to a file, and it then lasts until the page closes.

function opened() {
  try {
    return localStorage ?? {};
  } catch {
    return {};
  }
}

export const storage = opened();
export const isLasting = storage instanceof Storage;

/** Return the key and object of each item whose key starts with `prefix`, in the order of their `time`. */
export const storedItems = prefix =>
  Object.keys(storage)
    .filter(key => key.startsWith(prefix))
    .map(key => [key, JSON.parse(storage[key] ?? "null")])
    .filter(([, item]) => item)
    .sort(([, one], [, other]) => one.time - other.time);
