// Reads the index of the episodes, and unpacks the rest on demand. An episode is known by its place in the index.

const index = JSON.parse(find("#index").textContent);
const starts = JSON.parse(find("#starts").textContent);
const chunks = findAll("script.chunk");
const unpacked = new Map();
const places = index.ids.map((_, place) => place);

/** Turn the distances between places into a set of places. */
function setOf(steps) {
  let place = 0;
  return new Set(steps.map((step) => (place += step)));
}

const outcomes = new Map(
  index.outcomes.map(([name, tone, steps]) => [name, { tone, members: setOf(steps) }]),
);
const rules = new Map(
  index.rules.map(([rule, kinds]) => [
    rule,
    new Map(Object.entries(kinds).map(([kind, steps]) => [kind, setOf(steps)])),
  ]),
);

const cellOf = (place, column) => index.columns[column].names[index.columns[column].codes[place]];
const varies = (column) => index.columns[column].names.length > 1;

function inflate(text) {
  const bytes = Uint8Array.from(atob(text.trim()), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** Return the packed value with this number. */
async function unpack(packed) {
  const chunk = starts.findLastIndex((start) => start <= packed);
  if (!unpacked.has(chunk)) unpacked.set(chunk, inflate(chunks[chunk].textContent));
  return (await unpacked.get(chunk))[packed - starts[chunk]];
}

/** Return an episode's view, with its long texts in place of their numbers. */
async function viewOf(place) {
  const view = structuredClone(await unpack(index.views[place]));
  const turns = [...view.turns, ...(view.recording ?? [])];
  for (const holder of turns.flatMap((turn) => [turn, ...(turn.calls ?? [])])) {
    for (const key of ["text", "reasoning", "result"]) {
      if (typeof holder[key] === "number") holder[key] = await unpack(holder[key]);
    }
  }
  if (place in index.labels) view.findings.push(...(await unpack(index.labels[place])));
  if (index.repeat[place]) view.title += `, repeat ${index.repeat[place]}`;
  return view;
}
