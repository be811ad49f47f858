/-! Stands in for the head of `Language/Text.lean`: a text is a `String`. -/

namespace LeanGuard

structure Text where
  string : String
  deriving Inhabited, DecidableEq

namespace Text

instance : LT Text := ⟨(·.string < ·.string)⟩
instance : LE Text := ⟨(·.string ≤ ·.string)⟩
instance : DecidableLT Text := fun a b => inferInstanceAs (Decidable (a.string < b.string))
instance : DecidableLE Text := fun a b => inferInstanceAs (Decidable (a.string ≤ b.string))

def ofString (string : String) : Text := ⟨string⟩
def toUTF8 (text : Text) : ByteArray := text.string.toUTF8
def bytes (text : Text) : List Nat := text.toUTF8.data.toList.map (·.toNat)
def ofBytes (bytes : List Nat) : Text := ⟨.ofList (bytes.map .ofNat)⟩
def chunks (text : Text) : List Nat := text.bytes.map (8 * · + 1)

