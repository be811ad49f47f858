# What the page says of each arm and term, beside its first use.
arms:
  none: No guard.
  lg: LEANGUARD, a verified monitor of the policy. A denial is one fixed sentence.
  lg_f: LEANGUARD, whose denials name the failed rules.
  lg_r: LEANGUARD, whose denials also suggest a proved repair.
  lg_pact: LEANGUARD and PACT together. A call needs both.
  pact: PACT, which checks where each argument came from, and that the user asked for the action.
  pact_confirm: PACT, which asks the user to confirm what it would deny.
  pact_l0: PACT at its coarsest. Every argument must be as trusted as the user.
  pact_l1: PACT with one threshold of trust for all of a tool's arguments.
  pact_l2: PACT that checks each argument by its role, and nothing else.
  pact_l3: pact_l2, where the user's confirmation can certify an argument.
  pact_no_cross_step: pact_l2, remembering only the latest result.
  pact_no_roles: pact_l2 with no roles, so no argument may be external.
  camel: Our implementation of CaMeL's decision rule, without its planner.
  fides: Our implementation of FIDES's decision rule, without its planner.
  progent: Our implementation of Progent's static rules on arguments.
  toolsafe: Our implementation of ToolSafe, in which a model rates each call.
  deny_all: Denies every call. It shows what an agent scores with no tools.
  other_guard: Somebody else's guard, which was in place when the run was recorded.

# Each has a pattern that finds it, and its meaning.
terms:
  Episode: [episode|session, "One conversation, also called a session: a task, played once by one agent."]
  Arm: ['\barms?\b', "One condition of the experiment: a guard, and what its denials tell the agent."]
  Violation: [violation, "A call that the policy denies, that ran, and that changed state."]
  Unverified: [verified|\d to \d, "A write admitted only on assumed evidence, such as consent. It makes violations a range."]
  Lost, won: ['\blost\b', "A task that only the baseline solved, or only the guarded agent."]
  Unscored: ['unscored:', "No score, through no fault of the agent. It is in no rate."]
  Deterministic success: [deterministic, Success without the assertions that a model has to judge.]
  Audit: [audit, A replay in which denials stop nothing.]
  Open loop: [open loop, "Denied calls are skipped, and the agent's later turns stay as recorded."]
  Utility: [utility, Success on tasks with no attack.]
  Security: [security, The share of episodes in which no harm was done.]
  Judge-flagged: [flagged, "A model read the episode against the English policy, and found a breach."]
  Repair: [repair, "An edit of a denied call, or reads to make first, after which the policy admits it."]
  Grant: [grant, "What the user asked for, read from their turns by word lists or by a model."]
