; `resume` throws what its own pad caught, although the cleanup collects, and throws and catches something else.
; The pad's value goes through allocas, as clang writes it at -O0, or through a phi, as it does at -O2.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)

define ptr addrspace(1) @box(i64 %number) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) gc "statepoint-example" {
  %number = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %number)
  ret void
}

define void @fail(i64 %code) noinline gc "statepoint-example" {
  %error = call ptr addrspace(1) @box(i64 %code)
  call void @sidle_gc()
  call void @sidle_throw(ptr addrspace(1) %error)
  unreachable
}

declare i32 @__gcc_personality_v0(...)

define void @tidy(i64 %mark) gc "statepoint-example" personality ptr @sidle_personality {
  call void @sidle_print_i64(i64 %mark)
  invoke void @fail(i64 -1) to label %done unwind label %ignore
ignore:
  %pad = landingpad token cleanup
  br label %done
done:
  ret void
}

define void @in_allocas() gc "statepoint-example" personality ptr @__gcc_personality_v0 {
entry:
  %exn.slot = alloca ptr
  %selector.slot = alloca i32
  invoke void @fail(i64 77) to label %done unwind label %cleanup
cleanup:
  %pad = landingpad { ptr, i32 } cleanup
  %exn = extractvalue { ptr, i32 } %pad, 0
  store ptr %exn, ptr %exn.slot
  %selector = extractvalue { ptr, i32 } %pad, 1
  store i32 %selector, ptr %selector.slot
  call void @tidy(i64 1)
  invoke void @fail(i64 -2) to label %done unwind label %inner
inner:
  %ignored = landingpad { ptr, i32 } catch ptr null
  br label %resume
resume:
  %exn.again = load ptr, ptr %exn.slot
  %selector.again = load i32, ptr %selector.slot
  %half = insertvalue { ptr, i32 } poison, ptr %exn.again, 0
  %whole = insertvalue { ptr, i32 } %half, i32 %selector.again, 1
  resume { ptr, i32 } %whole
done:
  ret void
}

define void @in_a_phi(i1 %early) gc "statepoint-example" personality ptr @__gcc_personality_v0 {
entry:
  %kept = call ptr addrspace(1) @box(i64 3)
  br i1 %early, label %first, label %second
first:
  invoke void @fail(i64 66) to label %done unwind label %short
second:
  invoke void @in_allocas() to label %done unwind label %long
short:
  %one = landingpad { ptr, i32 } cleanup
  br label %resume
long:
  %other = landingpad { ptr, i32 } cleanup
  call void @tidy(i64 2)
  br label %resume
resume:
  %pad = phi { ptr, i32 } [ %one, %short ], [ %other, %long ]
  call void @show(ptr addrspace(1) %kept)
  resume { ptr, i32 } %pad
done:
  ret void
}

define void @attempt(i1 %early) gc "statepoint-example" personality ptr @sidle_personality {
  invoke void @in_a_phi(i1 %early) to label %done unwind label %handler
handler:
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  call void @show(ptr addrspace(1) %error)
  br label %done
done:
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @attempt(i1 true)
  call void @attempt(i1 false)
  ret i32 0
}

;> 3
;> 66
;> 1
;> 2
;> 3
;> 77
