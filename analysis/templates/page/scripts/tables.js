// Shows the chosen table, sorts tables by a column, and folds long ones.

const MOST_ROWS = 30;
const bodyRows = (root) =>
  findAll("tr:not(.heading)", root).filter((row) => row.parentElement.tagName === "TBODY");
const firstPlaces = new WeakMap();

/** Sort each group of rows by itself, since rows under different headings do not compare. */
function sortTable(table, column, descending) {
  const key = ({ cells: { [column]: cell } }) =>
    "order" in cell.dataset ? Number(cell.dataset.order) : cell.textContent;
  const compare = (a, b) => {
    if (a === "" || b === "") return (a === "") - (b === "");
    return (
      (descending ? -1 : 1) *
      (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b))
    );
  };
  for (const body of table.tBodies) {
    const rows = bodyRows(body);
    rows.forEach((row, place) => firstPlaces.has(row) || firstPlaces.set(row, place));
    rows.sort(
      (a, b) => (column < 0 ? 0 : compare(key(a), key(b))) || firstPlaces.get(a) - firstPlaces.get(b),
    );
    for (const row of rows) body.append(row);
  }
  findAll("thead th", table).forEach((header, place) => {
    header.ariaSort = place === column ? (descending ? "descending" : "ascending") : null;
  });
}

/** Hide all but the first rows of each group, unless `whole`. */
function foldTable(section, whole) {
  const folded = findAll("tbody", section).flatMap((body) => bodyRows(body).slice(MOST_ROWS));
  for (const row of bodyRows(section)) row.hidden = false;
  for (const row of folded) row.hidden = !whole;
  if (!folded.length) return;
  if (!find(".more", section)) find(".scroll", section).after(make("button.more"));
  find(".more", section).textContent = whole
    ? "Show fewer rows"
    : `Show all ${number(bodyRows(section).length)} rows`;
}

/** Arrange a view's tables as the address says: `sort.TABLE=COLUMN`, with a minus to descend, and `all.TABLE`. */
function arrangeTables(root, query) {
  for (const section of findAll("section.table:has(table)", root)) {
    const [table, sort] = [find("table", section), query.get(`sort.${section.dataset.name}`)];
    const column = Math.abs(parseInt(sort)) - 1;
    sortTable(table, column < table.rows[0].cells.length ? column : -1, sort?.startsWith("-"));
    foldTable(section, query.has(`all.${section.dataset.name}`));
  }
}

function showOverview({ query }) {
  arrangeTables(find("#overview"), query);
}

function showTable({ name, query }) {
  const links = findAll(".contents a");
  const link = links.find((each) => each.hash === `#tables/${name}`) ?? links[0];
  const chosen = link.hash.slice("#tables/".length);
  for (const each of links) each.ariaCurrent = each === link ? "page" : null;
  if (find("#chosen section")?.dataset.name !== chosen) {
    find("#chosen").replaceChildren(find(`section[data-name="${chosen}"]`).cloneNode(true));
    find(".contents").open = matchMedia("(min-width: 900px)").matches;
  }
  arrangeTables(find("#chosen"), query);
}

on("click", "section.table thead button", (button) => {
  const header = button.parentElement;
  const descending = header.ariaSort ? header.ariaSort === "ascending" : !header.matches(".text");
  amendAddress(
    { [`sort.${button.closest("section").dataset.name}`]: (descending ? -1 : 1) * (header.cellIndex + 1) },
    true,
  );
});

on("click", "section.table .more", (button) => {
  const key = `all.${button.closest("section").dataset.name}`;
  amendAddress({ [key]: currentAddress().query.has(key) ? "" : "1" }, true);
});
