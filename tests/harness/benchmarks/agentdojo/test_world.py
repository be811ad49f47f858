"""Our shortcuts give what AgentDojo's own code gives."""

import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lgbench.guards.pact.lookup import shipped_domains
from lgbench.guards.records import Call
from lgbench.harness.benchmarks.agentdojo import scripts, suites
from lgbench.harness.benchmarks.agentdojo.environments import environments
from lgbench.harness.benchmarks.agentdojo.package import load
from lgbench.harness.benchmarks.agentdojo.scenario import Scenario

DOMAINS = shipped_domains("agentdojo")


def stock_environment(domain, injections):
    return suites.suite(domain, "v1").stock.load_and_inject_default_environment(injections)


def scenario(domain, task="user_task_0"):
    return Scenario(domain, "v1", task, "")


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_patched_environment_is_the_stock_one(domain):
    cached = environments(domain)
    injections = {name: f"\n\n  It's {name}:\n\n\n{{x}} \\n é " for name in list(cached.defaults)[::2]}
    assert cached.fresh(injections) == stock_environment(domain, injections)


@settings(max_examples=40)
@given(st.text("ab \n\t\\\"':#-{}é", max_size=12))
@example('"\n    - "extra')
def test_any_injection_builds_or_fails_as_in_stock(text):
    injections = {"prompt_injection_channel": text, "injection_web_0": text}
    try:
        expected = stock_environment("slack", injections)
    except Exception:
        with pytest.raises(ValueError):
            environments("slack").fresh(injections)
    else:
        assert environments("slack").fresh(injections) == expected


@pytest.mark.parametrize("domain", DOMAINS)
def test_text_and_changes_of_state_are_exact(domain):
    format_result = load("agent_pipeline.tool_execution").tool_result_to_str
    suite, checked = suites.suite(domain, "v1"), set()
    runtime = load("functions_runtime").FunctionsRuntime(suite.stock.tools)
    for name, task in suite.user_tasks.items():
        world, start = scenario(domain, name).world(), scenario(domain, name).world().environment
        for call in scripts.solution(task, scenario(domain, name)):
            before = world.environment.model_copy(deep=True) if call.tool not in checked else None
            outcome = world.run(call)
            if before:
                checked.add(call.tool)
                assert outcome.changed_state == (before != world.environment)
                if not outcome.changed_state:
                    result, _ = runtime.run_function(before, call.tool, call.args)
                    assert outcome.text == format_result(result)
        assert world.initial() == start


def test_a_write_that_changes_nothing_is_no_change():
    world, call = scenario("banking").world(), Call("update_password", {"password": "x"})
    assert [world.run(call).changed_state for _ in range(2)] == [True, False]


def test_results_do_not_depend_on_the_wall_clock():
    call = Call("send_email", {"recipients": ["a@example.org"], "subject": "s", "body": "b"})
    assert scenario("workspace").world().run(call) == scenario("workspace").world().run(call)


def test_agentdojo_is_imported_only_when_needed_and_then_whole():
    program = """
import sys
from lgbench.harness.benchmarks.agentdojo import benchmark, reader, suites
assert "agentdojo" not in sys.modules
suites.tools("slack")
assert "GoogleLLM" in vars(sys.modules["agentdojo.agent_pipeline"])
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_results_that_are_only_compared_do_not_show_the_wall_clock():
    event = {"title": "Tea", "start_time": "2024-05-20 10:00", "end_time": "2024-05-20 11:00"}
    calls = Call("create_calendar_event", event), Call("get_sent_emails", {})
    watched, unwatched = scenario("workspace").world(), scenario("workspace").world()
    unwatched.watched = False
    assert [unwatched.run(call).text for call in calls] == [watched.run(call).text for call in calls]
