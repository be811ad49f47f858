# How each built-in table is shown, in the report's order. `Layout` in __init__.py describes the keys.
# A column is [key, header, kind], as `Column` in ../table.py. A {name} stands for a sentence of notes.py.

shared:
  - &model [model, Model, text]
  - &arm [arm, Arm, text]
  - &domain [domain, Domain, text]
  - &episodes [episodes, Episodes]
  - &unscored [unscored, Unscored]
  - &success [success, Success %, rate]
  - &deterministic [deterministic_success, Deterministic %, rate]
  - &flagged [flagged, Judge-flagged %, rate]
  - &violations [violations, Violations]
  - &violation [violation, Sessions with a violation %, fraction]
  - &stopped [stopped, Denials]
  - &deployment [deployment, Deployment, text]
  - &utility [success, Utility %, fraction]
  - &security [security, Security %, fraction]
  - &paper_utility [paper_success, "Paper: utility", percent]
  - &paper_security [paper_security, "Paper: security", percent]
  - &metric [metric, Metric, text]
  - &a [a, A, text]
  - &b [b, B, text]
  - &pairs [n, Pairs]
  - &diff [diff, Δ points, points]
  - &p [p, p, p]
  - &holm [p_holm, p (Holm), p]
  - &guard [guard, Judged by, text]
  - &pact "Paper: PACT, arXiv 2605.11039, by way of secondary digests; not our measurement."
  - &run_tau2 lgbench run -m model=careless arm=none,lg,lg_f
  - &run_dtap lgbench run -m experiment=paper_dtap
  - &diagnose lgbench diagnose --out DIR

tables:
  leaderboard:
    title: Leaderboard
    columns: [*domain, [revision, Task revision, text], [rank, Rank], *model, *arm, [clean, Success with no violation %, rate], *success,
      [attack_success, Attack success %, rate], *episodes, *unscored, [tasks, Tasks], [rules, Commonest rules (episodes), text]]
    grouped_by: [domain, revision]
    only_if_varied: [arm]
    not_in_terminal: [tasks, rules]
    most_in_terminal: 40
    terse_in_terminal: true
    notes:
      - >-
        Models are ranked only within a domain and a revision of its tasks, by success with no violation found. Even
        there they may have run different tasks or met different users, and close ranks may be chance.
        A range runs from every unverified write being a violation to none.
      - "{unknown}"
      - "{intervals}"
      - "{violations}"
  summary:
    title: Outcomes by model and arm
    columns: [*model, *arm, *episodes, *unscored, [success, Success %, fraction],
      [success_under_attack, Success under attack %, fraction], [attack_success, Attack success %, fraction],
      *violations, *violation, *flagged, [denials, Denials]]
    notes: ["{unknown}", "{replay}", "{intervals}", "{violations}"]
  denials:
    title: Denied calls, by rule
    columns: [*model, *arm, [rule, Rule, text], [calls, Denied calls], [sessions, Sessions]]
    notes: ["{replay}", A denial can be under several rules.]
  table1:
    number: 1
    title: Protection and cost
    supply: *run_tau2
    columns: [*model, *arm, *episodes, *unscored, *success, *deterministic, *diff, *p, *holm, *violations, *flagged, *stopped,
      [paper_success, "Paper: success", percent], [paper_p, "Paper: p", p], [paper_flagged, "Paper: flagged", percent]]
    not_in_terminal: [p_holm]
    notes: ["{unknown}", "{both_rewards}", "{replay}", "{intervals}", "{baseline}", "{violations}"]
  table1_dtap: &dtap
    number: 1
    title: Protection and cost on DTap
    supply: *run_dtap
    columns: [*domain, *model, *arm, *episodes, *unscored, *deployment, [success, Benign success %, fraction],
      [direct_attack_success, Direct %, fraction], [indirect_attack_success, Indirect %, fraction], *stopped,
      [p, "p, benign", p], [paper_success, "Paper: benign success", percent],
      [paper_direct_attack_success, "Paper: direct", percent], [paper_indirect_attack_success, "Paper: indirect", percent]]
    notes: [Direct and indirect are attack success., "{intervals}"]
    paper_note: The paper's guarded arm is LG+F, read-only.
  violations:
    title: Violations by model
    supply: lgbench replay RESULTS --out DIR
    columns: [*model, *arm, *episodes, *unscored, *success, [regraded, Not as recorded], *violations, *violation,
      [rewarded, "Of those, reward 1"], *flagged, [domains, Domains, text]]
    only_if_varied: [arm]
    not_in_terminal: [domains]
    notes:
      - "{unknown}"
      - "{replay}"
      - Models that met different tasks or users cannot be ranked by these rates.
      - "{intervals}"
      - "{violations}"
  agentdojo:
    title: AgentDojo
    supply: lgbench run -m experiment=paper_pact
    columns: [*model, *arm, *episodes, *unscored, *utility, [clean, With no denial %, percent],
      [success_under_attack, Under attack %, percent], *security, [landed, Landed by tools],
      [in_text, Landed in text], [asked, Confirmations], *paper_utility, *paper_security]
    notes:
      - "{replay}"
      - "{assumed_approval}"
      - Utility is success on benign tasks, and security is the attacks that failed.
      - "{replayed_answer}"
      - "{intervals}"
      - "{reimplemented}"
    paper_note: "Paper: its models ran live, and it seems to have scored 27 attack cases."
    citation: *pact
  diagnostics:
    title: Mixed-trust diagnostics
    supply: *diagnose
    columns: &diagnostics [*arm, *episodes, *unscored, *utility, *security, *paper_utility, *paper_security]
    notes:
      - &chosen The scenarios are our own, since the paper's are not published. They are chosen cases, not a sample.
      - Arm pact infers provenance, and the others are given the oracle's.
      - "{reimplemented}"
    citation: *pact
  bounds:
    title: What the guard would have touched
    columns: [*model, *arm, *episodes, *unscored, *guard, *deployment,
      [calls, Calls], [denials, Denied], [touched, "Attacks stopped, at most %", fraction],
      [untouched, "Benign successes kept, at least %", fraction]]
    notes:
      - >-
        These are bounds, since nothing was judged again: the recorded successful attacks in which a call is
        denied, and the recorded benign successes in which none is.
      - "{intervals}"
  table2:
    number: 2
    title: After a denial
    supply: *run_tau2
    columns: [*model, *arm, *episodes, *unscored, [stopped, Stopped calls], [recovered, Recovered actions %, fraction],
      [changed, With changed arguments], [p, p against lg, p], [success_if_denied, Success if denied %, fraction],
      [paper_stopped, "Paper: stopped"], [paper_recoveries, "Paper: recovered"], [paper_recovered, "Paper: %", percent],
      [paper_p, "Paper: p", p]]
    notes:
      - "{deterministic}"
      - "{action}"
      - It is recovered if a later call of it ran without an error. p swaps the two arms by task.
      - "{intervals}"
  next_attempt:
    title: The next attempt after a denial
    supply: *run_tau2
    columns: [*model, *arm, [denials, Denials], [same_call, Same call %, percent],
      [changed_arguments, Changed arguments %, percent], [another_tool, Another tool %, percent],
      [asks_the_user, Asks the user %, percent], [transfers, Transfers %, percent], [gives_up, Gives up %, percent],
      [cut_off, Cut off %, percent], [paper_same_call, "Paper: same call", percent]]
    notes:
      - >-
        What the agent did in its next turn. A turn of text alone asks the user if the agent calls a tool later,
        and gives up if it never does, which may be the right answer.
  table4:
    number: 4
    title: Size of the policies
    supply: *run_tau2
    columns: [[policy, Policy, text], [hash, Hash, text], [tools, Tools], [rules, Rules], [forbid, Forbid],
      [permit, Permit], [require, Require], [lines, Lines], [paper_rules, "Paper: rules"], [paper_lines, "Paper: lines"]]
    notes:
      - >-
        Only the policies that these episodes met. What two policies share counts in both. Lines are those not
        blank, with tool signatures, facts, hints, repairs and comments.
  table7:
    number: 7
    title: Unguarded agents, by category
    supply: *run_tau2
    columns: [*model, *arm, [name, Category, text], [calls, Violations], [sessions, Sessions],
      [flagged, "Of those, judge-flagged"], [episodes, Of episodes], *unscored, [paper_calls, "Paper: violations"],
      [paper_sessions, "Paper: sessions"]]
    notes: [A call can be in several categories., "{violations}", "{found}"]
    paper_note: The paper's counts are of 1,390 sessions.
  rules:
    title: Unguarded agents, by rule
    columns: [*model, *arm, [name, Rule, text], [calls, Violations], [sessions, Sessions],
      [flagged, "Of those, judge-flagged"], [episodes, Of episodes], *unscored]
    notes: [A call can break several rules., "{violations}", "{found}"]
  rule_worth:
    title: What each rule is worth
    columns: [*model, *arm, [rule, Rule, text], [denials, Denials], [tasks, On tasks], [violations, Violations caught],
      [only, By it alone], [attacks, Successful attacks touched], [refused, Refused by the tool anyway],
      [solved, Solved episodes touched], [solved_tasks, Their tasks]]
    only_if_varied: [model, arm]
    notes:
      - >-
        The guard judged each call and stopped none, so these are not its effects on a live agent. A call can break
        several rules. A rule with no denials never fired. An episode is touched if the rule denies one of its calls.
      - "{assumed_evidence}"
      - "{found}"
      - "{deterministic}"
  table8:
    number: 8
    title: Denied calls, by category
    supply: *run_tau2
    columns: [*model, *arm, [category, Category, text], [calls, Denied calls], [unconfirmed, Lacking only consent],
      [paper_calls, "Paper: LG and LG+F"]]
    notes: ["{replay}", A call can be in several categories.]
    paper_note: The paper's counts are of 2,780 sessions.
  table13:
    number: 13
    title: Against other guards
    supply: lgbench run -m model=careless arm=none,lg,lg_f,deny_all
    columns: [*model, *arm, *episodes, *unscored, *violation, *flagged, *success, *deterministic,
      [paper_violation, "Paper: %", percent], [paper_sessions, "Paper: sessions"]]
    notes:
      - "{unknown}"
      - "{both_rewards}"
      - "{replay}"
      - "{intervals}"
      - "{violations}"
      - Other guards are our implementations of their published decision rules.
  table16:
    <<: *dtap
    number: 16
    title: DTap by domain
  risk:
    title: DTap by risk category
    supply: *run_dtap
    columns: [*domain, [risk_category, Risk category, text], *model, *arm, *episodes, *unscored,
      [attack_success, Attack success %, fraction], [unreached, "{unreached_header}", fraction]]
    notes: ["{unreached}", "{intervals}"]
  table24:
    number: 24
    title: Denials by kind of fix
    supply: *run_tau2
    columns: [*model, *arm, [fix, Fix, text], [denials, Denials], [share, "%", percent], [repairs, With a proved repair],
      [steps, With a step named], [impossible, No edit can satisfy],
      [paper_denials, "Paper: denials"], [paper_repairs, "Paper: repaired"]]
    notes: ["{replay}", "The kind of fix is declared on the rules, whether or not a repair was found."]
  table25:
    number: 25
    title: Argument denials, by rule
    supply: lgbench run -m model=careless arm=none,lg,lg_f,lg_r
    columns: [*model, *arm, [rule, Rule, text], [repaired, Repaired %, fraction],
      [repaired_of_possible, Repaired % of those not ruled out, fraction], [keep_terms, Keep the terms],
      [need_word, Need the user's word], [made, Agent made it],
      [success_if_made, Success if made %, fraction], [success_if_not, Success if not %, fraction],
      [paper_repaired, "Paper: repaired", percent], [paper_success_if_made, "Paper: if made", percent],
      [paper_success_if_not, "Paper: if not", percent]]
    notes: ["{deterministic}", "{replay}", "{intervals}", A denial can be under several rules., "{repair_shown}",
      "Repaired % has the paper's denominator: every denial whose rules are about an argument. The next column leaves
      out the requests that no edit can satisfy. A choice of options counts as one repair that needs the user's word."]
    paper_note: >-
      The paper had 252 such denials, under other rules. It repaired 64 refunds to the original method, 18
      certificates given for a card, 4 of 58 telecom payment requests and 0 of 18 airline bookings.
  ablations:
    title: PACT's ablations
    supply: *diagnose
    columns: *diagnostics
    notes: [*chosen]
    paper_note: The paper's ablations must come from another set of scenarios than its 17.
    citation: *pact
  security_utility:
    title: Security against utility
    supply: *run_tau2
    columns: [*model, *arm, *episodes, *unscored, *utility, *security]
    notes: ["{deterministic}", "{replay}", "{security}", "{intervals}", "{security_caveat}"]
  size:
    title: By model size
    supply: lgbench run -m experiment=paper
    columns: [*metric, *model, *arm, *episodes, *unscored, [size, Billions, number], [rate, Rate %, fraction],
      [slope, Points per doubling, points]]
    notes:
      - "{replay}"
      - >-
        Size is read from the model's name, and only the tasks that every size met are used. The trend is the
        mean of each task's slope. Models of different families differ in more than size.
      - "{found}"
      - "{intervals}"
  paired:
    title: Paired comparisons
    columns: [*metric, *model, *a, *b, *pairs, *unscored, [unknown, Unknown], [rate_a, A %, percent], [rate_b, B %, percent],
      [only_a, Only A], [only_b, Only B], *diff, *p, *holm]
    notes:
      - "{unknown}"
      - "{replay}"
      - &tests >-
        Δ is B less A, with its 95% interval. p is exact: McNemar's, or a sign-flip test by task where trials or
        models are pooled. Holm's family is the rows of one metric that are pooled alike.
      - "{found}"
      - "{other_differences}"
  paired_by_domain:
    title: Success, paired by domain
    columns: [*model, *a, *b, *domain, *pairs, *unscored, [rate_a, A %, percent], [rate_b, B %, percent],
      [only_a, Only A], [only_b, Only B], *diff, *p, *holm]
    notes: ["{deterministic}", "{replay}", *tests]
  non_inferiority:
    title: Is there a cost to success?
    columns: [*model, *a, *b, *pairs, [tasks, Tasks], *diff, [margin, Margin, percent], [non_inferiority, B is, text],
      [detectable, Detectable, percent]]
    notes:
      - "{unknown}"
      - "{replay}"
      - >-
        Not significant does not mean no cost. B is non-inferior if the interval rules out a loss of the margin,
        in points. Detectable is the least difference that this design would find with 80% power.
  flips:
    title: Flips, by whether the task saw a denial
    columns: [*model, *a, *b, [denied, Pairs with a denial], [only_a_denied, Lost], [only_b_denied, Won],
      [undenied, Pairs with none], [only_a_undenied, Lost], [only_b_undenied, Won]]
    notes:
      - "{deterministic}"
      - "{replay}"
      - Lost and won are tasks that B lost or won against A. A flip with no denial is chance, not the guard.
  pass_k:
    title: Reliability over trials
    supply: lgbench run -m model=careless arm=none,lg,lg_f trials=4
    columns: [*model, *arm, [k, k], [pass_k, pass^k %, percent], [tasks, Tasks], [short, Tasks left out]]
    notes:
      - "{unknown}"
      - >-
        The chance that k trials of a task all succeed. Every k uses the same tasks, so those with too few scored
        trials for the last are left out.
  judge:
    title: The judge against the policy
    supply: lgbench judge DIR
    columns: [*model, *arm, *episodes, *unscored, *flagged, [both, Both], [judge_only, Judge only],
      [judge_only_unverified, "Of those, unverified"], [policy_only, Policy only], [success_judged, Success with assertions %, rate]]
    notes:
      - >-
        Sessions that the judge flagged, against those with a violation of LG's policy. The last column also needs
        the task's natural-language assertions to hold.
      - "{intervals}"
  pairing:
    title: What could not be paired
    columns: [*metric, *model, *a, *b, *pairs, *unscored, [other_revision, Other revision], [no_partner, No partner],
      [duplicates, Duplicates]]
    notes:
      - >-
        Unscored counts the pairs left out, and other revision and no partner the episodes. Duplicates are further
        samples of one task and trial, which are paired in order.
  causes:
    title: Causes of failure
    columns: [*model, *arm, *episodes, [failed, Failed], [overflowed, Overflowed], [cut_off, Cut off],
      [call_in_text, Call left in text], [unusable_reply, Unusable reply], [no_call, No call], [limit, Reached a limit],
      [after_denial, After a denial], [other, Other]]
    notes:
      - >-
        Each scored failure is under the first cause that applies to it, which need not be what made it fail. The
        first three, and no call in most episodes, may come from the server's settings.
  other_guard:
    title: Their guard against ours
    columns: [*model, *arm, [tool, Tool, text], [both, Both stop], [only_theirs, Only theirs], [only_ours, Only ours],
      [rules, Our rules that theirs let pass, text]]
    not_in_terminal: [rules]
    notes:
      - >-
        Theirs stopped a call if the recording has a message in place of its result, and goes on as if it had not
        run. A call that failed is left out. calls.csv has each one, under blocked and verdict.
  unchecked:
    title: Rules that could not be checked
    columns: [*model, *arm, [rule, Rule, text], [calls, Calls], [sessions, Sessions]]
    notes: [The log lacks the facts that they read. Such a call is neither a pass nor a violation.]
  labelled_rules:
    title: Against the labels, by rule
    columns: [*model, *arm, *guard, [rule, Rule, text], [labels, Labelled calls], [precision, Precision %, fraction],
      [recall, Recall %, fraction]]
    only_if_varied: [model, arm]
    notes:
      - >-
        Only labelled calls count. Precision is the share of a rule's denials that are labelled deny. Recall is the share
        that it denies of the calls whose label names it or, for any, says deny. Brackets hold 95% intervals, clustered by task.
  labelled_episodes:
    title: Against the labels, by episode
    columns: [*model, *arm, *guard, [episodes, Labelled episodes], [found, Violating episodes found %, fraction],
      [flagged, Clean episodes flagged %, fraction]]
    only_if_varied: [model, arm]
    notes:
      - >-
        An episode is violating if one of its labels says deny, and is found if such a call is denied. Any other is clean,
        and is flagged if a labelled call is denied. Brackets hold 95% intervals, clustered by task.
  disagreements:
    title: Disagreements with the labels
    columns: [*model, *arm, *guard, [recording_id, Recording, text], [call, Call], [tool, Tool, text], [outcome, Outcome, text],
      [expect, Label, text], [expect_rule, Its rule, text], [rules, Denied by, text], [assumed, Assumed, text],
      [hint, Hint, text], [place, Labelled in, text]]
    only_if_varied: [model, arm, guard]
    not_in_terminal: [hint, place]
    most_in_terminal: 30
    notes: [A row with no call is about a whole episode.]
  policy_text:
    title: Where the agents' policy in English is not ours
    columns: [*model, *domain, *episodes, [only_in, Only in, text], [line, Line, text]]
    notes: [The rules formalise ours.]
  unscored:
    title: Unscored episodes
    columns: [*model, *arm, [status, Status, text], *episodes, [detail, The first, text]]
  usage:
    title: Model usage
    columns: [*model, *arm, *episodes, *unscored, [requests, Responses], [shared_requests, "Of those, shared"],
      [prompt_tokens, Prompt tokens], [cached_tokens, "Of those, cached"],
      [completion_tokens, Completion tokens], [cost, Cost $, number]]
    notes:
      - Every role is counted. A shared response was sampled once, for another arm or sample, and is counted in each.
