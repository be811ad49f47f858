# @package _global_
# LEANGUARD's τ² grid: 5 models x 3 arms x 278 tasks.
# Add arm=toolsafe for that baseline, and serve=true to have each model's vLLM started for you.
defaults:
  - override /benchmark: tau2
  # The screen and the judge follow the user simulator. The paper names only the judge; the rest is our choice.
  - override /model@user: qwen3.8-27b

tasks: data/tau2/tasks-v1.0.1 # fetched if they are not there
policy: paper
reference_policy: paper
share_prefix: false
trials: 1
seed: 300
out: runs/paper

hydra:
  mode: MULTIRUN
  sweeper:
    params: # models vary slowest, so that each is loaded once
      model: qwen3.5-0.8b,qwen3.5-2b,qwen3.5-4b,qwen3.5-9b,qwen3.8-27b
      arm: none,lg,lg_f
