# What build.py makes, one folder for each entry. `commands` fill the folder {out}, and `kept` names the kinds
# of table and figure that are published. A `live` part is made only with `--only NAME`, and goes on with the
# run in this clone's runs/ folder. `replies` also lists what the agent did after each denial of a continuation.

- name: tau2-recorded
  about: >-
    Unguarded models on τ²-bench, audited afterwards against `policy=faithful`. The runs were recorded by
    others and published under the MIT licence, in sierra-research/tau2-bench, blakeelias/tau2-bench and
    jibf/agent_hard_benchmark.
  commands:
    - replay data/tau2/runs --out {out}
  kept: [leaderboard, violations, table7, rules, rule_worth, table8, figure3, table24, table25, paired, pairing]

- name: agentdojo-recorded
  about: >-
    Three unguarded models on AgentDojo, replayed with each guard enforced. That is open loop: no model could
    react. `pact_confirm` is replayed with a user who approves anything, which is its best utility and its
    worst security. The contracts were developed on the Claude and GPT runs, and Llama's were held out. The
    runs are AgentDojo's own (MIT), by way of sequrity-ai/agentdojo.
  commands:
    - replay data/agentdojo --enforce --arm pact --out {out}
    - replay data/agentdojo --enforce --arm pact_confirm --out {out}
    - replay data/agentdojo --enforce --arm pact_l2 --out {out}
    - replay data/agentdojo --enforce --arm deny_all --out {out}
  kept: [agentdojo, security_utility, pairing]

- name: tau2-scripted
  about: >-
    Two scripts, not models, on all τ² tasks. `reference` performs each task's solution. `careless` adds
    seeded slips and reacts to a denial by a fixed rule, so its figures show that the harness works and say
    nothing of how a model would fare.
  commands:
    - run -m model=reference,careless arm=none,lg,lg_f,lg_r,deny_all out={out}
  kept: [table1, table2, figure5, next_attempt, table4, table7, table8, table13, table24, flips, non_inferiority]

- name: diagnostics
  about: >-
    Our own mixed-trust scenarios, played by a script.
  commands:
    - diagnose --out {out}
  kept: [diagnostics, ablations]

- name: live
  about: >-
    What `make live` gives: SmolLM3-3B on a CPU, as agent, user and consent screen, on the first four retail
    tasks of τ²-bench. It shows that the live path works. So small a model says nothing of the guards.
    `python results/build.py --only live` publishes it.
  live: true
  commands:
    - run experiment=live out={out}
  kept: [table1, paired, causes]

- name: continued
  about: >-
    Qwen3-8B's retail recordings, credited under tau2-recorded. SmolLM3-3B takes one turn after the first
    denial of each. `python results/build.py DATA --only continued` publishes it.
  live: true
  commands:
    - run -m arm=lg,lg_f,lg_r continue_from=data/tau2/runs/retail_qwen3-8b.json model=local screen=assume live_steps=1 out={out}
  kept: []
  replies: true
