// The address holds all that is shown, as `#VIEW/NAME?KEY=VALUE`, so reloading, Back and a copied link all work.

function currentAddress() {
  const [, view, name = "", query] = location.hash.match(/^#?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s);
  return { view, name: new URLSearchParams(`name=${name}`).get("name"), query: new URLSearchParams(query) };
}

/** Write an address. `changes` replace keys of the query, and an empty value removes its key. */
function addressOf(view, name = "", query = "", changes = {}) {
  const changed = new URLSearchParams(query);
  for (const [key, value] of Object.entries(changes)) value ? changed.set(key, value) : changed.delete(key);
  const text = changed.toString();
  return `#${view}${name && "/" + encodeURIComponent(name)}${text && "?" + text}`;
}

/** Change some keys of the current address. With `quietly`, Back does not stop at the old one. */
function amendAddress(changes, quietly = false) {
  const { view, name, query } = currentAddress();
  location[quietly ? "replace" : "assign"](addressOf(view || "overview", name, query, changes));
}
