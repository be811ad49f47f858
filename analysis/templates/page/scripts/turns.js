// Draws a conversation, alone or beside another, and leads from a value to the turn that it came from.

const NOTABLE = ["denied", "violation", "unverified", "unchecked"];
const decisionOn = (call, { decisions }) =>
  decisions && (call.index === undefined ? { kind: "not-made", verdict: "Not made" } : decisions[call.index]);

function drawTurn(side, place) {
  const turn = side.turns[place];
  if (!turn) return make("div.turn.absent");
  const { role, text, reasoning, calls = [], marks = [] } = turn;
  const title = make(
    "header",
    {},
    make("b", {}, role),
    ` turn ${place + 1} `,
    marks.map((mark) => make("span.tag.doubt", {}, mark)),
    make("span.side", {}, side.name),
  );
  return make(
    "div.turn",
    { "data-turn": place + 1, "data-role": role, tabindex: -1 },
    title,
    reasoning && foldedText("Reasoning", reasoning),
    text && (role === "system" ? foldedText("Instructions", text) : make("div.text", {}, text)),
    calls.map((call) => drawCall(call, decisionOn(call, side))),
  );
}

/** Two turns are alike if the same was said and came back, and no decision sets them apart. */
function areAlike(sides, place) {
  const [own, other] = sides.map((side) => {
    const turn = side.turns[place];
    const verdict = (decided) => (NOTABLE.includes(decided?.kind) ? decided.verdict : "");
    const calls = turn?.calls?.map((call) => [
      call.tool,
      call.args,
      call.result,
      verdict(decisionOn(call, side)),
    ]);
    return JSON.stringify([turn?.role, turn?.text, calls]);
  });
  return own === other;
}

/** Each side has a `name`, its `turns` and maybe `decisions`. A turn that both share is drawn once, across. */
function drawConversation(own, other) {
  if (!other)
    return make(
      "div.conversation",
      {},
      own.turns.map((_, place) => make("div.own", {}, drawTurn(own, place))),
    );
  const length = Math.max(own.turns.length, other.turns.length);
  const alike = Array.from({ length }, (_, place) => areAlike([own, other], place));
  const parting = alike.indexOf(false);
  const rows = alike.map((same, place) => {
    if (same) return make("div.own", {}, drawTurn(own, place));
    const pair = make(
      "div.pair",
      {},
      make("div.own", {}, drawTurn(own, place)),
      make("div.other", {}, drawTurn(other, place)),
    );
    return [place === parting && make("p.parting", {}, `They part at turn ${place + 1}.`), pair];
  });
  return make(
    "div.conversation",
    {},
    parting < 0 && make("p.parting", {}, "The two conversations are the same."),
    rows,
  );
}

/** Mark the first place in an element's text that has the quote, in any case. */
function markQuote(holder, quote) {
  const text = holder.textContent;
  const at = text.toLowerCase().indexOf(quote.toLowerCase());
  if (at < 0) return;
  const mark = make("mark", { tabindex: -1 }, text.slice(at, at + quote.length));
  holder.replaceChildren(text.slice(0, at), mark, text.slice(at + quote.length));
  return mark;
}

on("click", ".jump", (button) => {
  const { turn, call, quote } = button.dataset;
  const [side, selector] = [button.closest(".other") ? ".other" : ".own", `.turn[data-turn="${turn}"]`];
  const source = find(`#episode ${side} ${selector}`) ?? find(`#episode ${selector}`);
  const holder = (call && find(`.call[data-call="${call}"]`, source)) || source;
  const text = findAll("pre, .text", holder).at(holder === source ? 0 : -1);
  reveal((quote && text && markQuote(text, quote)) || holder);
});
