import Engine.Serve
import Proofs.Run

/-! # The server only ever steps runs of its own policies -/

namespace LeanGuard

variable {policies : List Policy}

/-- The slot is empty, or holds a run of one of the policies. -/
def HoldsRun (policies : List Policy) (slot : Option State) : Prop :=
  ∀ state ∈ slot, ∃ policy ∈ policies, ∃ history, Run policy state history

/-- An `allow` is one that a run of one of the policies gave to an admitted request. -/
def Earned (policies : List Policy) (reply : Reply) : Prop :=
  reply = .allow → ∃ policy ∈ policies, ∃ state history time input e,
    Run policy state history ∧ (state.tick time).request input = some e ∧ Admits policy history e

/-- Whatever data a message holds, its slot still holds a run afterwards, and an `allow` was earned. -/
theorem messages_keep_runs {slot reply inputs slot' reply'} (holds : HoldsRun policies slot)
    (earned : Earned policies reply) (done : converse policies slot reply inputs = .ok (slot', reply')) :
    HoldsRun policies slot' ∧ Earned policies reply' := by
  fun_induction converse policies slot reply inputs
  next => cases done; exact ⟨holds, earned⟩
  next ih =>
    obtain ⟨policy, found, done⟩ := Check.bind_eq_ok.mp done
    have member : policy ∈ policies := by
      unfold findPolicy at found
      split at found <;> cases found
      exact List.mem_of_find?_eq_some ‹_›
    exact ih policy (by rintro _ ⟨⟩; exact ⟨policy, member, [], .start⟩) nofun done
  next => cases done
  next state ih =>
    obtain ⟨input, _, done⟩ := Check.bind_eq_ok.mp done
    have ⟨policy, member, history, run⟩ := holds state rfl
    dsimp only at done
    split at done
    · cases done; exact ⟨holds, nofun⟩
    · refine ih input (by rintro _ ⟨⟩; exact ⟨policy, member, _, run.step ..⟩) (fun allow => ?_) (by simpa using done)
      have ⟨_, e, request, admits⟩ := (allow_iff_admitted run ..).mp allow
      exact ⟨policy, member, _, _, _, _, e, run, request, admits⟩
  all_goals cases done

end LeanGuard
