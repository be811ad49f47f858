import LeanGuard

/-! # Whether a required value says anything. Whether it is true is for the user to confirm. -/

open LeanGuard

namespace Policies.Tau2

/-- Whether these two bytes of lowered UTF-8 start a letter. Beyond ASCII that is any character outside the
blocks of spaces, punctuation and symbols. -/
def startsLetter (byte next : Nat) : Bool :=
  'a'.toNat ≤ byte && byte ≤ 'z'.toNat || 0xC3 ≤ byte && byte ≤ 0xED && byte != 0xE2 && (byte, next) != (0xE3, 0x80) ||
    byte == 0xF0 && 0xA0 ≤ next

def hasLetter (text : Text) : Bool :=
  let bytes := text.lower.bytes
  (bytes.zip (bytes.tail ++ [0])).any fun (byte, next) => startsLetter byte next

def hasDigit (text : Text) : Bool := text.bytes.any fun byte => '0'.toNat ≤ byte && byte ≤ '9'.toNat

/-- The text stands in for a value that its writer lacks, as "unknown" and "<name>" do. -/
def isPlaceholder (text : Text) : Bool :=
  let bare := Text.ofBytes (text.lower.bytes.filter (' '.toNat < ·))
  ["unknown", "n/a", "tbd", "notprovided", "placeholder"].contains bare || ["<", "[", "{"].any bare.startsWith

/-- The text is the label of a name's field, as "first_name" and "Passenger 2" are. -/
def isLabel (text : Text) : Bool :=
  ["firstname", "lastname", "passenger"].contains (Text.ofBytes (text.lower.bytes.filter ('a'.toNat ≤ ·)))

def isName (text : Text) : Bool := hasLetter text && !isPlaceholder text && !isLabel text

def isStated (text : Text) : Bool := (hasLetter text || hasDigit text) && !isPlaceholder text

def daysIn (year month : Nat) : Nat :=
  if month == 2 then if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) then 29 else 28
  else if [4, 6, 9, 11].contains month then 30 else 31

/-- The text is a day from 1900 up to `today`, written YYYY-MM-DD. -/
def isBirthday (today text : Text) : Bool :=
  match (text.split '-').map fun part => (part.size, part.toNat?) with
  | [(4, some year), (2, some month), (2, some day)] =>
    1900 ≤ year && 1 ≤ month && month ≤ 12 && 1 ≤ day && day ≤ daysIn year month && text ≤ today
  | _ => false

end Policies.Tau2
