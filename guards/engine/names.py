"""Finds the names that a policy uses and does not declare. A misspelt one could switch a rule off.

`guards/lean/Names` reads the names from the policy's definition, those inside its functions too.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from lgbench.guards.engine import schemas, toolchain
from lgbench.guards.engine.protocol import Policy, Tool
from lgbench.guards.engine.schemas import Schema, nearest
from lgbench.guards.errors import UserError
from lgbench.guards.records import ToolSpec

MODULE = "Names.Command"

# For each part of an event: what a name in it is, and where that is declared.
_PARTS = {
    "tool": ("tool", "the policy's `tools`"),
    "approver": ("approver", "the policy's `approvers`"),
    "recalled": ("rule", "the policy's `rules`"),
    "args": ("argument", "the parameters of {}"),
    "facts": ("fact", "the `facts` of {}"),
    "result": ("result field", "the `results` of {}"),
    "evidence": ("question", "the `questions` of {}"),
}


class Mention(msgspec.Struct, frozen=True):
    """The rule or tool `place` reads `path` of a call of one of `tools`, or of any if that is None.

    If there is a `text`, it compares what it finds with that.
    """

    place: str
    tools: tuple[str, ...] | None
    path: tuple[str, ...]
    text: str | None


class Removal(msgspec.Struct, frozen=True):
    """A use of `Policy.without`, on a policy that had the rules `among`."""

    removed: tuple[str, ...]
    among: tuple[str, ...]


class Names(msgspec.Struct, frozen=True):
    """What a policy mentions. `keyless` are its tools that have no `resource`."""

    policy: str
    mentions: tuple[Mention, ...]
    removals: tuple[Removal, ...]
    keyless: tuple[str, ...]


def find(project: Path, module: str, policies: str) -> list[Names]:
    """Return the names in each of `policies`, a Lean list. `module` and `MODULE` must have been built."""
    script = project / ".names.lean"
    script.write_text(f"import {MODULE}\nimport {module}\n#names {policies} of {module}\n", encoding="utf-8")
    done = toolchain.run(
        "lake", "env", "lean", "-DmaxRecDepth=8192", "-DmaxHeartbeats=0", script, cwd=project
    )
    script.unlink()
    if done.returncode:
        raise UserError(f"its names cannot be checked: {done.stdout.partition('error')[2][2:2000].strip()}")
    return msgspec.json.Decoder(Names).decode_lines(done.stdout)


def written_in(text: str, names: Names) -> Names:
    """Drop what only an import asks about: a rule that the file may have left out, or an optional fact."""
    removed = {rule for removal in names.removals for rule in removal.removed}
    own = (
        mention
        for mention in names.mentions
        if mention.path[0] not in ("recalled", "optional")
        or (mention.path[-1] in text and mention.path[-1] not in removed)
    )
    return msgspec.structs.replace(names, mentions=tuple(own))


def unlisted_facts(policy: Policy, names: Names) -> list[str]:
    """Return the facts that a policy reads and no tool lists, whose spelling therefore goes unchecked."""
    read = {key for mention in names.mentions if mention.path[0] == "facts" for key in mention.path[1:2]}
    tools = [*policy.tools, *filter(None, [policy.other_tools])]
    return sorted(read.difference(*(tool.facts for tool in tools)))


def _record(parts: Mapping[str, Schema] | Iterable[str]) -> Schema:
    return {"properties": parts if isinstance(parts, Mapping) else {name: {} for name in parts}}


def _declared(tool: Tool, part: str, real: ToolSpec | None) -> Schema:
    """Return the schema of a part of a tool's events. An open signature is that of the real tool."""
    match part:
        case "args":
            return schemas.parameters(real) if real and tool.parameters is None else tool.schema
        case "facts":
            return _record(tool.facts) if tool.facts else {}
        case "result":
            return _record(tool.results)
    return _record({question.key: {"enum": list(question.options)} for question in tool.questions})


def _schemas(policy: Policy, mention: Mention, real: Mapping[str, ToolSpec]) -> list[Schema]:
    """Return what the policy says that the first part of a mention's path can hold."""
    names = [tool.name for tool in policy.tools]
    unknown = policy.other_tools is not None and not real
    names += real if policy.other_tools else ()
    match part := mention.path[0]:
        case "tool":
            return [{} if unknown else {"enum": names}]
        case "approver":
            return [{"enum": [*policy.approvers, ""]}]
        case "recalled":
            return [_record(rule.id for rule in policy.rules)]
    about = [*names, *[""] * unknown] if mention.tools is None else mention.tools
    # A tool that is not declared is a fault of its own.
    return [_declared(tool, part, real.get(name)) for name in about if (tool := policy.tool(name))] or [{}]


def _fault(mention: Mention, allowed: list[Any]) -> str | None:
    part, *keys = mention.path
    kind, home = _PARTS[part]
    home = home.format(" or ".join(mention.tools) if mention.tools else "any tool")
    for depth, key in enumerate(keys, 1):
        if (fields := schemas.fields(allowed)) is None:
            return None
        if key not in fields:
            return f"the {kind} {'.'.join(keys[:depth])!r} is not in {home}. {nearest(key, fields)}"
        allowed = fields[key]
    options = schemas.options(allowed)
    if (text := mention.text) is None or options is None or text in options:
        return None
    if keys:
        return f"{text!r} is not an option of the {kind} {'.'.join(keys)!r}. {nearest(text, options)}"
    return f"the {kind} {text!r} is not in {home}. {nearest(text, options - {''})}"


def undeclared(policy: Policy, names: Names, real: Mapping[str, ToolSpec] = {}) -> Iterator[str]:
    """Yield a message for each name that is not declared.

    Where a policy takes any tool, or a tool any argument, the `real` tools declare them, if they are known.
    """
    headings = [
        Mention(f"rule {rule.id}", None, ("tool",), name)
        for rule in policy.rules
        for name in (*(rule.tools or ()), *rule.steps)
    ]
    faults = {
        (mention.place, mention.path, mention.text): f"{mention.place}: {fault}"
        for mention in (*headings, *names.mentions)
        if mention.path[0] in _PARTS and (fault := _fault(mention, _schemas(policy, mention, real)))
    }
    yield from faults.values()
    for removal in names.removals:
        for rule in removal.removed:
            if rule not in removal.among:
                yield f"`without`: there is no rule {rule!r}. {nearest(rule, removal.among)}"
