import Language.Policy

/-! # What an edit changes. It is worked out by comparing the two calls, and so owes nothing to the search. -/

namespace LeanGuard

structure Change where
  /-- The arguments whose change this tells of. -/
  arguments : List Text
  words : String
  /-- The user has to agree to it. A lower cost does not need that, nor does another spelling of the same terms. -/
  needsWord : Bool
  /-- It is a change of one of the tool's `terms`, and not of a bare argument. -/
  ofTerm : Bool

def Tool.Term.costsNoMore (new old : Tool.Term) : Bool := new.cost.any fun now => old.cost.any (now ≤ ·)

def Tool.Term.change (asked : List Tool.Term) (new : Tool.Term) : Option Change :=
  match asked.find? (·.name == new.name) with
  | none => some ⟨new.arguments, s!"{new.name} {new.value}, which the call does not say", true, true⟩
  | some old =>
    if new.value == old.value then none
    else some ⟨new.arguments, s!"{new.name} {new.value}, not {old.value}", !new.costsNoMore old, true⟩

def termChanges (asked offered : List Tool.Term) : List Change :=
  offered.filterMap (Tool.Term.change asked) ++
    (asked.filter fun old => !offered.any (·.name == old.name)).map fun old =>
      ⟨old.arguments, s!"{old.name} nothing, not {old.value}", true, true⟩

def Value.entries (args : Value) : List (Text × Value) := args.fields.getD []

def argumentWords (name : Text) : (old new : Option Value) → String
  | some old, some new => s!"{name} is {new.render}, not {old.render}"
  | none, some new => s!"{name} is added, as {new.render}"
  | _, none => s!"{name} is left out"

/-- The terms that differ, and then each argument that differs and that those do not tell of. -/
def changesBetween (asked offered : List Tool.Term) (old new : Value) : List Change :=
  let told := termChanges asked offered
  told ++ ((new.entries ++ old.entries).map (·.1)).eraseDups.filterMap fun name =>
    let (before, after) := (Value.lookup name old.entries, Value.lookup name new.entries)
    if before == after || told.any (·.arguments.contains name) then none
    else some ⟨[name], argumentWords name before after, !asked.any (·.arguments.contains name), false⟩

def Policy.terms (policy : Policy) (e : Event) : List Tool.Term :=
  (policy.tool? e.tool).elim [] fun tool => (tool.terms e).getD []

/-- Whole edited arguments, with all that they change. -/
structure Offer where
  args : Value
  changes : List Change

def Policy.offer (policy : Policy) (e : Event) (args : Value) : Offer :=
  ⟨args, changesBetween (policy.terms e) (policy.terms { e with args }) e.args args⟩

/-- How many things the user would have to agree to. With none, the offer keeps their terms. -/
def Offer.weight (offer : Offer) : Nat := offer.changes.countP (·.needsWord)

/-- What tells an offer apart for the user. Offers that differ in this are a choice. -/
def Offer.gist (offer : Offer) : List String :=
  (offer.changes.filter fun change => change.needsWord && change.ofTerm).map (·.words)

def firstOfEachGist : List Offer → List Offer
  | [] => []
  | offer :: rest => offer :: (firstOfEachGist rest).filter (·.gist != offer.gist)

/-- The offers that change least. There are several only if the user has a choice. -/
def leastChange (offers : List Offer) : List Offer :=
  firstOfEachGist (offers.filter fun offer => offers.all (offer.weight ≤ ·.weight))

end LeanGuard
