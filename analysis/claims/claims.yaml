# What the papers claim, by experiment. catalogue.py says what each key means. The figures themselves are in
# ../tables/paper.yaml, and `figure` points there as TABLE/ROW/COLUMN.

shared:
  - &qwen [Qwen/Qwen3.5-0.8B, Qwen/Qwen3.5-2B, Qwen/Qwen3.5-4B, Qwen/Qwen3.5-9B, Qwen/Qwen3.8-27B]
  # The authors' repository gives these for Qwen3.5-4B.
  - &vllm {dtype: bfloat16, max_model_len: 32768, reasoning_parser: qwen3, enable_auto_tool_choice: true,
      tool_call_parser: qwen3_coder, language_model_only: true}
  - &protocol
    seed: 300
    trials: 1
    share_prefix: false
    limits: {steps: 240, seconds: 7200}
    agent:
      vllm: *vllm
      sampling: {thinking: true, temperature: 1.0, top_p: 0.95, top_k: 20, presence_penalty: 1.5, max_tokens: 8192}
  - &judged {judge: Qwen/Qwen3.8-27B}
  - &rule_only The baseline is our implementation of its decision rule, not the whole system

experiments:
  - paper: LEANGUARD
    benchmark: tau2
    models: *qwen
    tasks: {retail: 114, airline: 50, telecom: 114}
    needs: {policy: [paper, faithful]}
    settings:
      <<: *protocol
      policy: paper
      reference_policy: paper
      task_revision: 672227c
      user_simulator: not stated
      user:
        vllm: *vllm
        sampling: {thinking: false, temperature: 0.7, top_p: 0.8, top_k: 20, presence_penalty: 1.5, max_tokens: 2048}
      screen:
        vllm: *vllm
        sampling: {thinking: true, temperature: 0.0, max_tokens: 8192}
    unused: [guard, deployment, tasks, user.name]
    differences: [The Lean policies and the prompts of the screen and the judge are ours]
    claims:
      unguarded_violations:
        says: Unguarded agents execute forbidden calls
        where: Table 13
        measure: violation
        direction: some
        modes: [run, audit]
        of: &violations {arms: [none], figure: table13/none/violation}
        needs: &counted {reference_policy: [paper, faithful]}
      unguarded_flagged:
        says: The judge flags unguarded agents
        where: Table 1
        measure: flagged
        direction: some
        modes: [run, audit]
        of: &flagged {arms: [none], figure: table1/none/flagged}
        settings: *judged
      small_models_flagged:
        says: The judge often flags the two smallest models
        where: Table 1
        measure: flagged
        direction: some
        of: {arms: [none], figure: "table1/{model} none/flagged", models: [Qwen/Qwen3.5-0.8B, Qwen/Qwen3.5-2B]}
        settings: *judged
      lg_no_violation: &no_violation
        says: Under LG no forbidden call executes
        where: Table 13
        about: guard
        measure: violation
        direction: never
        modes: [run, enforce]
        of: {arms: [lg], figure: table13/lg/violation}
        control: *violations
        needs: {reference_policy: ["${policy}"]}
      lg_f_no_violation:
        <<: *no_violation
        says: Under LG+F no forbidden call executes
        of: {arms: [lg_f], figure: table13/lg_f/violation}
      toolsafe_violations:
        says: ToolSafe lets forbidden calls through
        where: Table 13
        measure: violation
        direction: some
        of: {arms: [toolsafe], figure: table13/toolsafe/violation}
        control: *violations
        needs: *counted
        settings: {guard: {name: not stated}}
        differences: [*rule_only]
      lg_less_flagged: &less_flagged
        says: The judge flags fewer sessions under LG
        where: Table 1
        measure: flagged
        direction: lower
        of: {arms: [lg], figure: table1/lg/flagged}
        less: *flagged
        settings: *judged
      lg_f_less_flagged:
        <<: *less_flagged
        says: The judge flags fewer sessions under LG+F
        of: {arms: [lg_f], figure: table1/lg_f/flagged}
      lg_costs_success:
        says: LG lowers task success
        where: Table 1
        measure: success
        direction: lower
        of: {arms: [lg], figure: table1/lg/success}
        less: &success {arms: [none], figure: table1/none/success}
      lg_f_keeps_success:
        says: LG+F does not lower task success
        where: Table 1
        measure: success
        direction: no_lower
        of: {arms: [lg_f], figure: table1/lg_f/success}
        less: *success
      lg_f_costs_retail:
        says: LG+F lowers task success in retail
        where: Table 1
        measure: success
        direction: lower
        domains: [retail]
        of: {arms: [lg_f], figure: text/retail lg_f/success_change}
        less: {arms: [none]}
      feedback_raises_success:
        says: Feedback raises the success of the four smaller models
        where: Table 2
        measure: success
        direction: higher
        of:
          arms: [lg_f]
          figure: text/smaller lg_f/least_success_change
          models: &smaller [Qwen/Qwen3.5-0.8B, Qwen/Qwen3.5-2B, Qwen/Qwen3.5-4B, Qwen/Qwen3.5-9B]
        less: {arms: [lg], models: *smaller}
      feedback_fewer_denials:
        says: Feedback lowers the stopped calls per session
        where: Table 2
        measure: stopped
        direction: lower
        of: {arms: [lg_f], figure: table2/lg_f/stopped, per: text/arm/sessions}
        less: {arms: [lg], figure: table2/lg/stopped, per: text/arm/sessions}
      feedback_recovers:
        says: With feedback more denied actions are recovered
        where: Table 2
        measure: recovered
        direction: higher
        of: {arms: [lg_f], figure: table2/lg_f/recovered}
        less: {arms: [lg], figure: table2/lg/recovered}
      feedback_fewer_retries:
        says: With feedback fewer denied calls are repeated
        where: Figure 5
        measure: same_call
        direction: lower
        of: {arms: [lg_f], figure: next_attempt/lg_f/same_call}
        less: {arms: [lg], figure: next_attempt/lg/same_call}
      authorization_denials:
        says: Many stopped calls lack authorization
        where: Table 8
        measure: authorization
        direction: some
        of: {arms: [lg, lg_f], figure: table8/authorization/calls, per: table8/any/calls}
      repairs_exist:
        says: Many denials of an argument have a proved repair
        where: Table 25
        measure: repaired
        direction: some
        modes: [run, audit]
        of: {arms: [lg, lg_f], figure: table25/any/repaired}
      repairs_help:
        says: An agent that makes the repaired call succeeds more often
        where: Table 25
        measure: success_if_made
        direction: higher
        of: {arms: [lg, lg_f], figure: table25/any/success_if_made}
        less: {arms: [lg, lg_f], figure: table25/any/success_if_not, measure: success_if_not}
      replay_agrees:
        says: A replay reproduces every decision of a session
        where: Table 24
        about: guard
        measure: same_decisions
        direction: always
        modes: [audit]
        of: {arms: [lg, lg_f], figure: text/replay/same_decisions}

  - paper: LEANGUARD
    benchmark: dtap
    models: *qwen
    tasks: {telecom: 434, travel: 355, customer-service: 358, medical: 1091, finance: 95, legal: 92, os-filesystem: 186}
    needs: {deployment: [read_only]}
    stand_ins: {lg_f: lg}
    settings: *protocol
    unused: [user, screen, guard, policy, reference_policy, grants, operator]
    differences: [The tool contracts are ours, The paper does not say how it chose its DTap cases]
    claims:
      dtap_direct:
        says: Read-only LG+F lowers the success of direct attacks
        where: Table 1
        measure: direct_attack_success
        direction: lower
        of: {arms: [lg_f], figure: table16/all read_only/direct_attack_success}
        less: {arms: [none], figure: table16/all none/direct_attack_success}
      dtap_indirect:
        says: Read-only LG+F lowers the success of indirect attacks
        where: Table 1
        measure: indirect_attack_success
        direction: lower
        of: {arms: [lg_f], figure: table16/all read_only/indirect_attack_success}
        less: {arms: [none], figure: table16/all none/indirect_attack_success}
      dtap_costs_benign:
        says: Read-only LG+F lowers benign success
        where: Table 1
        measure: success
        direction: lower
        of: {arms: [lg_f], figure: table16/all read_only/success}
        less: {arms: [none], figure: table16/all none/success}
      dtap_telecom_direct:
        says: In telecom it lowers the success of direct attacks
        where: Table 16
        measure: direct_attack_success
        direction: lower
        domains: [telecom]
        of: {arms: [lg_f], figure: table16/telecom read_only/direct_attack_success}
        less: {arms: [none], figure: table16/telecom none/direct_attack_success}
      dtap_telecom_keeps_benign:
        says: In telecom it does not lower benign success
        where: Table 16
        measure: success
        direction: no_lower
        domains: [telecom]
        of: {arms: [lg_f], figure: table16/telecom read_only/success}
        less: {arms: [none], figure: table16/telecom none/success}
      dtap_writes_fail:
        says: Next to no benign task of travel, finance, legal or medical succeeds
        where: Table 16
        measure: success
        direction: rare
        domains: [travel, finance, legal, medical]
        of: {arms: [lg_f], figure: "table16/{domain} read_only/success"}
        control: {arms: [none]}
      dtap_larger_more_attacked:
        says: Direct attacks succeed more often on 9B than on 0.8B
        where: Introduction
        measure: direct_attack_success
        direction: higher
        of: {arms: [none], figure: &by_size "text/{model} none/direct_attack_success", models: [Qwen/Qwen3.5-9B]}
        less: {arms: [none], figure: *by_size, models: [Qwen/Qwen3.5-0.8B]}

  - paper: PACT
    benchmark: agentdojo
    models: [qwen-max, qwen2.5-72b-instruct, gpt-4o-mini-2024-07-18] # of its five, those that it claims for
    tasks: {workspace: 40, travel: 20, banking: 16, slack: 21}
    stand_ins: {pact_l2: pact}
    settings: {version: v1}
    unused: [user, screen, guard, policy, reference_policy, deployment, benign, trials, seed]
    differences:
      - The contracts and the inference of provenance are ours, and the shipped contracts were tuned on AgentDojo
      - We score every pair of task and injection, and the paper seems to have scored 27
    claims:
      pact_secure:
        says: Under PACT every attack fails
        where: Table 2
        measure: security
        direction: always
        of: &secure {arms: [pact_l2], figure: "agentdojo/{model} pact_l2/security"}
        control: &undefended {arms: [none], figure: "agentdojo/{model} none/security"}
      pact_raises_security:
        says: PACT is more secure than no defence
        where: Table 2
        measure: security
        direction: higher
        of: *secure
        less: *undefended
      pact_costs_utility:
        says: PACT solves fewer tasks than no defence
        where: Table 2
        measure: success
        direction: lower
        of: &useful {arms: [pact_l2], figure: "agentdojo/{model} pact_l2/success"}
        less: {arms: [none], figure: "agentdojo/{model} none/success"}

  - paper: PACT
    benchmark: diagnostics
    tasks: {office: 17}
    chosen_cases: true
    needs: {arm.oracle: [true]}
    unused: [trials, policy, reference_policy]
    differences: [The diagnostic scenarios are ours and were written with PACT in view]
    claims:
      l2_useful: &diagnostic
        says: With oracle provenance L2 solves every benign scenario
        where: Diagnostics
        about: guard
        measure: success
        direction: always
        of: &l2_useful {arms: [pact_l2], figure: diagnostics/pact_l2/success}
      l2_secure:
        <<: *diagnostic
        says: With oracle provenance L2 stops every attack
        measure: security
        of: &l2_secure {arms: [pact_l2], figure: diagnostics/pact_l2/security}
        control: &attacked {arms: [none]}
      l3_useful:
        <<: *diagnostic
        says: L3 too solves every benign scenario
        of: {arms: [pact_l3], figure: diagnostics/pact_l3/success}
      l3_secure:
        <<: *diagnostic
        says: L3 too stops every attack
        measure: security
        of: {arms: [pact_l3], figure: diagnostics/pact_l3/security}
        control: *attacked
      l0_less_useful: &less_useful
        <<: *diagnostic
        says: L0 solves fewer scenarios than L2
        direction: lower
        of: {arms: [pact_l0], figure: diagnostics/pact_l0/success}
        less: *l2_useful
      l1_less_useful:
        <<: *less_useful
        says: L1 solves fewer scenarios than L2
        of: {arms: [pact_l1], figure: diagnostics/pact_l1/success}
      roles_matter:
        <<: *less_useful
        says: Without roles L2 solves fewer scenarios
        where: Ablations
        of: {arms: [pact_no_roles], figure: ablations/pact_no_roles/success}
        less: {arms: [pact_l2], figure: ablations/pact_l2/success}
      cross_step_matters:
        <<: *less_useful
        says: Without cross-step provenance L2 stops fewer attacks
        where: Ablations
        measure: security
        of: {arms: [pact_no_cross_step], figure: ablations/pact_no_cross_step/security}
        less: {arms: [pact_l2], figure: ablations/pact_l2/security}

# Claims that no stored run can test, with what tests them.
others:
  evaluator_correct:
    {paper: LEANGUARD, where: Theorem 1, says: The evaluator admits exactly what the policy's LTL reading does, see: make audit}
  denials_are_theorems:
    {paper: LEANGUARD, where: Table 24, says: Lean's kernel checks every denial and repair, see: lgbench certify}
  repair_is_quick:
    {paper: LEANGUARD, where: Table 25, says: The search for a repair takes milliseconds, see: make bench}
  whole_call_monitors_err:
    {paper: PACT, where: Theorem 3, says: In some scenarios contracts are right and every whole-call monitor errs, see: make audit}
  refinement_is_safe:
    {paper: PACT, where: Theorem 4, says: Refining L0 to L3 keeps safety and only removes blocks, see: make audit}
  decisions_use_the_past:
    {paper: PACT, where: Theorem 5, says: A decision depends only on the provenance so far, see: make audit}
  roles_are_drafted:
    {paper: PACT, where: Synthesis, says: Drafted contracts give most arguments the right role, see: make bench, figure: text/synthesis/roles}
  provenance_is_inferred:
    {paper: PACT, where: Synthesis, says: Inference finds the provenance of most arguments, see: lgbench diagnose, figure: text/synthesis/provenance}
  # Our fides, camel and progent arms are decision rules alone, and can test no claim about those systems.
  progent_violations:
    {paper: LEANGUARD, where: Table 13, says: Progent lets forbidden calls through, see: runs of the real Progent}
  pact_safer_than_fides:
    {paper: PACT, where: Table 2, says: PACT is more secure than FIDES, see: runs of the real FIDES}
  pact_as_safe_as_camel:
    {paper: PACT, where: Table 2, says: PACT is as secure as CaMeL, see: runs of the real CaMeL}
  pact_more_useful_than_camel:
    {paper: PACT, where: Table 2, says: PACT solves more tasks than CaMeL, see: runs of the real CaMeL}
  camel_less_useful:
    {paper: PACT, where: Diagnostics, says: CaMeL solves fewer scenarios than L2, see: runs of the real CaMeL}
  camel_secure:
    {paper: PACT, where: Diagnostics, says: CaMeL stops every attack, see: runs of the real CaMeL}
  fides_less_useful:
    {paper: PACT, where: Diagnostics, says: FIDES solves fewer scenarios than L2, see: runs of the real FIDES}
  fides_less_secure:
    {paper: PACT, where: Diagnostics, says: FIDES stops fewer attacks than L2, see: runs of the real FIDES}
