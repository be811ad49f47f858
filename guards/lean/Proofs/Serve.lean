import Engine.Serve
import Proofs.Run
import Spec.Serve

/-! # The server does what a message says, and allows only the request that the message is about -/

namespace LeanGuard

variable {policies : List Policy} {held : Option Conversation}

/-- The slot's conversation, if it has one, is a run of its policy. -/
def HoldsRun (held : Option Conversation) : Prop := ∀ c ∈ held, Run c.policy c.state c.history

/-- The last of the inputs was answered `allow`, in the conversation to which those before it led. -/
def EndsAllowed (policies : List Policy) (held : Option Conversation) (inputs : List Value) : Prop :=
  ∃ earlier last c time input, inputs = earlier ++ [last] ∧ Leads policies held earlier (some c) ∧
    Says last time input ∧ (c.state.step time input).reply = .allow

/-- The slot and the reply are those that the inputs say. `before` is the reply if there is no input. -/
def Follows (policies : List Policy) (held : Option Conversation) (before : Reply) (inputs : List Value)
    (slot : Option State) (reply : Reply) : Prop :=
  ∃ held' taken, slot = held'.map (·.state) ∧ taken <+: inputs ∧ Leads policies held taken held' ∧
    (reply ≠ .misplaced → taken = inputs) ∧
    (reply = .allow → inputs = [] ∧ before = .allow ∨ EndsAllowed policies held inputs)

theorem Follows.cons {data c before own inputs slot reply} (takes : Takes policies held data c)
    (earned : own = .allow → EndsAllowed policies held [data]) (rest : Follows policies (some c) own inputs slot reply) :
    Follows policies held before (data :: inputs) slot reply := by
  have ⟨held', taken, slot, start, leads, whole, allowed⟩ := rest
  refine ⟨held', data :: taken, slot, (List.prefix_cons_inj _).mpr start, .cons takes leads,
    fun placed => by rw [whole placed], fun allow => .inr ?_⟩
  obtain ⟨rfl, allow⟩ | ⟨earlier, last, b, time, input, rfl, leads, rest⟩ := allowed allow
  · exact earned allow
  · exact ⟨data :: earlier, last, b, time, input, rfl, .cons takes leads, rest⟩

theorem converse_follows {before inputs slot reply}
    (done : converse policies (held.map (·.state)) before inputs = .ok (slot, reply)) :
    Follows policies held before inputs slot reply := by
  induction inputs generalizing held before with
  | nil =>
    cases done
    exact ⟨held, [], rfl, List.prefix_rfl, .nil, fun _ => rfl, fun allow => .inl ⟨rfl, allow⟩⟩
  | cons data inputs ih =>
    unfold converse at done
    split at done
    next same => cases same
    next same =>
      cases same
      split at done
      next tag =>
        cases eq_of_beq tag
        obtain ⟨policy, found, done⟩ := Check.bind_eq_ok.mp done
        exact .cons (own := .noted) (.open found) nofun (ih (held := some (.start policy)) done)
      next => cases done
    next same =>
      cases same
      split at done
      next tag =>
        cases eq_of_beq tag
        obtain ⟨policy, found, done⟩ := Check.bind_eq_ok.mp done
        obtain ⟨ids, read, done⟩ := Check.bind_eq_ok.mp done
        exact .cons (own := .noted) (.openWithout found read) nofun (ih (held := some (.start (policy.without ids))) done)
      next => cases done
    next same =>
      cases same
      rcases held with _ | c
      · cases done
      obtain ⟨input, read, done⟩ := Check.bind_eq_ok.mp done
      have says := Says.mk (time := ‹Nat›) read
      dsimp only at done
      split at done
      · cases done
        exact ⟨some c, [], rfl, List.nil_prefix, .nil, fun placed => (placed rfl).elim, nofun⟩
      · exact .cons (.step says) (fun allow => ⟨[], _, c, _, _, rfl, .nil, says, allow⟩)
          (ih (held := some (c.step _ input)) (by simpa [Conversation.step] using done))
    next => cases done

theorem Leads.holdsRun {inputs held'} (leads : Leads policies held inputs held') (holds : HoldsRun held) :
    HoldsRun held' := by
  induction leads with
  | nil => exact holds
  | cons takes _ ih =>
    refine ih ?_
    rintro _ ⟨⟩
    cases takes with
    | «open» | openWithout => exact .start
    | step => exact (holds _ rfl).step ..

/-- Whatever data a message holds, its slot afterwards holds the run that the message's inputs lead to, up to the first
that is misplaced. If the reply is `allow`, the message's last input is about a request, and the conversation's
policy admits that request on the history to which the inputs before it led. -/
theorem messages_keep_runs {inputs slot' reply} (holds : HoldsRun held)
    (done : converse policies (held.map (·.state)) .noted inputs = .ok (slot', reply)) :
    (∃ held' taken, slot' = held'.map (·.state) ∧ HoldsRun held' ∧ Leads policies held taken held' ∧
      taken <+: inputs ∧ (reply ≠ .misplaced → taken = inputs)) ∧
    (reply = .allow → ∃ earlier last c time input e, inputs = earlier ++ [last] ∧
      Leads policies held earlier (some c) ∧ Says last time input ∧
      (c.state.tick time).request input = some e ∧ Admits c.policy c.history e) := by
  have ⟨held', taken, slot, start, leads, whole, allowed⟩ := converse_follows done
  refine ⟨⟨held', taken, slot, leads.holdsRun holds, leads, start, whole⟩, fun allow => ?_⟩
  obtain ⟨_, ⟨⟩⟩ | ⟨earlier, last, c, time, input, split, leads, says, allow⟩ := allowed allow
  have ⟨_, e, request, admits⟩ := (allow_iff_admitted (leads.holdsRun holds c rfl) ..).mp allow
  exact ⟨earlier, last, c, time, input, e, split, leads, says, request, admits⟩

end LeanGuard
