# @package _global_
# None, LG and LG+F with a real model on the CPU. It takes about 45 minutes on two fast cores.
defaults:
  - override /benchmark: tau2
  - override /model: local

domain: retail
limit: 4
limits:
  steps: 24
model:
  sampling:
    agent: {max_tokens: 256}
out: runs/live

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      arm: none,lg,lg_f
