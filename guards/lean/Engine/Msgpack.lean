import Language.Value

/-! # Reading the JSON subset of MessagePack

Every function here is total, and reads each byte a bounded number of times. -/

namespace LeanGuard.Msgpack

def maxDepth : Nat := 64

inductive Parsed (α : Type) where
  | ok (value : α) (next : Nat)
  | error (reason : String)

def truncated {α} : Parsed α := .error "the message is cut short"

/-- The big-endian number in the `count` bytes from `position`. -/
def word (bytes : @& ByteArray) (position : Nat) (high : UInt64 := 0) : (count : Nat) → UInt64
  | 0 => high
  | count + 1 => word bytes (position + 1) (high <<< 8 ||| (bytes.get! position).toUInt64) count

@[inline] def withWord {α} (bytes : ByteArray) (position count : Nat) (next : UInt64 → Nat → Parsed α) : Parsed α :=
  if position + count ≤ bytes.size then next (word bytes position 0 count) (position + count) else truncated

def signed (bits : UInt64) (size : UInt64) : Int := ((bits <<< (64 - size)).toInt64 >>> (64 - size).toInt64).toInt

/-- The shortest decimal that is nearer to `mantissa / 2 ^ shift` than to any other double. -/
def shortest (mantissa shift : Nat) : Number := search 32 ((shift - 53) * 30103 / 100000) where
  search : Nat → Nat → Number
    | 0, _ => ⟨(mantissa * 5 ^ shift : Nat), shift⟩
    | fuel + 1, places =>
      let unit := 10 ^ places
      let exact := mantissa * unit
      let digits := (exact >>> (shift - 1) + 1) / 2
      let near := digits <<< shift
      -- Doubles lie twice as close below a power of two.
      let gap := if near < exact then (exact - near) * (if mantissa = 2 ^ 52 then 4 else 2) else (near - exact) * 2
      if gap < unit then ⟨digits, places⟩ else search fuel (places + 1)

def double (bits : UInt64) (next : Nat) : Parsed Value :=
  let exponent := (bits >>> 52 &&& 0x7ff).toNat
  let mantissa := (bits &&& 0xfffffffffffff).toNat + if exponent = 0 then 0 else 2 ^ 52
  if exponent = 0x7ff then .error "a number is not finite"
  else if exponent ≥ 1023 + 64 then .error "a number is beyond 64 bits"
  else
    let size : Number :=
      if mantissa = 0 then 0
      else if exponent ≥ 1075 then ⟨(mantissa <<< (exponent - 1075) : Nat), 0⟩
      else shortest mantissa (1075 - max exponent 1)
    .ok (toValue (if bits >>> 63 = 1 then -size else size)) next

/-- Packs the text from `start`, last chunk first. `seen` gathers its bits, to tell whether it is ASCII. -/
def chunks (bytes : @& ByteArray) (start stop : Nat) (seen : UInt64) (done : List Nat) : (count : Nat) → Parsed Value
  | 0 =>
    if seen &&& 0x8080808080808080 = 0 || (bytes.extract start stop).validateUTF8 then .ok (.text ⟨done⟩) stop
    else .error "some text is not valid UTF-8"
  | count + 1 =>
    let position := start + 7 * count
    let size := min 7 (stop - position)
    let bits := word bytes position 0 size
    chunks bytes start stop (seen ||| bits) ((bits <<< (59 - 8 * size.toUInt64) ||| size.toUInt64).toNat :: done) count

def text (bytes : @& ByteArray) (size : UInt64) (position : Nat) : Parsed Value :=
  if position + size.toNat ≤ bytes.size then chunks bytes position (position + size.toNat) 0 [] ((size.toNat + 6) / 7)
  else truncated

@[specialize] def items (read : Nat → Parsed Value) (done : List Value) : (count position : Nat) → Parsed Value
  | 0, position => .ok (.list done.reverse) position
  | count + 1, position =>
    match read position with
    | .ok item next => items read (item :: done) count next
    | error => error

def ascending : List (Text × Value) → Bool
  | first :: rest@(second :: _) => first.1 < second.1 && ascending rest
  | _ => true

def object (fields : List (Text × Value)) (count next : Nat) : Parsed Value :=
  -- Insertion is the faster sort for the few keys that most objects have. It drops repeated keys.
  let sorted := if count ≤ 16 then fields.foldl (fun sorted (key, value) => Value.insert key value sorted) []
    else fields.mergeSort (·.1 ≤ ·.1)
  if sorted.length = count && ascending sorted then .ok (.obj sorted) next else .error "an object repeats a key"

@[specialize] def fields (read : Nat → Parsed Value) (done : List (Text × Value)) :
    (count position : Nat) → Parsed Value
  | 0, position => object done done.length position
  | count + 1, position =>
    match read position with
    | .ok (.text key) next =>
      match read next with
      | .ok value next => fields read ((key, value) :: done) count next
      | error => error
    | .ok .. => .error "a key is not text"
    | error => error

/-- The value at `position`, which may nest `depth` levels deep. -/
def value (bytes : @& ByteArray) (depth position : Nat) : Parsed Value :=
  match depth with
  | 0 => .error s!"values are nested more than {maxDepth} deep"
  | depth + 1 => withWord bytes position 1 fun tag next =>
    let width (first : UInt64) := ((1 : UInt64) <<< (tag - first)).toNat
    if tag < 0x80 then .ok (.int tag.toNat) next
    else if tag < 0x90 then fields (value bytes depth) [] (tag - 0x80).toNat next
    else if tag < 0xa0 then items (value bytes depth) [] (tag - 0x90).toNat next
    else if tag < 0xc0 then text bytes (tag - 0xa0) next
    else if tag = 0xc0 then .ok .null next
    else if tag = 0xc2 || tag = 0xc3 then .ok (.bool (tag = 0xc3)) next
    else if tag = 0xcb then withWord bytes next 8 double
    else if 0xcc ≤ tag && tag ≤ 0xcf then withWord bytes next (width 0xcc) fun n => .ok (.int n.toNat)
    else if 0xd0 ≤ tag && tag ≤ 0xd3 then
      withWord bytes next (width 0xd0) fun n => .ok (.int (signed n (8 <<< (tag - 0xd0))))
    else if 0xd9 ≤ tag && tag ≤ 0xdb then withWord bytes next (width 0xd9) (text bytes)
    else if tag = 0xdc || tag = 0xdd then withWord bytes next (width 0xdb) fun n => items (value bytes depth) [] n.toNat
    else if tag = 0xde || tag = 0xdf then withWord bytes next (width 0xdd) fun n => fields (value bytes depth) [] n.toNat
    else if tag ≥ 0xe0 then .ok (.int (signed tag 8)) next
    else .error "a value is not JSON data"

def decode (bytes : ByteArray) : Check Value :=
  match value bytes maxDepth 0 with
  | .ok value next => if next = bytes.size then .ok value else .error "the message has bytes left over"
  | .error reason => .error reason

end LeanGuard.Msgpack
