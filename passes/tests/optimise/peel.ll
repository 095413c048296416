; passes: licm,loop-peel,dce
; The second length may not be read before the first check, so the first iteration reads it for all.

declare i64 @sidle_length(ptr addrspace(1))
declare void @trap() noreturn cold

define void @f(ptr addrspace(1) %first, ptr addrspace(1) %second) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %checked ]
  %first_length = call i64 @sidle_length(ptr addrspace(1) %first)
  %in_first = icmp ult i64 %i, %first_length
  br i1 %in_first, label %checked, label %fail
checked:
  %second_length = call i64 @sidle_length(ptr addrspace(1) %second)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %second_length
  br i1 %more, label %loop, label %done
fail:
  call void @trap()
  unreachable
done:
  ret void
}
