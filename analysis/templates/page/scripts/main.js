// Shows the view that the address names, and keeps the focus and the keyboard with it.

const VIEWS = new Map(
  Object.entries({
    overview: showOverview,
    tables: showTable,
    episodes: showList,
    episode: showEpisode,
    provenance() {},
  }),
);
const TITLE = document.title;
// By address, how far each view was scrolled and the link by which it was left.
const visits = new Map();
let shown = {};

/** Come back to where the reader was: the row of the episode that they leave, or the link that they followed. */
function restoreFocus(root, left) {
  const { scroll = 0, link } = visits.get(location.hash) ?? {};
  scrollTo(0, scroll);
  const row = left === "episode" && find(`a[data-place="${find("#episode").dataset.place}"]`, root);
  if (row) row.focus();
  else (root.contains(link ?? null) ? link : root).focus({ preventScroll: true });
}

async function route() {
  const address = currentAddress();
  const view = VIEWS.has(address.view) ? address.view : "overview";
  const left = shown;
  const visit = (shown = { ...left });
  const root = find(`#${view}`);
  const enter = () => {
    for (const each of findAll(".view")) each.hidden = each !== root;
    for (const link of findAll(".top a")) link.ariaCurrent = link.hash.startsWith(`#${view}`) ? "page" : null;
    document.title = TITLE;
    return true;
  };
  // A view that has to unpack something enters when it is ready, unless the reader has moved on.
  if (!view.startsWith("episode")) enter();
  await VIEWS.get(view)(address, () => visit === shown && enter());
  if (visit !== shown) return;
  Object.assign(shown, { view, name: address.name });
  if (view !== "episode" && (left.view !== view || left.name !== address.name)) restoreFocus(root, left.view);
}

on("click", "a[href^='#']", (link) => visits.set(location.hash, { scroll: scrollY, link }));

on("keydown", "body", (_, event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  if (shown.view === "episode") find(`#episode a[href][data-key="${CSS.escape(event.key)}"]`)?.click();
  if (shown.view !== "episodes") return;
  if (event.key === "/") {
    event.preventDefault();
    find("[name=q]").focus();
  } else if (event.key === "j" || event.key === "k") {
    const links = findAll("#list a");
    links[Math.max(0, links.indexOf(event.target) + (event.key === "j" ? 1 : -1))]?.focus();
  }
});

history.scrollRestoration = "manual";
buildFilters();
buildList();
addEventListener("hashchange", route);
addEventListener("pageshow", (event) => event.persisted && route());
route();
