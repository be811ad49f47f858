// Lists the filtered episodes, a page at a time.

const PAGE = 50;
// Of two outcomes that say nearly the same, a row shows only the more telling.
const IMPLIED = {
  failure: "lost to the guard",
  success: "won by the guard",
  "attack failed": "attack stopped",
  labelled: "against a label",
};
const LISTED = ["model", "arm", "trial", "study"].filter(varies);

function outcomeTags(place) {
  const has = (name) => outcomes.get(name)?.members.has(place);
  const shown = [...outcomes].filter(([name]) => has(name) && !has(IMPLIED[name]));
  return shown.map(([name, { tone }]) => [make(`span.tag.${tone}`, {}, name), " "]);
}

function listRow(place, query) {
  const attack = cellOf(place, "attack");
  const href = addressOf("episode", index.ids[place], query, { page: "" });
  const link = make(
    "a",
    { href, "data-place": place },
    breakable(`${cellOf(place, "domain")} ${cellOf(place, "task")}`),
  );
  const broken = [...rules].filter(([, kinds]) => [...kinds.values()].some((members) => members.has(place)));
  return make(
    "tr",
    {},
    make("td.task", {}, link, attack && make("small", {}, breakable(attack))),
    make("td.outcome", {}, outcomeTags(place)),
    make(
      "td.rules",
      {},
      broken.map(([rule]) => make("div", {}, breakable(rule))),
    ),
    LISTED.map((name) => make(`td.${name}`, {}, breakable(cellOf(place, name)))),
  );
}

/** Say which figure the listed episodes are behind: by its label, or by its table, column and row. */
function describeFigure(link) {
  const cell = link.closest("td");
  if (!cell) return link.dataset.label;
  const section = cell.closest("section");
  const column = findAll("thead th", section)[cell.cellIndex].textContent;
  const names = [
    find(".heading", cell.closest("tbody")),
    ...findAll(".text:not(.listing)", cell.parentElement),
  ];
  const row = names
    .map((each) => each?.textContent)
    .filter((text) => text && text.length < 80)
    .join(", ");
  return `${column}${link.dataset.label ? `, ${link.dataset.label}` : ""}, for ${row}, in “${find("h2", section).textContent}”`;
}

function showSelection(query) {
  const [banner, figure] = [find("#selection"), figureOf(query)];
  banner.hidden = !query.has("of");
  const said = figure
    ? ["The episodes behind ", make("b", {}, figure.textContent), `: ${describeFigure(figure)}. `]
    : ["This report has no such figure. "];
  banner.replaceChildren(
    ...said,
    make("a", { href: addressOf("episodes", "", query, { of: "", page: "" }) }, "Show all"),
  );
}

async function showList({ query }, enter) {
  const found = await filtered(query);
  if (!enter()) return;
  const last = Math.max(1, Math.ceil(found.length / PAGE));
  const page = Math.min(Math.max(1, parseInt(query.get("page")) || 1), last);
  const shown = found.slice((page - 1) * PAGE, page * PAGE);
  setFilters(query);
  showSelection(query);
  const range =
    last > 1 ? `${number((page - 1) * PAGE + 1)}–${number((page - 1) * PAGE + shown.length)} of ` : "";
  find("#count").textContent = `${range}${number(found.length)} episode${found.length === 1 ? "" : "s"}`;
  findAll("#pages button").forEach((button, next) => {
    button.dataset.page = next ? Math.min(page + 1, last) : Math.max(page - 1, 1);
    button.ariaDisabled = Number(button.dataset.page) === page;
  });
  find("#pages").hidden = last === 1;
  find("#list tbody").replaceChildren(...shown.map((place) => listRow(place, query)));
}

function buildList() {
  const titles = ["task", "outcome", "rules", ...LISTED].map((name) =>
    make("th", { scope: "col" }, name[0].toUpperCase() + name.slice(1)),
  );
  find("#list thead").append(make("tr", {}, titles));
  find("#pages").append(make("button", {}, "Previous"), make("button", {}, "Next"));
}

on("click", "#pages button", ({ dataset }) =>
  amendAddress({ page: dataset.page === "1" ? "" : dataset.page }),
);
on(
  "click",
  "#list tbody tr",
  (row, event) => event.target.closest("a") || getSelection().toString() || find("a", row).click(),
);
