; passes: scalar-replace,simplify-cfg,loop-rotate,licm,dce
; An `invoke` or an `indirectbr` stops only what would copy it or split its edges.

declare i32 @personality(...)
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @work()
declare void @keep(ptr addrspace(1))
declare void @once() noduplicate

define i64 @loop_after_invoke(i64 %count, i64 %a) gc "statepoint-example" personality ptr @personality {
entry:
  %total = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  invoke void @work() to label %test unwind label %pad
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, %count
  br i1 %more, label %body, label %done
body:
  %square = mul i64 %a, %a
  %old = load i64, ptr addrspace(1) %total
  %new = add i64 %old, %square
  store i64 %new, ptr addrspace(1) %total
  %next = add i64 %i, 1
  br label %test
done:
  %result = load i64, ptr addrspace(1) %total
  ret i64 %result
pad:
  %caught = landingpad token cleanup
  call void @keep(ptr addrspace(1) %total)
  ret i64 -1
}

; The object is real on one way into the pad, and no block can go on the other.
define void @shared_pad(i1 %shows) gc "statepoint-example" personality ptr @personality {
entry:
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  br i1 %shows, label %show, label %hide
show:
  invoke void @keep(ptr addrspace(1) %object) to label %done unwind label %pad
hide:
  invoke void @work() to label %done unwind label %pad
done:
  ret void
pad:
  %caught = landingpad token cleanup
  call void @keep(ptr addrspace(1) %object)
  ret void
}

define i64 @entered_by_address(ptr %target, i64 %a, i1 %again) {
entry:
  indirectbr ptr %target, [ label %loop ]
loop:
  %square = mul i64 %a, %a
  br i1 %again, label %loop, label %done
done:
  ret i64 %square
}

define void @not_copied(i1 %again) {
entry:
  br label %test
test:
  call void @once()
  br i1 %again, label %body, label %done
body:
  call void @work()
  br label %test
done:
  ret void
}
