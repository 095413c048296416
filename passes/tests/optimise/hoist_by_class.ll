; passes: licm
; The loop stores to class 1 only, so just the load of class 2 leaves it.

define void @f(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %may_change = load i64, ptr addrspace(1) %a, !sidle.class !{i32 1}
  %stays = load i64, ptr addrspace(1) %b, !sidle.class !{i32 2}
  %sum = add i64 %may_change, %stays
  store i64 %sum, ptr addrspace(1) %c, !sidle.class !{i32 1}
  br label %loop
}
