import Engine.Ledger
import Engine.Scan
import Engine.Table

/-! # Evaluating a formula from a summary of the history

No event is kept. Each operator remembers just what it needs, and a scope remembers that for each key. -/

namespace LeanGuard.Formula

/-- What a formula remembers of the history. -/
@[reducible] def Memory : Formula → Type
  | holds _ => Unit
  | not p => p.Memory
  | and p q | or p q => p.Memory × q.Memory
  | previous _ p => Last × p.Memory
  | once _ p => Witness × p.Memory
  | since _ p q => Witness × p.Memory × q.Memory
  | scope _ _ p => Fault × Table p.Memory
  | onceOther .. => Check (List Value)
  | atMost .. => Fault × Ledger

/-- The memory of an empty history. -/
def blank : (formula : Formula) → formula.Memory
  | holds _ => ()
  | not p => p.blank
  | and p q | or p q => (p.blank, q.blank)
  | previous _ p => (none, p.blank)
  | once _ p => ({}, p.blank)
  | since _ p q => ({}, p.blank, q.blank)
  | scope .. => (none, .empty)
  | onceOther .. => .ok []
  | atMost .. => (none, .empty)

/-- What a scope remembers for one key. -/
def memoryAt (p : Formula) (table : Table p.Memory) (key : Value) : p.Memory := (table.get? key).getD p.blank

/-- The value of a formula at event `e`, which follows the history that is remembered. -/
def value : (formula : Formula) → formula.Memory → Event → Check Bool
  | holds test, _, e => test e
  | not p, m, e => do return !(← p.value m e)
  | and p q, (m, n), e => do return (← p.value m e) && (← q.value n e)
  | or p q, (m, n), e => do return (← p.value m e) || (← q.value n e)
  | previous window _, (last, _), e => last.within window e.time
  | once window p, (witness, m), e => (witness.since e.time (.ok true) (p.value m e)).within window e.time
  | since window p q, (witness, m, n), e =>
    (witness.since e.time (p.value m e) (q.value n e)).within window e.time
  | scope mine _ p, (fault, table), e => do
    let key ← mine e
    fault.raise (p.horizon.start e.time)
    p.value (p.memoryAt table key) e
  | onceOther mine _, keys, e => do
    let key ← mine e
    return (← keys).any (· != key)
  | atMost window weight limit, (fault, ledger), e => do
    fault.raise (window.start e.time)
    return ledger.sumFrom (window.start e.time) + (← weight e) ≤ (← limit e)

/-- The memory after one more event. -/
def record : (formula : Formula) → formula.Memory → Event → formula.Memory
  | holds _, _, _ => ()
  | not p, m, e => p.record m e
  | and p q, (m, n), e | or p q, (m, n), e => (p.record m e, q.record n e)
  | previous _ p, (_, m), e => (some (e.time, p.value m e), p.record m e)
  | once _ p, (witness, m), e => (witness.since e.time (.ok true) (p.value m e), p.record m e)
  | since _ p q, (witness, m, n), e =>
    (witness.since e.time (p.value m e) (q.value n e), p.record m e, q.record n e)
  | scope _ theirs p, (fault, table), e =>
    let key := theirs e
    (fault.note e.time key,
      match key.getD none with | some key => table.set key (p.record (p.memoryAt table key) e) | none => table)
  | onceOther _ theirs, keys, e => do
    let keys ← keys
    let some key ← theirs e | return keys
    -- Of two distinct keys, one differs from any key at all.
    return key :: (keys.find? (· != key)).toList
  | atMost window weight _, (fault, ledger), e =>
    let amount := weight e
    (fault.note e.started amount,
      if amount.getD 0 = 0 then ledger else ledger.add (if window.isSome then e.started else 0) (amount.getD 0))

/-- For hints and repairs: what the first quota has left, or the other key that was seen. -/
def recall : (formula : Formula) → formula.Memory → Event → Option Value
  | not p, m, e => p.recall m e
  | and p q, (m, n), e | or p q, (m, n), e => p.recall m e <|> q.recall n e
  | scope mine _ p, (fault, table), e =>
    Check.getD (do fault.raise (p.horizon.start e.time); return p.recall (p.memoryAt table (← mine e)) e) none
  | onceOther mine _, keys, e => Check.getD (do let key ← mine e; return (← keys).find? (· != key)) none
  | atMost window _ limit, (fault, ledger), e =>
    let start := window.start e.time
    Check.getD (do fault.raise start; return some (.int ((← limit e) - ledger.sumFrom start).toNat)) none
  | holds _, _, _ | previous .., _, _ | once .., _, _ | since .., _, _ => none

end LeanGuard.Formula
