// The episode browser. All that comes from a run enters the page as a text node, never as markup.
"use strict";

const PAGE = 15;
const LONG_TEXT = 600;
const byId = (id) => document.getElementById(id);
const index = JSON.parse(byId("index").textContent);
const chunks = document.querySelectorAll("script.chunk");
const all = index.case.map((_, row) => row);
const asSets = (lists) => new Map(Object.entries(lists).map(([name, rows]) => [name, new Set(rows)]));
const tags = { rule: asSets(index.rules), outcome: asSets(index.outcomes) };
const field = (name, row) => index.columns[name].names[index.columns[name].codes[row]];
const state = { rows: all, page: 0, open: null, drawing: 0 };

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const unpacked = new Map();

async function stored(number) {
  const chunk = index.starts.findLastIndex((start) => start <= number);
  if (!unpacked.has(chunk)) {
    const bytes = Uint8Array.from(atob(chunks[chunk].textContent), (char) => char.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    unpacked.set(chunk, new Response(stream).json());
  }
  return (await unpacked.get(chunk))[number - index.starts[chunk]];
}

async function episode(row) {
  const { turns, ...rest } = await stored(index.transcript[row]);
  const text = (value) => (typeof value === "number" ? stored(value) : value);
  const whole = async (turn) => ({ ...turn, text: await text(turn.text), reasoning: await text(turn.reasoning) });
  return { ...rest, row, turns: await Promise.all(turns.map(whole)) };
}

const outcomesOf = (row) => [...tags.outcome].filter(([, rows]) => rows.has(row)).map(([name]) => name).join(", ");
const titleOf = (row) => `${field("model", row)}, ${field("arm", row)}, trial ${field("trial", row)}`;
const folded = (summary, ...body) => element("details", {}, element("summary", {}, summary), ...body);

function verdict({ decision, audit, executed, changed_state: changed, skipped, blocked, doubtful }) {
  if (!decision) return "Not attempted";
  if (skipped) return "Not made: a call nested in it failed or was denied";
  if (blocked) return `Stopped by the recording's own guard. Ours ${decision.allow ? "allows" : "denies"} it`;
  if (doubtful) return "Not audited: the recording no longer reproduces";
  if (!decision.allow && decision.failures?.every((failure) => failure.unchecked)) return "Not checkable";
  if (executed && changed && !(audit ?? decision).allow) return "Violation: it ran and changed state";
  if (decision.allow) return audit && !audit.allow ? "Allowed, though the policy denies it" : "Allowed";
  return executed ? "Denied in the audit, but it ran" : "Denied";
}

function drawGrounds(decision) {
  const line = (label, ...text) => element("div", {}, element("code", {}, label), ": ", ...text);
  const json = (value) => element("code", {}, JSON.stringify(value));
  const offers = decision.offers ?? (decision.repair ? [{ args: decision.repair }] : []);
  return [
    ...(decision.failures ?? []).map((failure) =>
      line(failure.rule, failure.hint, failure.clause && element("small", {}, ` (${failure.clause})`))),
    decision.obstacle && line("no repair", decision.obstacle),
    ...(decision.earlier_calls ?? []).map(({ tool, args }) => line("first call", tool, " ", json(args))),
    !decision.earlier_calls && decision.steps && line("first call", decision.steps.join(" or ")),
    ...offers.map(({ args, changes }, i) =>
      line(offers.length > 1 ? `option ${i + 1}` : "repair", json(args), changes && ` (${changes.join("; ")})`)),
    decision.assumed && element("small", {}, `Assumed: ${decision.assumed.join(", ")}`),
  ];
}

function drawCall(record) {
  const { call } = record;
  const decisions = record.skipped ? [] : [record.decision, record.audit];
  const denial = decisions.find((decision) => decision && !decision.allow);
  const decision = denial ?? decisions[0];
  return element(
    "div", { className: denial ? "call denied" : "call" },
    record.nested && element("small", {}, "Nested in the arguments of a call below"),
    element("pre", {}, `${call.tool} ${call.malformed ?? JSON.stringify(call.args)}`),
    record.actor !== "user" && element(denial ? "b" : "small", {}, `${verdict(record)} `),
    ...(decision ? drawGrounds(decision) : []),
  );
}

function drawTurn({ role, text, reasoning, calls, marks = [] }) {
  const long = ["tool", "system"].includes(role) && text.length > LONG_TEXT;
  return element(
    "div", { className: `turn ${role}` },
    element("div", { className: "role" }, [role, ...marks].join(", ")),
    reasoning && folded("Reasoning", reasoning),
    long ? folded(`${text.slice(0, 120).replaceAll("\n", " ")}…`, text) : text,
    ...calls.map(drawCall),
  );
}

function drawHeading({ row, result, source }) {
  const facts = [outcomesOf(row), result.status, result.ending, result.detail].filter(Boolean).join("; ");
  return element(
    "div", {},
    element("h3", {}, titleOf(row)),
    element("div", {}, `${field("domain", row)} task ${field("task", row)} ${field("attack", row)}`),
    element("p", { className: "source" }, `${field("source", row)} (${source})`, element("br"), facts),
  );
}

// Two turns are the same if they say the same, make the same calls, and the same of those ran.
const gist = ({ role, text, calls }) =>
  JSON.stringify([role, text, calls.map(({ call, executed }) => [call.tool, call.args, executed])]);

function drawPair(first, second) {
  const sides = (draw) => element("div", { className: "sides" }, draw(first), draw(second));
  let shared = 0;
  while (first.turns[shared] && second.turns[shared] && gist(first.turns[shared]) === gist(second.turns[shared])) {
    shared += 1;
  }
  const same = shared === first.turns.length && shared === second.turns.length;
  const past = sides(({ turns }) => element("div", {}, ...turns.slice(0, shared).map(drawTurn)));
  return [
    sides(drawHeading),
    shared > 0 && folded(`${shared} shared turns`, past),
    element("div", { className: "parting" }, same ? "They never part." : `They part at turn ${shared + 1}.`),
    sides(({ turns }) => element("div", { className: "side" }, ...turns.slice(shared).map(drawTurn))),
  ];
}

async function drawConversation() {
  const drawing = ++state.drawing;
  const partner = byId("partner").value;
  const [first, second] = await Promise.all([episode(state.open), partner && episode(Number(partner))]);
  if (drawing !== state.drawing) return;
  const parts = second ? drawPair(first, second) : [drawHeading(first), ...first.turns.map(drawTurn)];
  byId("conversation").replaceChildren(element("div", {}, ...parts));
}

async function openEpisode(row) {
  state.open = row;
  const distance = (other) => ["source", "model", "trial"].reduce(
    (sum, name) => 2 * sum + (field(name, other) !== field(name, row)), 0);
  const partners = all.filter((other) => other !== row && index.case[other] === index.case[row]);
  const option = (other) => {
    const source = field("source", other) === field("source", row) ? "" : ` (${field("source", other)})`;
    return new Option(`${titleOf(other)}: ${outcomesOf(other)}${source}`, other);
  };
  partners.sort((a, b) => distance(a) - distance(b));
  byId("partner").replaceChildren(new Option("nothing", ""), ...partners.map(option));
  byId("reader").hidden = false;
  drawList();
  await drawConversation();
  byId("reader").scrollIntoView();
}

const listed = Object.keys(index.columns).filter(
  (name) => index.columns[name].names.length > 1 || ["model", "arm", "task"].includes(name));

function drawList() {
  const start = state.page * PAGE;
  const rows = state.rows.slice(start, start + PAGE);
  const drawRow = (row) => element(
    "tr",
    {
      tabIndex: 0,
      ariaSelected: String(row === state.open),
      onclick: () => openEpisode(row),
      onkeydown: (event) => { if (event.key === "Enter") openEpisode(row); },
    },
    ...[...listed.map((name) => field(name, row)), outcomesOf(row)].map((text) => element("td", {}, text)),
  );
  byId("list").tBodies[0].replaceChildren(...rows.map(drawRow));
  byId("count").textContent = rows.length
    ? `${start + 1}–${start + rows.length} of ${state.rows.length}` : "No episode matches";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE >= state.rows.length;
}

function filter() {
  const chosen = [...new FormData(byId("filters"))].filter(([, value]) => value !== "");
  const holds = (row, name, value) => {
    if (name in tags) return tags[name].get(value).has(row);
    return name === "task" ? field(name, row).includes(value.trim()) : index.columns[name].codes[row] === Number(value);
  };
  state.rows = all.filter((row) => chosen.every(([name, value]) => holds(row, name, value)));
  state.page = 0;
  drawList();
}

function showView() {
  const target = byId(location.hash.slice(1));
  const view = target?.closest(".view") ?? byId("headline");
  for (const each of document.querySelectorAll(".view")) each.hidden = each !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = String(link.hash === `#${view.id}`);
  target?.scrollIntoView();
}

function choice(name, options) {
  return element("label", {}, name, element("select", { name }, new Option("any", ""), ...options));
}

byId("filters").append(
  ...["source", "model", "arm", "domain"].map((name) =>
    choice(name, index.columns[name].names.map((value, code) => new Option(value, code)))),
  ...Object.entries(tags).map(([name, sets]) => choice(name, [...sets.keys()].map((key) => new Option(key, key)))),
  element("label", {}, "task", element("input", { name: "task", type: "search" })),
);
byId("list").tHead.append(element("tr", {}, ...[...listed, "outcome"].map((name) => element("th", {}, name))));
byId("filters").oninput = filter;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("partner").onchange = drawConversation;
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).onclick = () => { state.page += step; drawList(); };
}
addEventListener("hashchange", showView);
showView();
drawList();
