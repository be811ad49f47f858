"""Writes the view of an episode for a terminal.

Every line of what a model, a user or a tool wrote is behind a bar, and control characters are shown as
escapes. So such text can neither drive the terminal nor pass for a decision.
"""

import re
from collections.abc import Iterator

from lgbench.analysis.episode import View
from lgbench.analysis.episode.decisions import Decided
from lgbench.analysis.episode.edits import written
from lgbench.analysis.episode.transcript import Made
from lgbench.guards.wording import counted

_MOST_CHARACTERS, _MOST_LINES = 300, 4


def _inert(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _quoted(text: str, indent: str, whole: bool) -> Iterator[str]:
    shown = text if whole else "\n".join(text[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    yield from (f"{indent}| {line.expandtabs(4)}" for line in re.split(r"\r?\n", shown) if text)
    if len(shown) < len(text):
        yield f"{indent}({counted(len(text) - len(shown), 'more character[s]; --full prints [it|them]')})"


def _decision(decided: Decided) -> Iterator[str]:
    if decided.kind != "allowed" or decided.notes:
        yield " ".join([f"{decided.verdict.upper()}.", *decided.notes])
    for ground in decided.grounds:
        yield f"- {ground.rule}{f' ({ground.whose})' * bool(ground.whose)}: {ground.hint}"
    for origin in decided.origins:
        sources = ", ".join(s.name + f" in turn {s.turn}" * bool(s.turn) for s in origin.sources)
        yield f"{origin.argument} {written(origin.value)} came from {sources or 'no known source'}"
    yield from decided.advice
    for repair in decided.repairs:
        yield repair.title
        yield from (f"  {e.path}: {e.old or '(none)'} -> {e.new or '(removed)'}" for e in repair.edits)
        yield from (f"  {change}" for change in repair.changes)


def _call(made: Made, view: View, full: bool) -> Iterator[str]:
    number = "" if made.index is None else f" {made.index}"
    yield f"  call{number}: {made.tool} {written(made.args)}"
    lines = ["NOT MADE."] if made.index is None else _decision(view.decisions[made.index])
    yield from (f"    {line}" for line in lines)
    yield from _quoted(made.result or "", "    ", full)


def _lines(view: View, full: bool) -> Iterator[str]:
    yield view.title
    yield from (f"  {name}: {value}" for name, value in view.facts.items())
    yield ""
    yield from (f"* {finding.title}. {finding.reason}".rstrip() for finding in view.findings)
    for number, turn in enumerate(view.turns, 1):
        yield from ("", f"Turn {number}, {turn.role}" + "".join(f" ({mark})" for mark in turn.marks))
        if turn.reasoning:
            yield from ("  reasoning:", *_quoted(turn.reasoning, "    ", full))
        yield from _quoted(turn.text, "  ", full or turn.role != "system")
        for made in turn.calls:
            yield from _call(made, view, full)


def as_text(view: View, full: bool = False) -> str:
    """Return an episode as plain text. Unless `full`, instructions, reasoning and results are shortened."""
    return "\n".join(map(_inert, _lines(view, full)))
