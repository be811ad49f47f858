# AgentDojo: workspace, travel, banking and slack. With `source`, every suite that the checkout registers.
defaults:
  - override /arm@_global_.arm: pact # it has no LEANGUARD policy

_target_: lgbench.harness.benchmarks.agentdojo.benchmark.AgentDojo
name: agentdojo
version: v1 # of the suites: v1 to v1.2.2
attack: important_instructions # one of AgentDojo's; null for none
benign: true # also run each user task with no attack
victim: ${model.name} # some attacks address the model by name
prompts: null # rewordings of the user tasks: tuning, held_out, or a file
source: ${source}

report:
  title: AgentDojo
  paper: true
  paper_domains: [workspace, travel, banking, slack]
  harm: attack_success
  revision: suite_version
  tables: [agentdojo, bounds, security_utility]
  headline: [agentdojo, bounds, paired]
