import Lean.Elab.Command
import Certificate.Quick
import Policies.All

/-! # The quick copies that every file of certificates would make are made here, once -/

open Lean LeanGuard

set_option Elab.async false in
set_option maxHeartbeats 0 in
run_meta [``Policy.admits, ``Policy.view, ``Policies.all].forM (discard <| Certificate.quickCopy ·)
