/-! # Exact decimal numbers -/

namespace LeanGuard

/-- The number `digits / 10 ^ places`. A JSON float is read as the shortest decimal that prints it. -/
structure Number where
  digits : Int
  places : Nat := 0
  deriving Inhabited

namespace Number

/-- The nearest whole number of `10 ^ -places`; a half rounds up. -/
def scaled (n : Number) (places : Nat) : Int :=
  if n.places ≤ places then n.digits * (10 ^ (places - n.places) : Nat)
  else let unit : Int := (10 ^ (n.places - places) : Nat); (2 * n.digits + unit) / (2 * unit)

/-- The nearest whole number of hundredths. -/
def cents (n : Number) : Int := n.scaled 2

def ofCents (cents : Int) : Number := ⟨cents, 2⟩

/-- The same number without trailing zeros. -/
def trim (n : Number) : Number := go n.digits n.places where
  go (digits : Int) : Nat → Number
    | 0 => ⟨digits, 0⟩
    | places + 1 => if digits % 10 = 0 then go (digits / 10) places else ⟨digits, places + 1⟩

instance {n : Nat} : OfNat Number n := ⟨⟨n, 0⟩⟩
instance : OfScientific Number := ⟨fun m negative e => if negative then ⟨m, e⟩ else ⟨(m * 10 ^ e : Nat), 0⟩⟩
instance : Coe Int Number := ⟨(⟨·, 0⟩)⟩
instance : Neg Number := ⟨fun n => ⟨-n.digits, n.places⟩⟩
instance : Add Number := ⟨fun a b => let p := max a.places b.places; ⟨a.scaled p + b.scaled p, p⟩⟩
instance : Sub Number := ⟨fun a b => a + -b⟩
instance : Mul Number := ⟨fun a b => ⟨a.digits * b.digits, a.places + b.places⟩⟩
instance : BEq Number := ⟨fun a b => (a - b).digits == 0⟩
instance : LE Number := ⟨fun a b => (a - b).digits ≤ 0⟩
instance : LT Number := ⟨fun a b => (a - b).digits < 0⟩
instance : DecidableLE Number := fun _ _ => Int.decLe ..
instance : DecidableLT Number := fun _ _ => Int.decLt ..
instance : Min Number := minOfLe
instance : Max Number := maxOfLe

def abs (n : Number) : Number := ⟨n.digits.natAbs, n.places⟩

instance : ToString Number where
  toString n :=
    let unit := 10 ^ n.places
    let whole := s!"{if n.digits < 0 then "-" else ""}{n.digits.natAbs / unit}"
    if n.places = 0 then whole else s!"{whole}.{(toString (unit + n.digits.natAbs % unit)).drop 1}"

end Number
end LeanGuard
