; passes: loop-rotate,licm
; The product and the load that every iteration makes leave the loop. The guarded division and the address stay.

define i64 @f(ptr addrspace(1) %object, i64 %n, i64 %k) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %sum = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i64 %sum, %n
  br i1 %more, label %body, label %done
body:
  %field = load i64, ptr addrspace(1) %object
  %square = mul i64 %k, %k
  %address = ptrtoint ptr addrspace(1) %object to i64
  %divides = icmp sgt i64 %sum, %address
  br i1 %divides, label %divide, label %latch
divide:
  %quotient = udiv i64 %field, %k
  br label %latch
latch:
  %step = phi i64 [ %square, %body ], [ %quotient, %divide ]
  %next = add i64 %sum, %step
  br label %loop
done:
  ret i64 %sum
}
