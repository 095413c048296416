; Tail calls use no stack: through a phi and a `ret`, indirect, with more arguments than registers, and with `byval`.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) noinline gc "statepoint-example" {
  %value = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %value)
  ret void
}

@next = global ptr @wide

define tailcc i64 @narrow(i64 %left, ptr addrspace(1) %kept) noinline gc "statepoint-example" {
entry:
  %frame = alloca [16384 x i64]
  %cell = getelementptr i64, ptr %frame, i64 %left
  store volatile i64 %left, ptr %cell
  %finished = icmp eq i64 %left, 0
  br i1 %finished, label %done, label %again
again:
  %target = load volatile ptr, ptr @next
  %passed = tail call tailcc i64 %target(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10, ptr addrspace(1) %kept, i64 %left)
  br label %exit
done:
  %total = load i64, ptr addrspace(1) %kept
  br label %exit
exit:
  %result = phi i64 [ %passed, %again ], [ %total, %done ]
  ret i64 %result
}

define tailcc i64 @wide(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i, i64 %j, ptr addrspace(1) %kept, i64 %left)
    noinline gc "statepoint-example" {
  %before = load i64, ptr addrspace(1) %kept
  %after = add i64 %before, %j
  %fresh = call ptr addrspace(1) @box(i64 %after)
  %fewer = sub i64 %left, %a
  %result = tail call tailcc i64 @narrow(i64 %fewer, ptr addrspace(1) %fresh)
  ret i64 %result
}

%pair = type { ptr addrspace(1), i64 }

; The two arguments change places each time.
define void @trade(ptr byval(%pair) %first, ptr byval(%pair) %second, i64 %left) noinline gc "statepoint-example" {
entry:
  %garbage = call ptr addrspace(1) @box(i64 -1)
  %finished = icmp eq i64 %left, 0
  br i1 %finished, label %done, label %again
again:
  %fewer = sub i64 %left, 1
  musttail call void @trade(ptr byval(%pair) %second, ptr byval(%pair) %first, i64 %fewer)
  ret void
done:
  %object = load ptr addrspace(1), ptr %first
  call void @show(ptr addrspace(1) %object)
  ret void
}

define void @print(i64 %number) noinline gc "statepoint-example" {
  musttail call void @sidle_print_i64(i64 %number)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %first = alloca %pair
  %second = alloca %pair
  %zero = call ptr addrspace(1) @box(i64 0)
  %total = call tailcc i64 @narrow(i64 2500, ptr addrspace(1) %zero)
  call void @print(i64 %total)
  %one = call ptr addrspace(1) @box(i64 1)
  %two = call ptr addrspace(1) @box(i64 2)
  store ptr addrspace(1) %one, ptr %first
  store ptr addrspace(1) %two, ptr %second
  call void @trade(ptr byval(%pair) %first, ptr byval(%pair) %second, i64 5)
  ret i32 0
}

;> 25000
;> 2
