; References live only in a scalar alloca, an array alloca and a struct field whose address escapes.
; The collector must update them in place, also while a callee writes through the address.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
%frame = type { i64, ptr addrspace(1), double }

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define void @replace(ptr %slot, i64 %delta) gc "statepoint-example" {
entry:
  call void @sidle_gc()
  %old = load ptr addrspace(1), ptr %slot
  %v = load i64, ptr addrspace(1) %old
  %w = add i64 %v, %delta
  %new = call ptr addrspace(1) @box(i64 %w)
  store ptr addrspace(1) %new, ptr %slot
  call void @sidle_gc()
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %one = alloca ptr addrspace(1)
  %many = alloca [3 x ptr addrspace(1)]
  %rec = alloca %frame
  store ptr addrspace(1) null, ptr %one
  store [3 x ptr addrspace(1)] zeroinitializer, ptr %many
  store %frame { i64 4096, ptr addrspace(1) null, double 1.0 }, ptr %rec
  %field = getelementptr %frame, ptr %rec, i32 0, i32 1
  %a = call ptr addrspace(1) @box(i64 1)
  store ptr addrspace(1) %a, ptr %one
  %b = call ptr addrspace(1) @box(i64 2)
  store ptr addrspace(1) %b, ptr %field
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %i.next, %fill ]
  %slot = getelementptr [3 x ptr addrspace(1)], ptr %many, i64 0, i64 %i
  %o = call ptr addrspace(1) @box(i64 %i)
  store ptr addrspace(1) %o, ptr %slot
  call void @replace(ptr %slot, i64 100)
  call void @replace(ptr %field, i64 10)
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 3
  br i1 %i.more, label %fill, label %dump
dump:
  %j = phi i64 [ 0, %fill ], [ %j.next, %dump ]
  %from = getelementptr [3 x ptr addrspace(1)], ptr %many, i64 0, i64 %j
  %e = load ptr addrspace(1), ptr %from
  %val1 = load i64, ptr addrspace(1) %e
  call void @sidle_print_i64(i64 %val1)
  %j.next = add i64 %j, 1
  %j.more = icmp slt i64 %j.next, 3
  br i1 %j.more, label %dump, label %exit
exit:
  %x = load ptr addrspace(1), ptr %one
  %val2 = load i64, ptr addrspace(1) %x
  call void @sidle_print_i64(i64 %val2)
  %y = load ptr addrspace(1), ptr %field
  %val3 = load i64, ptr addrspace(1) %y
  call void @sidle_print_i64(i64 %val3)
  %plain = load i64, ptr %rec
  call void @sidle_print_i64(i64 %plain)
  ret i32 0
}

;> 100
;> 101
;> 102
;> 1
;> 32
;> 4096
