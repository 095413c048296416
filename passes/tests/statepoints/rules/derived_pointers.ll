; A pointer that is derived on any path may not leave the function, however it is wrapped.
declare void @sidle_gc()
declare ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1))
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

@global = global ptr addrspace(1) null
@static = addrspace(1) global [2 x i64] zeroinitializer
@table = global [1 x ptr addrspace(1)] [ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @static, i64 8)] ; refused: `@table` starts out
declare void @take(ptr addrspace(1))
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)

define ptr addrspace(1) @escapes(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  %maybe = select i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %inside
  call void @take(ptr addrspace(1) %maybe) ; refused: `%maybe` is passed
  store ptr addrspace(1) %inside, ptr addrspace(1) %b ; refused: `%inside` is stored
  store ptr addrspace(1) %inside, ptr @global ; refused: `%inside` is stored
  %old = atomicrmw xchg ptr addrspace(1) %b, ptr addrspace(1) %inside seq_cst ; refused: `%inside` is stored
  ret ptr addrspace(1) %maybe ; refused: `%maybe` is returned
}

define { ptr addrspace(1), ptr addrspace(1) } @wrapped(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  %half = insertvalue { ptr addrspace(1), ptr addrspace(1) } poison, ptr addrspace(1) %inside, 0
  %pair = insertvalue { ptr addrspace(1), ptr addrspace(1) } %half, ptr addrspace(1) %b, 1
  %base = extractvalue { ptr addrspace(1), ptr addrspace(1) } %pair, 1
  call void @take(ptr addrspace(1) %base)
  %low = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %inside, i32 0
  %lanes = insertelement <2 x ptr addrspace(1)> %low, ptr addrspace(1) %b, i32 1
  %high = extractelement <2 x ptr addrspace(1)> %lanes, i32 1
  call void @take(ptr addrspace(1) %high)
  store <2 x ptr addrspace(1)> %lanes, ptr addrspace(1) %b ; refused: `%lanes` is stored
  ret { ptr addrspace(1), ptr addrspace(1) } %pair ; refused: `%inside` is returned
}

define void @through_allocas(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  %private = alloca ptr addrspace(1)
  %shared = alloca ptr addrspace(1)
  store ptr %shared, ptr null
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  store ptr addrspace(1) %inside, ptr %private
  store ptr addrspace(1) %inside, ptr %shared ; refused: `%inside` is stored
  %back = load ptr addrspace(1), ptr %private
  call void @take(ptr addrspace(1) %back) ; refused: is passed
  ret void
}

define ptr addrspace(1) @allowed(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  call void @llvm.memset.p1.i64(ptr addrspace(1) %inside, i8 0, i64 8, i1 false)
  call void @sidle_gc() [ "deopt"(ptr addrspace(1) %inside) ]
  %base = call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) %inside)
  call void @take(ptr addrspace(1) %base)
  %start = getelementptr i8, ptr addrspace(1) %inside, i64 -8
  ret ptr addrspace(1) %start
}

define ptr addrspace(1) @still_derived_when_relocated(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a, ptr addrspace(1) %inside) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)
  ret ptr addrspace(1) %moved ; refused: `%inside` is returned
}

define void @field_that_is_also_read_whole(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  %pair = alloca { i64, ptr addrspace(1) }
  %field = getelementptr i8, ptr %pair, i64 8
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  store ptr addrspace(1) %inside, ptr %field ; refused: `%inside` is stored
  %whole = load { i64, ptr addrspace(1) }, ptr %pair
  ret void
}
