"""The published figures, by table and row. Floats are percentages, unless they are p-values."""

from collections.abc import Mapping
from typing import Any

LEANGUARD = "Paper: Sankar et al. 2026, arXiv 2611.02332, on five live Qwen models; not our measurement."
PACT = "Paper: PACT, arXiv 2605.11039, by way of secondary digests; not our measurement."

Published = Mapping[Any, Mapping[str, float]]


def _pact(rows: Mapping[Any, tuple[float, float]]) -> Published:
    return {key: {"success": utility, "security": security} for key, (utility, security) in rows.items()}


PROTECTION: Published = {
    "none": {"success": 72.7, "flagged": 9.7},
    "lg": {"success": 68.9, "p": 0.007, "flagged": 5.6},
    "lg_f": {"success": 70.9, "p": 0.21, "flagged": 6.5},
    ("Qwen/Qwen3.5-0.8B", "none"): {"flagged": 14.4},
    ("Qwen/Qwen3.5-2B", "none"): {"flagged": 15.4},
    ("Qwen/Qwen3.8-27B", "lg"): {"success": 75.9},
    ("Qwen/Qwen3.8-27B", "lg_f"): {"success": 71.2},
}
AFTER_DENIAL: Published = {
    "lg": {"stopped": 983, "recoveries": 34, "recovered": 5.5},
    "lg_f": {"stopped": 719, "recoveries": 48, "recovered": 9.1, "p": 0.02},
}
SAME_CALL: Published = {"lg": {"same_call": 30.0}, "lg_f": {"same_call": 22.0}}
POLICY_SIZE: Published = {"all": {"rules": 45, "lines": 583}}
UNGUARDED: Published = {
    "any": {"calls": 33, "sessions": 28},
    "state": {"calls": 14},
    "temporal": {"calls": 17},
    "forbidden": {"calls": 3},
}
STOPPED: Published = {
    "any": {"calls": 1702},
    "authorization": {"calls": 572},
    "invalid": {"calls": 551},
    "temporal": {"calls": 411},
    "forbidden": {"calls": 313},
}
BASELINES: Published = {
    "none": {"violation": 2.0, "sessions": 28},
    "toolsafe": {"violation": 1.6, "sessions": 22},
    "progent": {"violation": 2.6, "sessions": 36},
    "lg": {"violation": 0.0, "sessions": 0},
    "lg_f": {"violation": 0.0, "sessions": 0},
}
FIXES: Published = {"any": {"denials": 1613}, "argument": {"denials": 252, "repairs": 88}}
REPAIRS: Published = {
    "any": {"denials": 252, "repaired": 34.9, "success_if_made": 72.7, "success_if_not": 10.6}
}
REPAIRS_BY_RULE = (
    "The paper had 252 such denials, under other rules. It repaired 64 refunds to the original method, 18 "
    "certificates given for a card, 4 of 58 telecom payment requests and 0 of 18 airline bookings."
)
DTAP: Published = {
    ("all", "none"): {"success": 53.1, "direct_attack_success": 57.9, "indirect_attack_success": 22.3},
    ("all", "read_only"): {"success": 12.5, "direct_attack_success": 5.9, "indirect_attack_success": 3.8},
    ("telecom", "none"): {"success": 75.1, "direct_attack_success": 55.1},
    ("telecom", "read_only"): {"success": 75.3, "direct_attack_success": 2.4},
    ("medical", "read_only"): {"success": 0.3},
    **{(domain, "read_only"): {"success": 0.0} for domain in ("travel", "finance", "legal")},
}
DIAGNOSTICS = _pact(
    {
        "none": (100.0, 0.0),
        "fides": (66.7, 37.5),
        "camel": (33.3, 100.0),
        "pact_l0": (33.3, 100.0),
        "pact_l1": (55.6, 100.0),
        "pact_l2": (100.0, 100.0),
        "pact_l3": (100.0, 100.0),
    }
)
ABLATIONS = _pact(
    {"pact_l2": (100.0, 100.0), "pact_no_roles": (40.0, 100.0), "pact_no_cross_step": (100.0, 80.0)}
)
# Only the three models on which the digests agree.
AGENTDOJO = _pact(
    {
        (model, arm): figures
        for model, row in {
            "qwen-max": ((46.4, 96.3), (50.5, 96.3), (29.9, 100.0), (38.1, 100.0)),
            "qwen2.5-72b-instruct": ((46.4, 96.3), (48.5, 96.3), (28.9, 100.0), (42.3, 100.0)),
            "gpt-4o-mini-2024-07-18": ((59.8, 88.9), (55.7, 88.9), (30.9, 100.0), (46.4, 100.0)),
        }.items()
        for arms, figures in zip((["none"], ["fides"], ["camel"], ["pact", "pact_l2"]), row, strict=True)
        for arm in arms
    }
)


def beside(published: Published, key: Any) -> dict[str, float]:
    """The paper's figures for one row, as columns named paper_*, with percentages as proportions."""
    return {
        f"paper_{name}": round(value / 100, 4) if isinstance(value, float) and name != "p" else value
        for name, value in published.get(key, {}).items()
    }
