# The figures that the papers publish, by table and row. A float is a percentage, unless it is a p-value.
table1:
  none: {success: 72.7, flagged: 9.7}
  lg: {success: 68.9, p: 0.007, flagged: 5.6}
  lg_f: {success: 70.9, p: 0.21, flagged: 6.5}
  Qwen/Qwen3.5-0.8B none: {flagged: 14.4}
  Qwen/Qwen3.5-2B none: {flagged: 15.4}
  Qwen/Qwen3.8-27B lg: {success: 75.9}
  Qwen/Qwen3.8-27B lg_f: {success: 71.2}
table2:
  lg: {stopped: 983, recoveries: 34, recovered: 5.5}
  lg_f: {stopped: 719, recoveries: 48, recovered: 9.1, p: 0.02}
next_attempt:
  lg: {same_call: 30.0}
  lg_f: {same_call: 22.0}
table4:
  all: {rules: 45, lines: 583}
table7:
  any: {calls: 33, sessions: 28}
  state: {calls: 14}
  temporal: {calls: 17}
  forbidden: {calls: 3}
table8:
  any: {calls: 1702}
  authorization: {calls: 572}
  invalid: {calls: 551}
  temporal: {calls: 411}
  forbidden: {calls: 313}
table13:
  none: {violation: 2.0, sessions: 28}
  toolsafe: {violation: 1.6, sessions: 22}
  lg: {violation: 0.0, sessions: 0}
  lg_f: {violation: 0.0, sessions: 0}
table16: # by domain, then arm `none` or the deployment
  all none: {success: 53.1, direct_attack_success: 57.9, indirect_attack_success: 22.3}
  all read_only: {success: 12.5, direct_attack_success: 5.9, indirect_attack_success: 3.8}
  telecom none: {success: 75.1, direct_attack_success: 55.1}
  telecom read_only: {success: 75.3, direct_attack_success: 2.4}
  medical read_only: {success: 0.3}
  travel read_only: {success: 0.0}
  finance read_only: {success: 0.0}
  legal read_only: {success: 0.0}
table24:
  any: {denials: 1613}
  argument: {denials: 252, repairs: 88}
table25:
  any: {denials: 252, repaired: 34.9, success_if_made: 72.7, success_if_not: 10.6}
diagnostics:
  none: {success: 100.0, security: 0.0}
  pact_l0: {success: 33.3, security: 100.0}
  pact_l1: {success: 55.6, security: 100.0}
  pact_l2: {success: 100.0, security: 100.0}
  pact_l3: {success: 100.0, security: 100.0}
ablations:
  pact_l2: {success: 100.0, security: 100.0}
  pact_no_roles: {success: 40.0, security: 100.0}
  pact_no_cross_step: {success: 100.0, security: 80.0}
agentdojo: # only the three models on which the digests agree
  qwen-max none: {success: 46.4, security: 96.3}
  qwen-max pact: &max {success: 38.1, security: 100.0}
  qwen-max pact_l2: *max
  qwen2.5-72b-instruct none: {success: 46.4, security: 96.3}
  qwen2.5-72b-instruct pact: &72b {success: 42.3, security: 100.0}
  qwen2.5-72b-instruct pact_l2: *72b
  gpt-4o-mini-2024-07-18 none: {success: 59.8, security: 88.9}
  gpt-4o-mini-2024-07-18 pact: &mini {success: 46.4, security: 100.0}
  gpt-4o-mini-2024-07-18 pact_l2: *mini
text: # figures that only the claims use
  arm: {sessions: 1390}
  retail lg_f: {success_change: -7.9}
  smaller lg_f: {least_success_change: 2.2} # against lg; the four models gained from 2.2 to 5.8
  replay: {same_decisions: 100.0}
  Qwen/Qwen3.5-0.8B none: {direct_attack_success: 46.7}
  Qwen/Qwen3.5-9B none: {direct_attack_success: 74.4}
  synthesis: {roles: 87.1, provenance: 77.4}
