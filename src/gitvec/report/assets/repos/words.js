// Search texts by words, in the browser.

const wordsOf = text => text.toLowerCase().match(/[\p{L}\p{N}+#]+/gu) ?? [];
const FILLERS = new Set(["a", "an", "and", "for", "in", "of", "the", "to", "with"]);
/** "parsing" then finds "parser", and "libraries" finds "library". */
const stem = word => word.replace(/^(.{4,}?)(ing|ers?|ies|ed|es|e|s|y)$/, "$1");

/** Return a function that gives the places of the items with the most words of a query, those with it in their name first. */
export function wordSearch(names, descriptions) {
  let items = null;
  return query => {
    items ??= names.map((name, place) => [name.toLowerCase(), ` ${wordsOf(descriptions[place]).join(" ")}`]);
    const typed = wordsOf(query);
    const telling = typed.filter(word => !FILLERS.has(word));
    const stems = (telling.length ? telling : typed).map(stem);
    const hits = items.map(([name, description], place) => ({
      place,
      inName: stems.filter(word => name.includes(word)).length,
      inAll: stems.filter(word => name.includes(word) || description.includes(` ${word}`)).length,
    }));
    const most = hits.reduce((count, hit) => Math.max(count, hit.inAll), 1);
    const best = hits.filter(hit => hit.inAll === most).sort((one, other) => other.inName - one.inName);
    return { places: best.map(hit => hit.place), isWhole: most === stems.length };
  };
}
