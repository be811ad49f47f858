import Lean

/-! `lean --run Audit.lean MODULE..` prints a line of JSON for each declaration of those modules. -/

open Lean

def report (name : Name) (info : ConstantInfo) (module : Name) : CoreM Json := do
  let env ← getEnv
  return json% {
    name: $(toString (privateToUserName name)),
    module: $(toString module),
    "theorem": $(info matches .thmInfo _),
    axioms: $((← collectAxioms name).map toString),
    replaced: $((Compiler.getImplementedBy? env name).isSome || isExtern env name) }

unsafe def main (modules : List String) : IO Unit := do
  initSearchPath (← findSysroot)
  enableInitializersExecution
  let modules := modules.map String.toName
  let env ← importModules (modules.toArray.map ({ module := · })) {} (loadExts := true)
  let all : CoreM Unit := do
    for module in env.header.moduleNames, data in env.header.moduleData do
      if modules.contains module then
        for info in data.constants do
          IO.println (← report info.name info module).compress
  discard <| all.toIO { fileName := "", fileMap := default, maxHeartbeats := 0 } { env }
