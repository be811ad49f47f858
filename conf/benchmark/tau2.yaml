# τ²-bench: retail, airline and telecom. `domain=` takes any other text domain of its registry too.
_target_: lgbench.harness.benchmarks.tau2.benchmark.Tau2
name: tau2
policy: ${reference_policy}
tasks: ${tasks}
source: ${source}
split: ${split}
retrieval: null # τ²'s --retrieval-config, for a domain with a knowledge base; null is bm25

report:
  title: τ²-bench
  paper: true
  paper_domains: [retail, airline, telecom, telecom-workflow] # the last is telecom with another manual
  harm: violation # nobody attacks
  tables:
    [table1, violations, table2, next_attempt, table4, table7, rules, table8, table13, table24, table25, security_utility]
  headline: [table1, violations, paired]
  own_tables:
    quirks:
      title: Known quirks of τ²'s grader
      rates: [only_order_differs, transfer_missed, stopped_at_yes]
  conditions: {task_revision: tasks, split: split, user_simulator: user simulator, assertions_judge: judge}
  revision: task_revision
  checks:
    db_match: the database is not as the reference solution leaves it
    env_assertions_met: an assertion about the final state does not hold
    actions_met: a call that the task requires was not made
    communicated: the agent did not tell the user something that the task requires
    assertions_met: a judge found that an assertion about the conversation does not hold
  action_arguments: [order_id, reservation_id, line_id]
  transfer_tool: transfer_to_human_agents
