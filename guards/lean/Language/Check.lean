/-! # Computations that fail on missing or malformed data -/

namespace LeanGuard

/-- A result, or why there is none. There is no `try`: an error reaches the rule, which then denies. -/
inductive Check (α : Type) where
  | ok (value : α)
  | error (reason : String)
  deriving Repr, DecidableEq

namespace Check
variable {α β : Type}

@[always_inline, inline] protected def bind (check : Check α) (next : α → Check β) : Check β :=
  match check with
  | ok value => next value
  | error reason => error reason

@[always_inline] instance : Monad Check where
  pure := ok
  bind := Check.bind

instance : Inhabited (Check α) := ⟨error ""⟩

def isOk : Check α → Bool
  | ok _ => true
  | error _ => false

def getD : Check α → α → α
  | ok value, _ => value
  | error _, fallback => fallback

instance : LawfulMonad Check := .mk' Check
  (id_map := fun check => by cases check <;> rfl)
  (pure_bind := fun _ _ => rfl)
  (bind_assoc := fun check _ _ => by cases check <;> rfl)

@[simp, grind =] theorem pure_eq (a : α) : (pure a : Check α) = ok a := rfl
@[simp, grind =] theorem ok_bind (a : α) (f : α → Check β) : ok a >>= f = f a := rfl
@[simp, grind =] theorem error_bind (r : String) (f : α → Check β) : error r >>= f = error r := rfl

@[simp] theorem bind_eq_ok {check : Check α} {f : α → Check β} {b : β} :
    check >>= f = ok b ↔ ∃ a, check = ok a ∧ f a = ok b := by
  cases check <;> simp

@[simp] theorem map_eq_ok {check : Check α} {f : α → β} {b : β} :
    f <$> check = ok b ↔ ∃ a, check = ok a ∧ f a = b := by
  rw [map_eq_pure_bind, bind_eq_ok]; simp

end Check
end LeanGuard
