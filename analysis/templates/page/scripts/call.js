// Draws one call: its arguments, the decision with its reasons, and the result.

const SHORT_TEXT = 280;

/** Show a long text as its first line, which opens to the whole. */
function foldedText(label, text, short = text.length <= SHORT_TEXT && text.split("\n").length <= 4) {
  if (short) return make("div.said", {}, make("span.label", {}, label), make("pre", {}, text || "(empty)"));
  const summary = make(
    "summary",
    {},
    make("span.label", {}, label),
    make("span.preview", {}, text.slice(0, 200)),
  );
  return make("details.said", {}, summary, make("pre", {}, text));
}

function drawArguments(args, repairs = []) {
  if (typeof args === "string") return foldedText("Malformed arguments", args);
  const paths = repairs.flatMap((repair) => repair.edits.map((edit) => edit.path));
  const edited = (name) =>
    paths.some((path) => path === name || path.startsWith(`${name}.`) || path.startsWith(`${name}[`));
  const rows = args.map(([name, value]) =>
    make(edited(name) ? "div.edited" : "div", {}, make("dt", {}, breakable(name)), make("dd", {}, value)),
  );
  return rows.length > 0 && make("dl.arguments", {}, rows);
}

function drawGround({ rule, hint, clause, whose }) {
  const link = make(
    "a.rule",
    { href: addressOf("episodes", "", "", { rule }), title: "List this rule's episodes" },
    rule,
  );
  return make(
    "div.ground",
    { "data-rule": rule },
    make("p", {}, link, whose && ` (${whose})`, `: ${hint}`),
    clause && make("p.clause", {}, clause),
  );
}

function drawRepair({ title, edits, changes = [] }) {
  const drawEdit = (edit) =>
    make(
      "p.edit",
      {},
      `${edit.path}: `,
      edit.old && make("del", {}, edit.old),
      edit.old && edit.new && " → ",
      edit.new && make("ins", {}, edit.new),
    );
  return make(
    "div.repair",
    {},
    make("b", {}, title),
    edits.map(drawEdit),
    changes.map((change) => make("p", {}, change)),
  );
}

function drawOrigin({ argument, value, trust, needs, sources }) {
  const drawSource = ({ name, turn, call, quote }, place) => [
    place > 0 && ", ",
    turn
      ? make(
          "button.jump",
          { "data-turn": turn, "data-call": call, "data-quote": quote },
          `${name}, turn ${turn}`,
        )
      : name,
  ];
  const standing = trust && ` Trust: ${trust}${needs && needs !== "external" ? `; needs ${needs}` : ""}.`;
  const from = sources.length ? sources.map(drawSource) : "no known source";
  return make(
    "li",
    {},
    `${argument} `,
    make("code", {}, value),
    " came from ",
    from,
    ".",
    standing && make("small", {}, standing),
  );
}

/** The origins that a denial's hints name are in view, and the rest are folded. */
function drawOrigins(origins, grounds) {
  const named = origins.filter(({ argument, value }) =>
    grounds.some(({ hint }) => hint.includes(`"${value}"`) || hint.includes(`${argument} (`)),
  );
  const rest = origins.filter((origin) => !named.includes(origin));
  const summary = make("summary", {}, `Where ${named.length ? "the other" : "its"} values came from`);
  return [
    named.length > 0 && make("ul.origins", {}, named.map(drawOrigin)),
    rest.length > 0 && make("details", {}, summary, make("ul.origins", {}, rest.map(drawOrigin))),
  ];
}

/** `decided` is absent in a recording, and for a call that the episode ended before. */
function drawCall(call, decided) {
  const {
    kind = "allowed",
    verdict,
    notes = [],
    grounds = [],
    advice = [],
    repairs = [],
    origins = [],
  } = decided ?? {};
  return make(
    `div.call.${kind}`,
    { "data-call": call.index, tabindex: -1 },
    make(
      "header",
      {},
      make("code.tool", {}, breakable(call.tool)),
      verdict && make("span.verdict", {}, verdict),
    ),
    drawArguments(call.args, repairs),
    notes.length > 0 && make("p.fate", {}, notes.join(" ")),
    grounds.map(drawGround),
    drawOrigins(origins, grounds),
    advice.map((line) => make("p.advice", {}, line)),
    repairs.map(drawRepair),
    call.result !== undefined &&
      (verdict === "Denied"
        ? foldedText("The agent was told", call.result, false)
        : foldedText(call.error ? "Error" : "Result", call.result)),
  );
}
