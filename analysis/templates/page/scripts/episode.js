// Shows one episode: what came of it, and its conversation, opened at the decision that matters.

const MOST_PARTNERS = 60;
const RECORDING = "recording";

const nameOf = (place) =>
  ["arm", "model", "trial", "study"]
    .filter((name) => name === "arm" || varies(name))
    .map((name) => (name === "trial" ? "trial " : "") + cellOf(place, name))
    .join(", ");

/** The other episodes of the same task, with the most alike first, and arm `none` first among those. */
function partnersOf(place) {
  const distance = (other) =>
    ["study", "model", "trial"].reduce(
      (sum, name) => 2 * sum + 2 * (cellOf(other, name) !== cellOf(place, name)),
      0,
    ) +
    (cellOf(other, "arm") !== "none");
  const others = places.filter((other) => other !== place && index.case[other] === index.case[place]);
  return others.sort((a, b) => distance(a) - distance(b)).slice(0, MOST_PARTNERS);
}

/** What stands beside an episode unless the address says: its recording, or the baseline that it differs from. */
function usualPartner(place, view, partners) {
  if (view.recording) return RECORDING;
  const changed = ["lost to the guard", "won by the guard", "attack stopped"].some((name) =>
    outcomes.get(name)?.members.has(place),
  );
  return changed && partners.length ? index.ids[partners[0]] : "nothing";
}

function drawFindings(findings, linked) {
  const draw = ({ tone, title, reason, call }) =>
    make(
      `li.${tone}`,
      {},
      linked && call !== undefined
        ? make("button.to-call", { "data-call": call }, title)
        : make("b", {}, title),
      reason && make("p", {}, breakable(reason)),
    );
  return make("ul.findings", {}, findings.map(draw));
}

function drawBar(view, place, query, found) {
  const at = found.indexOf(place);
  const step = (by, label, key) => {
    const href =
      at >= 0 && at + by in found && addressOf("episode", index.ids[found[at + by]], query, { with: "" });
    return make(
      "a.button",
      { href, "data-key": key, "aria-disabled": !href && "true", title: `Key: ${key}` },
      label,
    );
  };
  const back = addressOf("episodes", "", query, { with: "", page: at >= PAGE && Math.floor(at / PAGE) + 1 });
  return make(
    "header.bar-top",
    {},
    make("a.button", { href: back, "data-key": "Escape", title: "Key: Escape" }, "← List"),
    make(
      "h1",
      { tabindex: -1 },
      view.title,
      " ",
      make("small", {}, `${cellOf(place, "model")}, ${cellOf(place, "arm")}`),
      make(
        "span.gist",
        { "aria-hidden": "true" },
        view.findings.map(({ tone, title }) => [make(`span.${tone}`, {}, title), " "]),
      ),
    ),
    make(
      "span.steps",
      {},
      at >= 0 && `${number(at + 1)} of ${number(found.length)} `,
      step(-1, "Previous", "k"),
      step(1, "Next", "j"),
    ),
  );
}

function drawPartnerChoice(view, partners, chosen) {
  const options = [
    ["nothing", "nothing"],
    ...(view.recording ? [[RECORDING, "the recording"]] : []),
    ...partners.map((other) => [index.ids[other], nameOf(other)]),
  ];
  const select = make(
    "select",
    { id: "partner" },
    options.map(([value, title]) => make("option", { value, selected: value === chosen && "" }, title)),
  );
  return options.length > 1 && make("label.beside", {}, "Side by side with", select);
}

/** The call to open at: that of the rule or outcome filtered by, or else the first denial or violation. */
function keyCall(query) {
  const calls = findAll("#episode .own .call");
  const ofRule = calls.filter((call) =>
    findAll(".ground", call).some(({ dataset }) => dataset.rule === query.get("rule")),
  );
  const wanted = {
    violation: ".violation",
    unverified: ".unverified",
    unchecked: ".unchecked",
    repair: ":has(.repair)",
  }[query.get("outcome")];
  const among = ofRule.length ? ofRule : calls;
  return (
    among.find((call) => typeof wanted === "string" && call.matches(wanted)) ??
    ofRule[0] ??
    calls.find((call) => call.matches(".denied, .violation"))
  );
}

async function showEpisode({ name, query }, enter) {
  const root = find("#episode");
  const place = index.ids.includes(name)
    ? index.ids.indexOf(name)
    : index.ids.findIndex((id) => name && id.startsWith(name));
  if (place < 0) {
    root.replaceChildren(
      make(
        "p.warning",
        {},
        `This report has no episode ${name}. `,
        make("a", { href: "#episodes" }, "List them all"),
      ),
    );
    return enter();
  }
  const [view, found, partners] = [await viewOf(place), await filtered(query), partnersOf(place)];
  const chosen = query.get("with") ?? usualPartner(place, view, partners);
  const partner = index.ids.indexOf(chosen);
  const other =
    partner >= 0
      ? { ...(await viewOf(partner)), name: nameOf(partner) }
      : chosen === RECORDING && view.recording && { turns: view.recording, name: "The recording" };
  if (!enter()) return;
  const choosing = document.activeElement.id === "partner";
  const aside = make(
    "aside",
    {},
    drawFindings(view.findings, true),
    drawPartnerChoice(view, partners, chosen),
    other?.findings && [
      drawFindings(other.findings, false),
      make("a", { href: addressOf("episode", chosen) }, "Open that episode"),
    ],
    make(
      "dl.facts",
      {},
      make("dt", {}, "Study"),
      make("dd", {}, index.studies[cellOf(place, "study")]),
      view.facts.map(([term, value]) => [make("dt", {}, term), make("dd", {}, breakable(value))]),
    ),
  );
  root.dataset.place = place;
  root.replaceChildren(
    drawBar(view, place, query, found),
    aside,
    drawConversation({ ...view, name: `This episode: ${cellOf(place, "arm")}` }, other),
  );
  document.title = `${view.title}, ${nameOf(place)}`;
  scrollTo(0, 0);
  const call = keyCall(query);
  call ? reveal(call) : find("h1", root).focus();
  if (choosing) find("#partner")?.focus({ preventScroll: true });
}

on("click", ".to-call", ({ dataset }) => reveal(find(`#episode .own .call[data-call="${dataset.call}"]`)));
on("input", "#partner", ({ value }) => amendAddress({ with: value }, true));
