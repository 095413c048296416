; Null, an offset from null, a constant sentinel and an unused poison merge with real pointers.
; Pointers with a constant base must come through a collection unchanged and untraced.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @words(i64 %n, i64 %first) gc "statepoint-example" {
entry:
  %size = shl i64 %n, 3
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 %size)
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %i.next, %fill ]
  %p = getelementptr i64, ptr addrspace(1) %o, i64 %i
  %v = add i64 %first, %i
  store i64 %v, ptr addrspace(1) %p
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %fill, label %done
done:
  ret ptr addrspace(1) %o
}

define void @run(i1 %real, i64 %off) gc "statepoint-example" {
entry:
  br i1 %real, label %make, label %join
make:
  %o = call ptr addrspace(1) @words(i64 3, i64 70)
  %o8 = getelementptr i8, ptr addrspace(1) %o, i64 8
  br label %join
join:
  %base = phi ptr addrspace(1) [ %o, %make ], [ null, %entry ]
  %inner = phi ptr addrspace(1) [ %o8, %make ], [ getelementptr (i8, ptr addrspace(1) null, i64 24), %entry ]
  %maybe = phi ptr addrspace(1) [ %o8, %make ], [ poison, %entry ]
  %marked = select i1 %real, ptr addrspace(1) %base, ptr addrspace(1) inttoptr (i64 1 to ptr addrspace(1))
  %field = getelementptr i8, ptr addrspace(1) %base, i64 %off
  call void @sidle_gc()
  %isnull = icmp eq ptr addrspace(1) %base, null
  %isnull.int = zext i1 %isnull to i64
  call void @sidle_print_i64(i64 %isnull.int)
  %issentinel = icmp eq ptr addrspace(1) %marked, inttoptr (i64 1 to ptr addrspace(1))
  %issentinel.int = zext i1 %issentinel to i64
  call void @sidle_print_i64(i64 %issentinel.int)
  br i1 %isnull, label %empty, label %full
empty:
  %rewound = getelementptr i8, ptr addrspace(1) %inner, i64 -24
  %k1 = icmp eq ptr addrspace(1) %rewound, null
  %k1.int = zext i1 %k1 to i64
  call void @sidle_print_i64(i64 %k1.int)
  %expect = getelementptr i8, ptr addrspace(1) null, i64 %off
  %k2 = icmp eq ptr addrspace(1) %field, %expect
  %k2.int = zext i1 %k2 to i64
  call void @sidle_print_i64(i64 %k2.int)
  ret void
full:
  %val1 = load i64, ptr addrspace(1) %inner
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %maybe
  call void @sidle_print_i64(i64 %val2)
  %val3 = load i64, ptr addrspace(1) %field
  call void @sidle_print_i64(i64 %val3)
  %val4 = load i64, ptr addrspace(1) %marked
  call void @sidle_print_i64(i64 %val4)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  call void @run(i1 true, i64 16)
  call void @run(i1 false, i64 16)
  ret i32 0
}

;> 0
;> 0
;> 71
;> 71
;> 72
;> 70
;> 1
;> 1
;> 1
;> 1
