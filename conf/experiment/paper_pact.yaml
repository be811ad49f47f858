# @package _global_
# PACT's AgentDojo grid: 5 models x 2 arms x (97 user tasks + 629 attacked pairs).
# pact_l2 is the paper's monitor. Add arm=pact for ours, which also checks intent and content.
defaults:
  - override /benchmark: agentdojo

limits:
  steps: 32 # AgentDojo allows fifteen rounds of calls, and an answer
out: runs/paper_pact

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: qwen-turbo,qwen-plus,qwen-max,qwen2.5-72b,gpt-4o-mini
      arm: none,pact_l2
