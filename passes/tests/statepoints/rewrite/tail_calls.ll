; A tail call stays a plain call, directly before its `ret`, and gets the newest copy of each argument.
declare void @collect()
declare { ptr addrspace(1), i64 } @next({ ptr addrspace(1), i64 })
declare void @leave() noreturn
declare ptr addrspace(1) @sidle_alloc_refs(i64)

define { ptr addrspace(1), i64 } @step({ ptr addrspace(1), i64 } %state) gc "statepoint-example" {
  call void @collect()
  %result = musttail call { ptr addrspace(1), i64 } @next({ ptr addrspace(1), i64 } %state)
  ret { ptr addrspace(1), i64 } %result
}

define void @never_returns() gc "statepoint-example" {
  call void @collect()
  musttail call void @leave()
  ret void
}

define ptr addrspace(1) @allocates_in_its_frame(i64 %length) gc "statepoint-example" {
  %array = musttail call ptr addrspace(1) @sidle_alloc_refs(i64 %length)
  ret ptr addrspace(1) %array
}
