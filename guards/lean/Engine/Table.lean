import Language.Value

/-! # A persistent map from values

A hypothetical approval must not disturb the real monitor, so an update copies one path and no more. -/

namespace LeanGuard

def Text.hash (text : Text) : UInt64 := text.chunks.foldl (fun h chunk => mixHash h chunk.toUInt64) 7

mutual
def Value.hash : Value → UInt64
  | .null => 0
  | .bool b => b.toUInt64 + 1
  | .int n | .decimal n _ => mixHash 3 (Hashable.hash n)
  | .text t => t.hash
  | .list items => Value.hashItems 4 items
  | .obj fields => Value.hashFields 5 fields
def Value.hashItems (h : UInt64) : List Value → UInt64
  | [] => h
  | item :: rest => Value.hashItems (mixHash h item.hash) rest
def Value.hashFields (h : UInt64) : List (Text × Value) → UInt64
  | [] => h
  | (key, value) :: rest => Value.hashFields (mixHash (mixHash h key.hash) value.hash) rest
end

/-- A search tree that branches on the bits of a key's hash. Only its speed depends on the hash. -/
inductive Table (α : Type) where
  | empty
  | node (key : Value) (value : α) (even odd : Table α)

namespace Table
variable {α : Type}

def find (key : Value) (path : UInt64) : Table α → Option α
  | empty => none
  | node k value even odd =>
    if k = key then some value
    else if path &&& 1 = 0 then even.find key (path >>> 1) else odd.find key (path >>> 1)

def put (key : Value) (new : α) (path : UInt64) : Table α → Table α
  | empty => node key new empty empty
  | node k value even odd =>
    if k = key then node k new even odd
    else if path &&& 1 = 0 then node k value (even.put key new (path >>> 1)) odd
    else node k value even (odd.put key new (path >>> 1))

def get? (table : Table α) (key : Value) : Option α := table.find key key.hash

def set (table : Table α) (key : Value) (new : α) : Table α := table.put key new key.hash

end Table
end LeanGuard
