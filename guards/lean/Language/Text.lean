/-!
# Text

The kernel is slow on `String` and fast on numerals, so every key and string value is a `Text`.
Where `LeanGuard` is open, a string literal is a `Text`, a `Value` or a `String`, as its place requires.
-/

namespace LeanGuard

/-- UTF-8 in chunks of seven bytes. A chunk is its bytes, left-aligned, and then three bits that count
them. It fits a machine word, and texts sort as their chunks do. -/
structure Text where
  chunks : List Nat
  deriving Inhabited

namespace Text

def sameChunks : List Nat → List Nat → Bool
  | [], [] => true
  | a :: as, b :: bs => a.beq b && sameChunks as bs
  | _, _ => false

instance : BEq Text := ⟨fun a b => sameChunks a.chunks b.chunks⟩

theorem sameChunks_iff {a b : List Nat} : sameChunks a b = true ↔ a = b := by
  induction a generalizing b <;> cases b <;> simp_all [sameChunks]

instance : LawfulBEq Text where
  rfl := sameChunks_iff.mpr rfl
  eq_of_beq h := congrArg Text.mk (sameChunks_iff.mp h)

instance : DecidableEq Text := fun a b => decidable_of_iff (a == b) beq_iff_eq

def earlierChunks : List Nat → List Nat → Bool
  | _, [] => false
  | [], _ => true
  | a :: as, b :: bs => bif a.beq b then earlierChunks as bs else a.ble b

/-- Dictionary order by bytes, which is the order in time of ISO dates. -/
instance : LT Text := ⟨fun a b => earlierChunks a.chunks b.chunks = true⟩
instance : LE Text := ⟨fun a b => earlierChunks b.chunks a.chunks = false⟩
instance : DecidableLT Text := fun _ _ => inferInstanceAs (Decidable (_ = true))
instance : DecidableLE Text := fun _ _ => inferInstanceAs (Decidable (_ = false))

def bytes (text : Text) : List Nat :=
  text.chunks.flatMap fun chunk => (List.range (chunk % 8)).map fun i => chunk >>> (51 - 8 * i) % 256

def ofBytes (bytes : List Nat) : Text := ⟨pack bytes 0 []⟩ where
  pack : List Nat → Nat → List Nat → List Nat
    | [], chunk, done => (bif chunk.beq 0 then done else chunk :: done).reverse
    | byte :: rest, chunk, done =>
      let longer := chunk + byte <<< (51 - 8 * (chunk % 8)) + 1
      bif (longer % 8).beq 7 then pack rest 0 (longer :: done) else pack rest longer done

/-- For hints and replies. A condition should use literals, which the kernel reads much faster. -/
def ofString (string : String) : Text := ofBytes (string.toUTF8.toList.map (·.toNat))

def toUTF8 (text : Text) : ByteArray :=
  text.chunks.foldl (init := .empty) fun out chunk =>
    (chunk % 8).fold (init := out) fun i _ out => out.push (chunk.toUInt64 >>> (51 - 8 * i).toUInt64).toUInt8

instance : ToString Text := ⟨fun text => (String.fromUTF8? text.toUTF8).getD "(not UTF-8)"⟩
instance : Repr Text := ⟨fun text _ => repr (toString text)⟩
instance : Append Text := ⟨fun a b => ofBytes (a.bytes ++ b.bytes)⟩

def isEmpty (text : Text) : Bool := text.chunks.isEmpty

/-- The length in bytes. -/
def size (text : Text) : Nat := text.chunks.foldl (· + · % 8) 0

/-- The length in characters. -/
def length (text : Text) : Nat := text.bytes.countP (· / 64 != 2)

def startsWith (text start : Text) : Bool := start.bytes.isPrefixOf text.bytes

def endsWith (text ending : Text) : Bool := ending.bytes.isSuffixOf text.bytes

def contains (text part : Text) : Bool := search part.bytes text.bytes where
  search (part : List Nat) : List Nat → Bool
    | [] => part.isEmpty
    | byte :: rest => part.isPrefixOf (byte :: rest) || search part rest

/-- Lowers the ASCII letters. -/
def lower (text : Text) : Text := ofBytes (text.bytes.map fun b => if 65 ≤ b ∧ b ≤ 90 then b + 32 else b)

/-- Raises the ASCII letters. -/
def upper (text : Text) : Text := ofBytes (text.bytes.map fun b => if 97 ≤ b ∧ b ≤ 122 then b - 32 else b)

/-- The text without the ASCII white space at its ends. -/
def strip (text : Text) : Text := ofBytes (trim (trim text.bytes)) where
  trim (bytes : List Nat) : List Nat := (bytes.dropWhile fun b => b == 32 || 9 ≤ b && b ≤ 13).reverse

/-- The text is one or more of the digits 0 to 9. -/
def isDigits (text : Text) : Bool := !text.isEmpty && text.bytes.all fun b => 48 ≤ b && b ≤ 57

/-- The text with `new` in place of each `old`, from the left. An empty `old` is never found. -/
def replace (text old new : Text) : Text := ofBytes (go old.bytes new.bytes.reverse text.bytes 0 []) where
  go (old backwards : List Nat) : (rest : List Nat) → (skip : Nat) → (done : List Nat) → List Nat
    | [], _, done => done.reverse
    | _ :: rest, skip + 1, done => go old backwards rest skip done
    | byte :: rest, 0, done =>
      bif !old.isEmpty && old.isPrefixOf (byte :: rest) then go old backwards rest (old.length - 1) (backwards ++ done)
      else go old backwards rest 0 (byte :: done)

/-- The pieces between occurrences of an ASCII character. -/
def split (text : Text) (separator : Char) : List Text :=
  let (first, others) := text.bytes.foldr (init := ([], [])) fun byte (piece, pieces) =>
    if byte == separator.toNat then ([], ofBytes piece :: pieces) else (byte :: piece, pieces)
  ofBytes first :: others

/-- The number that one to eighteen decimal digits spell. -/
def toNat? (text : Text) : Option Nat :=
  if text.isEmpty || text.size > 18 then none
  else text.bytes.foldlM (fun n b => if 48 ≤ b ∧ b ≤ 57 then some (10 * n + (b - 48)) else none) 0

end Text

/-- Ends a literal. The compiler would share a plain `[]` between the functions of a policy, and then build each
literal again, from its decimal digits, whenever a function ran. -/
@[reducible, noinline] def Text.lastChunk (chunk : Nat) : List Nat := [chunk]

/-- A type that has string literals. Each literal is offered in both forms. -/
class OfLiteral (α : Type) where
  pick : String → Text → α

@[always_inline, inline] instance : OfLiteral String := ⟨fun string _ => string⟩
@[always_inline, inline, default_instance] instance : OfLiteral Text := ⟨fun _ text => text⟩
@[always_inline, inline] instance {α} [OfLiteral α] : OfLiteral (Option α) :=
  ⟨fun string text => some (OfLiteral.pick string text)⟩

open Lean in
def Text.spell : List Nat → MacroM Term
  | [] => `(@List.nil Nat)
  | [chunk] => `(Text.lastChunk (nat_lit $(Syntax.mkNatLit chunk)))
  | chunk :: rest => do `(@List.cons Nat (nat_lit $(Syntax.mkNatLit chunk)) $(← spell rest))

open Lean in
scoped macro_rules
  | `($literal:str) => do
    -- A literal with no place in the source, such as the one made below, stays a string.
    if literal.raw.getHeadInfo matches .none then Macro.throwUnsupported
    let chunks ← Text.spell (Text.ofString literal.getString).chunks
    `(OfLiteral.pick $(Syntax.mkStrLit literal.getString) (Text.mk $chunks))

/-- Goals and errors show a literal as it was written. -/
@[app_unexpander OfLiteral.pick] def OfLiteral.unexpand : Lean.PrettyPrinter.Unexpander
  | `($_ $literal:str $_) => `($literal:str)
  | _ => throw ()

end LeanGuard
