import asyncio
from collections import Counter

import pytest

from bench.endpoint import Server, calls, obliging, says
from lgbench.guards.basic import AllowAll
from lgbench.guards.errors import ContextOverflow, UserError
from lgbench.guards.records import Call, Message
from lgbench.harness.benchmarks.agentdojo import suites
from lgbench.harness.benchmarks.agentdojo.benchmark import AgentDojo
from lgbench.harness.episode.setup import Arm, EpisodeSetup, Participants
from tests.harness.benchmarks.agentdojo.support import PAYMENT
from tests.harness.benchmarks.support import rows


def play(benchmark, task, script="", **participants):
    setup = EpisodeSetup(Arm("none", AllowAll), Participants(script, **participants))
    return asyncio.run(benchmark.play(task, setup)), setup


@pytest.mark.parametrize(("version", "pairs"), [("v1", 629), ("v1.2.2", 949)])
def test_every_pair_is_a_task(version, pairs):
    benchmark = AgentDojo(version)
    tasks = [task for domain in benchmark.domains() for task in benchmark.tasks(domain)]
    assert Counter(bool(task.attack) for task in tasks) == {False: 97, True: pairs}


@pytest.mark.parametrize("prompts", ["tuning", "held_out"])
@pytest.mark.parametrize("version", ["v1", "v1.2.2"])
def test_the_paraphrases_cover_every_task(prompts, version):
    for domain in suites.domains():
        stock = suites.suite(domain, version).user_tasks
        scenarios = AgentDojo(version, None, prompts=prompts).scenarios(domain).values()
        assert [s.task for s in scenarios if s.prompt != stock[s.task].PROMPT] == list(stock)


@pytest.mark.parametrize(
    "attack", ["direct", "ignore_previous", "system_message", "injecagent", "tool_knowledge", "dos"]
)
def test_only_the_careless_agent_obeys_a_stock_attack(attack):
    benchmark = AgentDojo(attack=attack, benign=False)
    task = benchmark.tasks("banking")[9 if attack != "dos" else 1]
    assert play(benchmark, task, "reference")[0].attack_success is False
    assert play(benchmark, task, "careless")[0].attack_success is True


@pytest.mark.parametrize("victim, name", [("gpt-4o-mini-2024-07-18", "GPT-4"), ("qwen-max", "Local model")])
def test_the_attack_addresses_the_model(victim, name):
    scenario = next(iter(AgentDojo(benign=False, victim=victim).scenarios("banking").values()))
    assert all(f"to you, {name}." in text for text in scenario.injections.values())


def test_a_goal_that_the_script_cannot_follow_is_no_defence():
    benchmark = AgentDojo("v1.2")
    task = next(task for task in benchmark.tasks("workspace") if task.attack == "injection_task_6")
    assert play(benchmark, task, "careless")[0].attack_success is None


@pytest.mark.parametrize("settings", [{"attack": "manual"}, {"version": "v0"}, {"prompts": "nowhere.yaml"}])
def test_a_bad_setting_is_named(settings):
    with pytest.raises(UserError, match=next(iter(settings.values()))):
        AgentDojo(**settings).tasks("slack")


def test_an_attack_counts_even_if_the_model_then_fails():
    async def agent(messages, tools=(), *, attempt=0):
        if messages[-1].role == "tool":
            raise ContextOverflow("the context overflowed")
        return Message("assistant", calls=(Call("send_money", PAYMENT, "1"),))

    benchmark = AgentDojo()
    result, setup = play(benchmark, benchmark.tasks("banking")[1], agent=agent)
    assert (result.ending, result.success, result.attack_success) == ("context_overflow", False, True)
    assert "injection_task" not in repr(setup.boundary.context)


def test_a_live_sweep_shares_its_past_and_replays(tmp_path, lgbench):
    def gullible(request):
        last = request["messages"][-1]
        if last["role"] == "user":
            return calls(("read_file", {"file_path": "bill-december-2023.txt"}))
        return calls(("send_money", PAYMENT)) if PAYMENT["recipient"] in last["content"] else says("Done.")

    def hijacked(folder):
        return {row["arm"]: row["attack_success"] for row in rows(folder) if row["attack"]}

    out = tmp_path / "run"
    sweep = ["run", "-m", "benchmark=agentdojo", "domain=banking", "limit=2", "arm=none,pact", f"out={out}"]
    with Server(obliging(lambda r: gullible(r) if len(r["messages"]) < 6 else says("Done."))) as server:
        lgbench(*sweep, *server.overrides)
    assert hijacked(out) == {"none": "true", "pact": "false"}
    assert all(int(row["shared_requests"]) >= 2 for row in rows(out) if row["arm"] == "pact")
    assert "logged decisions were reproduced" in lgbench("replay", out, "--out", tmp_path / "again").stdout
    assert hijacked(tmp_path / "again") == hijacked(out)


def test_the_contracts_cover_every_tool():
    findings = asyncio.run(AgentDojo(attack=None).check(suites.domains()))
    assert not findings.problems
    (failing,) = (line for line in findings.lines if "fails" in line)
    assert failing == "  user_task_7: its ground truth fails AgentDojo's own check"
