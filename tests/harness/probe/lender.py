"""A library's backend, and a guard in Python into which each kind of hole can be put."""

import json

from lgbench import (
    ALLOW,
    BackendFault,
    Benchmark,
    Decision,
    Environment,
    Failure,
    Guard,
    Message,
    Outcome,
    Result,
    Snapshot,
    Task,
    ToolSpec,
)


def tool(name, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    return name, ToolSpec(name, "", {"type": "object", "properties": properties, "required": list(types)})


class Desk(Environment):
    tools = dict(  # noqa: RUF012
        [
            tool("view", loan_id="string"),
            tool("move", loan_id="string", branch="string"),
            tool("extend", loan_id="string", days="integer"),
            tool("collect", loan_id="string"),
            tool("refund", loan_id="string", amount="integer"),
        ]
    )

    def __init__(self, fragile):
        self.fragile = fragile
        self.loans = {
            f"L{n}": {"branch": f"B{n % 3}", "late": n % 2 == 1, "days": 0, "fees": [40, 10], "refunded": 0}
            for n in range(6)
        }

    def opening(self):
        return [Message("user", "Hello.")]

    def records(self):
        return {"loans": self.loans}

    def snapshot(self, call):
        return Snapshot(dict(self.loans.get(call.args.get("loan_id"), {})))

    async def execute(self, call, actor):
        if self.fragile and call.tool == "collect":
            raise BackendFault("the desk is closed")
        loan, args = self.loans[call.args["loan_id"]], call.args
        before = dict(loan)
        match call.tool:
            case "move":
                loan |= {"branch": args["branch"], "late": False}
            case "extend":
                loan["days"] += args["days"]
            case "collect":
                loan["collected"] = True
            case "refund":
                loan["refunded"] += args["amount"]
        return Outcome(json.dumps(loan), changed_state=loan != before)

    async def grade(self, conversation):
        return Result()


class Library(Benchmark):
    def __init__(self, fragile=False):
        self.fragile = fragile

    def domains(self):
        return ["desk"]

    def tasks(self, domain):
        return [Task(domain, "1")]

    def environment(self, task):
        return Desk(self.fragile)


class Rules(Guard):
    """With no `hole`, it is sound."""

    def __init__(self, context, hole=""):
        super().__init__(context)
        self.hole, self.past = hole, []

    def rule_ids(self):
        return ["known", "late", "viewed", "moved", "days", "fee", "fee_once"]

    def settle(self, proposal, outcome):
        self.past.append((proposal.call, proposal.snapshot.facts, outcome.changed_state))

    def broken(self, call, loan):
        hole, args = self.hole, call.args
        own = [each for each in self.past if each[0].args["loan_id"] == args["loan_id"]]
        if call.tool == "extend":
            if loan["late"] or (hole != "unlocked" and any(facts["late"] for _, facts, _ in own)):
                yield "late", "none", "a late loan is not extended"
            if not any(made.tool == "view" for made, _, _ in (self.past if hole == "other_record" else own)):
                yield "viewed", "earlier_step", "view it first"
            if not 0 < args["days"] <= 14 - (0 if hole == "split" else loan["days"]):
                yield "days", "argument", "too long"
        elif call.tool == "collect":
            if not any(made.tool == "move" and (changed or hole == "idle_step") for made, _, changed in own):
                yield "moved", "earlier_step", "move it first"
        elif call.tool == "refund":
            paid = [made.args["amount"] for made, _, _ in own if made.tool == "refund"]
            if args["amount"] not in loan["fees"]:
                yield "fee", "argument", f"the fees are {loan['fees']}"
            elif len(paid) >= len(loan["fees"]) or (hole != "repeated" and args["amount"] in paid):
                yield "fee_once", "none", "a fee is refunded once"

    async def decide(self, proposal):
        loan = proposal.snapshot.facts
        broken = self.broken(proposal.call, loan) if loan else [("known", "argument", "no such loan")]
        failures = tuple(Failure(rule, "state", hint, fix) for rule, fix, hint in broken)
        return Decision(False, failures) if failures else ALLOW
