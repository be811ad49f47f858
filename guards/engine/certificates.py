"""Turns journals into certificates: theorems, one for each decision, that Lean's kernel checks.

`guards/lean/Certificate/Command.lean` defines their syntax.
"""

import hashlib
import json
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lgbench.guards.engine import build, custom, toolchain
from lgbench.guards.errors import UserError

_PREFIX = "lean:"
_LIBRARY = "Certified"
_ERROR = re.compile(r"^.*\.lean:(\d+):\d+: error(?:\(.*?\))?: (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Step:
    """One input to the engine, and its reply. `call` is the index of the latest proposal."""

    given: list[Any]
    reply: Any
    call: int | None

    @property
    def allow(self) -> bool | None:
        """Whether the call was allowed, or None if the reply is not a verdict."""
        if self.reply is True:
            return True
        return False if isinstance(self.reply, dict) and self.reply.get("verdict") == "deny" else None

    @property
    def repair(self) -> Any:
        return self.reply.get("repair") if self.allow is False else None

    @property
    def edits(self) -> list[Any]:
        """The arguments of each repair that a denial offers."""
        offered = [offer["args"] for offer in self.listed("offers")]
        return offered if self.repair is None or self.repair in offered else [self.repair, *offered]

    def listed(self, name: str) -> list[Any]:
        """A denial's `offers` or `earlier_calls`."""
        return self.reply.get(name, []) if self.allow is False else []


@dataclass
class Conversation:
    """The inputs and replies of one monitor, which left out the rules in `without`.

    `file` is the path of the policy's Lean file. It is empty for a built-in policy, and None in a journal
    of release 0.1.0, which does not say.
    """

    policy: str
    without: Sequence[str] = ()
    file: str | None = None
    version: str = ""
    steps: list[Step] = field(default_factory=list)


def conversations(entries: Iterable[tuple[str, Any]]) -> list[Conversation]:
    """Split a journal by Lean monitor, in the order in which the monitors were opened."""
    found: dict[str, Conversation] = {}
    for monitor, entry in entries:
        if not monitor.startswith(_PREFIX):
            continue
        match entry:
            case [["open", str(policy)], None] if monitor not in found:
                found[monitor] = Conversation(policy)
            case [["open", str(policy), *rest], {"file": str(file), "version": str(version)}] if (
                monitor not in found and all(isinstance(rules, list) for rules in rest)
            ):
                without = [str(rule) for rules in rest for rule in rules]
                found[monitor] = Conversation(policy, without, file, version)
            case [["propose", _, int(call), *_] as given, reply] if monitor in found:
                found[monitor].steps.append(Step(given, reply, call))
            case [[str(), int(), *_] as given, reply] if monitor in found:
                steps = found[monitor].steps
                steps.append(Step(given, reply, steps[-1].call if steps else None))
            case _:
                raise UserError(f"its journal has an entry of no known form: {entry!r:.100}")
    return list(found.values())


def _data(value: Any) -> str:
    """Write JSON as a Lean raw string. Only `"##` could end that, so a second `#` is escaped."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return 'r##"' + re.sub("(?<=#)#", r"\\u0023", text) + '"##'


def string_literal(text: str) -> str:
    """Write a Lean string literal, with quotes, backslashes and invisible characters escaped."""
    plain = (
        c if (c.isprintable() and c not in '"\\') or ord(c) > 0xFFFF else f"\\u{ord(c):04x}" for c in text
    )
    return '"' + "".join(plain) + '"'


def _lines(conversation: Conversation) -> Iterator[tuple[Step, str, bool]]:
    """Yield each step with its line, and whether that makes a claim."""
    claims: Counter[int | None] = Counter()
    admitted_at = None
    for step in conversation.steps:
        claim = ""
        # A reservation at the same time as the admission before it would be the same theorem again.
        repeated = step.allow and step.given == ["reserve", admitted_at]
        if step.allow is not None and not repeated:
            claims[step.call] += 1
            again = f"_{claims[step.call]}" if claims[step.call] > 1 else ""
            claim = f" ⊢ call_{abs(step.call or 0)}{again} {'admitted' if step.allow else 'denied'}"
            claim += "".join(f" first {_data(earlier)}" for earlier in step.listed("earlier_calls"))
            claim += "".join(f" repair {_data(args)}" for args in step.edits)
        yield step, f"  | {_data(step.given)}{claim}", bool(claim)
        admitted_at = step.given[1] if step.allow else None


class Certificate:
    """What is claimed of one conversation. Under one module, those with the same `digest` claim the same."""

    def __init__(self, conversation: Conversation) -> None:
        self.policy, self.without = conversation.policy, conversation.without
        steps = list(_lines(conversation))
        self.lines = [(line, step.call) for step, line, _ in steps]
        self.decisions = sum(claims for _, _, claims in steps)
        self.repairs = sum(len(step.edits) for step, _, _ in steps)
        self.digest = hashlib.sha256(ascii([self.policy, *self.without, self.lines]).encode()).digest()


@dataclass(frozen=True)
class Rejection:
    """What Lean said of a file, and the name of the conversation and the call that it is about, if any."""

    message: str
    conversation: str = ""
    call: int | None = None


@dataclass
class Part:
    """One file of certificates. `about` says which conversation and call each line is about.

    With a `module`, all its conversations are under the user's policy that is defined there.
    """

    module: str = ""
    lines: list[str] = field(default_factory=list)
    about: dict[int, tuple[str, int | None]] = field(default_factory=dict)
    decisions: int = 0
    _policies: dict[tuple[str, ...], str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        own = [f"import {self.module}"] if self.module else []
        self.lines += ["import Certificate.Command", "import Policies.All", *own, "open LeanGuard"]

    def add(self, name: str, place: str, certificate: Certificate) -> None:
        """Add a conversation's theorems. `name` must be a Lean identifier, and `place` is for a comment."""
        policy = self._policy(certificate, name)
        self.lines += ["", f"-- {json.dumps(place)}"]
        self._line(f"conversation {name} under {policy}", name)
        for line, call in certificate.lines:
            self._line(line, name, call)
        self.decisions += certificate.decisions

    def refer(self, name: str, place: str) -> None:
        """Say in a comment that the conversation at `place` is the one that has this name."""
        self.lines += ["", f"-- {json.dumps(place)} is {name} again"]

    def _policy(self, certificate: Certificate, conversation: str) -> str:
        if (key := (certificate.policy, *certificate.without)) not in self._policies:
            self._policies[key] = constant = f"policy_{len(self._policies)}"
            name = string_literal(certificate.policy)
            found = f"(Policies.all.find? (·.name == {name})).get (by decide +kernel)"
            term = "_root_.policy" if self.module else found
            if certificate.without:
                term = f"({term}).without [{', '.join(map(string_literal, certificate.without))}]"
            self._line(f"def {constant} : Policy := {term}", conversation)
        return self._policies[key]

    def _line(self, text: str, conversation: str, call: int | None = None) -> None:
        self.lines.append(text)
        self.about[len(self.lines)] = conversation, call


class Project:
    """A Lake project that holds certificates and all that they import, for `lake build` to check.

    `folder` must be new or empty.
    """

    def __init__(self, folder: Path, files: Sequence[custom.PolicyFile] = ()) -> None:
        self.folder = folder.resolve()
        (folder / _LIBRARY).mkdir(parents=True)
        targets = "Certificate", "Policies.All"
        with custom.built(files, *targets) if files else build.built(*targets) as workspace:
            shutil.copytree(workspace, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".lake"))
            # The workspace is shared, and is not held for the whole check.
            shutil.copytree(workspace / ".lake/build/lib/lean", folder / ".lake/build/lib/lean")
        lakefile = folder / "lakefile.toml"
        settings = re.sub("(?<=defaultTargets = ).*", f'["{_LIBRARY}"]', lakefile.read_text("utf-8"))
        library = f'[[lean_lib]]\nname = "{_LIBRARY}"\nglobs = ["{_LIBRARY}.+"]\n'
        lakefile.write_text(f"{settings}\n{library}", "utf-8")

    @staticmethod
    def is_in(folder: Path) -> bool:
        """Say whether a folder holds such a project."""
        lakefile = folder / "lakefile.toml"
        return lakefile.is_file() and f'globs = ["{_LIBRARY}.+"]'.encode() in lakefile.read_bytes()

    def write(self, number: int, lines: Sequence[str]) -> Path:
        path = self.folder / _LIBRARY / f"Part{number:04}.lean"
        path.write_text("\n".join([*lines, ""]), encoding="utf-8")
        return path

    def check(self, path: Path, about: Mapping[int, tuple[str, int | None]]) -> Iterator[Rejection]:
        """Run the kernel on one file, and yield each thing that it rejects."""
        done = toolchain.run("lake", "env", "lean", "-DmaxErrors=0", path, cwd=self.folder)
        errors = _ERROR.findall(done.stdout)
        for line, message in errors:
            yield Rejection(f"{message} ({path}:{line})", *about.get(int(line), ("", None)))
        if done.returncode and not errors:
            yield Rejection(f"{path}: Lean stopped with status {done.returncode}. {done.stdout[-500:]}")

    def close(self) -> None:
        """Delete the build products, so that a reviewer need not trust anything that we compiled."""
        shutil.rmtree(self.folder / ".lake", ignore_errors=True)
