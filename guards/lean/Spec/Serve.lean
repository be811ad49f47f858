import Engine.Serve

/-! # What the inputs of a message mean -/

namespace LeanGuard

/-- What a slot of the server stands for. The server itself keeps only the state. -/
structure Conversation where
  policy : Policy
  state : State
  history : List Event

def Conversation.start (policy : Policy) : Conversation := ⟨policy, .start policy, []⟩

def Conversation.step (c : Conversation) (time : Nat) (input : Input) : Conversation :=
  ⟨c.policy, (c.state.step time input).state, (c.state.step time input).event.toList ++ c.history⟩

/-- The data is this input, at this time. -/
inductive Says : Value → Nat → Input → Prop where
  | mk {tag time operands input} : Input.ofValues tag operands = .ok input →
    Says (.list (.text tag :: .int (.ofNat time) :: operands)) time input

/-- One input opens the policy that it names, less the rules that it lists, or steps the slot's conversation. -/
inductive Takes (policies : List Policy) : Option Conversation → Value → Conversation → Prop where
  | «open» {held name policy} : findPolicy policies name = .ok policy →
    Takes policies held (.list [.text "open", .text name]) (.start policy)
  | openWithout {held name policy listed} {ids : List Text} : findPolicy policies name = .ok policy →
    listed.mapM fromValue = Check.ok ids →
    Takes policies held (.list [.text "open", .text name, .list listed]) (.start (policy.without ids))
  | step {c data time input} : Says data time input → Takes policies (some c) data (c.step time input)

/-- These inputs, in order, lead from the one conversation to the other. -/
inductive Leads (policies : List Policy) : Option Conversation → List Value → Option Conversation → Prop where
  | nil {held} : Leads policies held [] held
  | cons {held data c inputs held'} : Takes policies held data c → Leads policies (some c) inputs held' →
    Leads policies held (data :: inputs) held'

end LeanGuard
