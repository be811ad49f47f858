// Finds the episodes that an address asks for, and keeps the controls in step with it.

const CHOICES = ["study", "model", "arm", "domain", "attack"].filter(varies);
const NO_VALUE = "(none)";

/** A rule's episodes: those in which it had this outcome, if it can have it, and otherwise all. */
function episodesOfRule(rule, outcome) {
  const kinds = rules.get(rule) ?? new Map();
  if (["violation", "denial", "unchecked"].includes(outcome)) return kinds.get(outcome) ?? new Set();
  return new Set([...kinds.values()].flatMap((members) => [...members]));
}

/** A word matches in any case, and a number only whole. A bare number is looked for in the task alone. */
function searchFor(word) {
  const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = new RegExp(
    `${/^\d/.test(word) ? "(?<!\\d)" : ""}${escaped}${/\d$/.test(word) ? "(?!\\d)" : ""}`,
    "i",
  );
  const bare = /^\d+$/.test(word);
  const columns = (bare ? ["task"] : ["task", "attack", "domain", "model", "arm"]).map(
    (name) => index.columns[name],
  );
  const matched = columns.map(({ names }) => names.map((name) => pattern.test(name)));
  const byRule = bare
    ? []
    : [...rules.keys()].filter((rule) => pattern.test(rule)).map((rule) => episodesOfRule(rule));
  const id = word.length > 5 && word.toLowerCase();
  return (place) =>
    columns.some(({ codes }, column) => matched[column][codes[place]]) ||
    byRule.some((members) => members.has(place)) ||
    (id && index.ids[place].startsWith(id));
}

/** The link of the figure whose episodes are listed, if the address names one. */
const figureOf = (query) =>
  query.has("of") && find(`a[data-set][href="#episodes?of=${CSS.escape(query.get("of"))}"]`);

async function filtered(query) {
  const [rule, outcome, figure] = [query.get("rule"), query.get("outcome"), figureOf(query)];
  const sets = [];
  if (query.has("of")) sets.push(setOf(figure ? await unpack(Number(figure.dataset.set)) : []));
  if (rule) sets.push(episodesOfRule(rule, outcome));
  if (outcome) sets.push(outcomes.get(outcome)?.members ?? new Set());
  const tests = [
    ...sets.map((members) => (place) => members.has(place)),
    ...CHOICES.filter((name) => query.has(name)).map((name) => {
      const wanted = query.get(name);
      return (place) => (cellOf(place, name) || NO_VALUE) === wanted;
    }),
    ...(query.get("q") ?? "").split(/\s+/).filter(Boolean).map(searchFor),
  ];
  return places.filter((place) => tests.every((test) => test(place)));
}

function choice(name, values, title = (value) => value) {
  const options = values.map((value) => make("option", { value }, title(value)));
  const select = make("select", { name }, make("option", { value: "" }, "all"), options);
  return values.length > 0 && make("label", {}, name[0].toUpperCase() + name.slice(1), select);
}

function buildFilters() {
  const search = make("input", { name: "q", type: "search", placeholder: "task, model, rule or id" });
  const namesOf = (name) => index.columns[name].names.map((each) => each || NO_VALUE).sort(collator.compare);
  const controls = [
    make("label.search", {}, "Search", search),
    choice("outcome", [...outcomes.keys()]),
    choice("rule", [...rules.keys()]),
    ...CHOICES.map((name) =>
      choice(name, namesOf(name), name === "study" ? (each) => index.studies[each] : undefined),
    ),
    make("a.clear", { href: "#episodes" }, "Clear"),
  ];
  find("#filters").append(...controls.filter(Boolean));
}

function setFilters(query) {
  for (const control of find("#filters").elements) {
    const value = query.get(control.name) ?? "";
    if (control.value !== value) control.value = value;
  }
  find("#filters .clear").hidden = [...query.keys()].every((key) => key === "page");
}

on("input", "#filters [name]", ({ name, value }) => amendAddress({ [name]: value, page: "" }, name === "q"));
on("submit", "#filters", (_, event) => event.preventDefault());
