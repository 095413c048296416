; A relocate in a function that arrives in statepoint form must name the start of its pointer's object.
declare void @sidle_gc()

define void @straight(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr %slot) gc "statepoint-example" {
  %field = getelementptr i8, ptr addrspace(1) %a, i64 8
  %masked = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %field, i64 -16)
  %once = load ptr addrspace(1), ptr %slot
  %again = load ptr addrspace(1), ptr %slot
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %field, ptr addrspace(1) null, ptr addrspace(1) %masked, ptr addrspace(1) %once, ptr addrspace(1) %again) ]
  %right = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 2)
  %other = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 2) ; refused: `%b`, which is not its base
  %itself = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 2, i32 2) ; refused: `%field` serves as the base
  %none = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 3, i32 2) ; refused: which is not its base
  %masked.moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 4, i32 4) ; refused: `%masked` serves as the base
  %perhaps = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 5, i32 6)
  ret void
}

define void @in_a_loop(ptr addrspace(1) %a, ptr addrspace(1) %b, i1 %c) gc "statepoint-example" {
entry:
  %start = select i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b
  %crossed = select i1 %c, ptr addrspace(1) %b, ptr addrspace(1) %a
  br label %loop
loop:
  %base = phi ptr addrspace(1) [ %start, %entry ], [ %base.moved, %loop ]
  %wrong = phi ptr addrspace(1) [ %crossed, %entry ], [ %wrong.moved, %loop ]
  %cursor = phi ptr addrspace(1) [ %start, %entry ], [ %next, %loop ]
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %wrong, ptr addrspace(1) %cursor) ]
  %base.moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %wrong.moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 1)
  %cursor.moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 2)
  %astray = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 2) ; refused: `%wrong`, which is not its base
  %next = getelementptr i8, ptr addrspace(1) %cursor.moved, i64 8
  br label %loop
}
