; LLVM's inliner makes a cleanup's `resume` a branch into the handler, which still gets what that pad caught.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)
declare void @sidle_print_i64(i64)

define void @fail(i64 %code) noinline {
  %error = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %code, ptr addrspace(1) %error
  call void @sidle_throw(ptr addrspace(1) %error)
  unreachable
}

define void @clean(i1 %fails) noinline personality ptr @sidle_personality {
  invoke void @fail(i64 1) to label %done unwind label %ignore
ignore:
  %pad = landingpad token cleanup
  call void @sidle_gc()
  br i1 %fails, label %again, label %done
again:
  call void @fail(i64 8)
  unreachable
done:
  ret void
}

define void @attempt(i1 %cleanup_fails) personality ptr @sidle_personality {
  invoke void @fail(i64 7) to label %done unwind label %cleanup
cleanup:
  %inner = landingpad { ptr, i32 } cleanup catch ptr null
  invoke void @clean(i1 %cleanup_fails) to label %body unwind label %handler
handler:
  %outer = landingpad { ptr, i32 } catch ptr null
  br label %body
body:
  %error = call ptr addrspace(1) @sidle_caught()
  %code = load i64, ptr addrspace(1) %error
  call void @sidle_print_i64(i64 %code)
  br label %done
done:
  ret void
}

define i32 @main() {
  call void @attempt(i1 false)
  call void @attempt(i1 true)
  ret i32 0
}

;> 7
;> 8
