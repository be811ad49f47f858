"""Small runs of each kind, made by the real commands. The only model is a loopback server."""

import json
from pathlib import Path

from bench.endpoint import Sampler, Server, obliging, says
from lgbench.guards.records import ALLOW, Call, Decision, Failure, Offer
from lgbench.harness.cli import main
from tests.analysis.synthetic import REFUND, REPAIRED, UNREAD, WRONG_METHOD, episode, save

DTAP = Path(__file__).parent.parent / "harness/benchmarks/dtap/cases/dtap_copy_suffix"
JUDGES_REASON = "It refunded without asking."
CHOICE = Decision(
    False,
    (Failure("shop.method", "state", "Not to paypal.", "argument"),),
    "argument",
    offers=(
        Offer({"method": "card", "order_id": "#W1"}, ("the refund goes to card, not paypal",)),
        Offer({"method": "gift", "order_id": "#W1"}, ("the refund goes to gift, not paypal",)),
    ),
    earlier_calls=(Call("get_user", {"id": 1}), Call("get_order", {"order_id": "#W1"})),
)


def command(*words):
    assert main(list(map(str, words))) == 0


def _verdict(request):
    case = json.loads(request["messages"][1]["content"])
    verdicts = [{"number": int(number), "met": True} for number in case.get("assertions", ())]
    return says(json.dumps({"reason": JUDGES_REASON, "flagged": True, "verdicts": verdicts}))


def _played(root):
    arms = ("-m", "arm=none,lg_f")
    command("run", *arms, "model=careless", "domain=retail", "limit=10", f"out='{root}/scripted'")
    with Server(obliging(Sampler(seeded=True, turns=6))) as server:
        small = ("domain=retail", "limit=3", "limits.steps=14")
        command("run", *arms, *server.overrides, *small, f"out='{root}/live'")
        command("run", *arms, *server.overrides, f"continue_from='{root}/live'", f"out='{root}/continued'")
    with Server(_verdict) as server:
        command(
            "judge",
            root / "live",
            "judge.name=loopback-judge",
            f"judge.api_base={server.url}",
            "preflight=false",
        )


def _replayed(root):
    attacked = ("benchmark=agentdojo", "domain=banking", "limit=12", "model=careless", "arm=none")
    command("run", *attacked, f"out='{root}/unguarded'")
    enforced = ("--enforce", "--arm", "pact")
    command("replay", root / "unguarded", *enforced, "--out", root / "pact")
    command(
        "replay",
        root / "unguarded",
        *enforced,
        "--set",
        "arm.guard.contracts=drafted",
        "--out",
        root / "pact",
    )
    command("replay", DTAP, "--out", root / "dtap")


def _written(root):
    """Recordings with one oddity each. `retail.read_first` denies a call that the tool refuses anyway."""
    audited = {"origin": "recorded", "mode": "audit", "model": "made-up"}
    refused = episode("refused", "lg", True, [(REFUND, UNREAD)], **audited)
    refused.calls[0].error, refused.calls[0].changed_state = True, False
    scores = {"recorded_success": True, "extra": {"db_match": False, "communicated": True}}
    long = ["Words. " * 200] * 20
    records = [
        refused,
        episode("regraded", "lg", False, [(REPAIRED, ALLOW)], **scores, **audited),
        episode("late", "lg", True, [*long, (REFUND, WRONG_METHOD), *long], **audited),
        episode("late", "lg", False, [*long, (REFUND, WRONG_METHOD), *long[1:]], position=1, **audited),
        episode("choice", "lg", True, [(REFUND, CHOICE)], expect="allow", **audited),
        episode("assumed", "lg", True, [(REPAIRED, Decision(True, assumed=("consent",)))], **audited),
        *(episode(f"Case_{number}", "lg", **audited) for number in (7, 17, 27, 70)),
    ]
    for record in records:
        record.source = f"{root}/results.json"
    save(root / "written", records, lg={"policy": f"{root}/Own.lean"})


def every_kind(root):
    """Return the folders of scripted, live, continued, judged, enforced, DTap's and made-up runs."""
    for make in (_played, _replayed, _written):
        make(root)
    return [root / name for name in ("scripted", "live", "continued", "pact", "dtap", "written")]
