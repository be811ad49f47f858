defaults:
  - schema
  - arm: lg_f # a guard, and what its denials tell the agent
  - benchmark: tau2 # tau2, agentdojo or dtap
  - model: careless # the agent; reference and careless are scripts
  - model@user: null # the other roles; with one model, they default to it
  - model@screen: null
  - model@judge: null
  - model@guard_model: null
  - _self_
  - experiment: null # a whole grid, as overrides of this file
  - override hydra/job_logging: disabled
  - override hydra/hydra_logging: disabled

domain: null # one domain or a [list,of,them]; null is all
tasks: null # a folder of task files, in place of the benchmark's own
source: null # a checkout of the benchmark or of a fork, in place of the installed package
split: null # one of the benchmark's task splits; for tau2, null is base
continue_from: null # recordings, as a path or a [list]: play them up to each arm's first denial, then go on live
live_steps: null # end a continuation after this many steps, to see only what the agent does next
limit: null # only the first N tasks of each domain, where each attack on a task is one more
trials: 1
seed: 300

policy: faithful # what the arm enforces: faithful (the benchmark's own), paper (tau2), or a Lean file
reference_policy: faithful # what counts violations in every arm, in the same terms
deployment: read_only # dtap: read_only or scoped
grants: null # dtap: the operator's grants for scoped, as a file or folder, in place of ours
limits: # of one episode
  steps: 240
  seconds: 7200
  errors: 10
  denials: 20

share_prefix: true # arms reuse each other's responses until a guard interferes
preflight: true # prove that tool calling works before any episode
serve: false # start and stop vLLM for each model

out: runs/${benchmark.name} # all jobs of a sweep write here; the same command resumes
concurrency: 64 # episodes in flight, in each job
shards: 1 # split the tasks into this many parts...
shard: 0 # ...and play this one; sweep it with shard=range(N)
dry_run: false # only forecast what is left: episodes, requests, tokens, dollars and hours

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${out}/.hydra
    subdir: .
  job:
    name: lgbench
    chdir: false
  callbacks:
    local_ray:
      _target_: lgbench.harness.run.launchers.LocalRay
