; A reference goes only into a traced slot, and only whole.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_tagged(i64, i64, i64)
declare ptr addrspace(1) @sidle_alloc_refs(i64)
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare ptr addrspace(1) @sidle_alloc_bytes(i64)

@static = addrspace(1) global i64 0

define void @stores(ptr addrspace(1) %a, i64 %i, <2 x ptr addrspace(1)> %two) gc "statepoint-example" {
  %record = call ptr addrspace(1) @sidle_alloc(i64 1, i64 16)
  %past = getelementptr i8, ptr addrspace(1) %record, i64 8
  %any = getelementptr i64, ptr addrspace(1) %record, i64 %i
  store ptr addrspace(1) %a, ptr addrspace(1) %record
  store ptr addrspace(1) %a, ptr addrspace(1) %any
  store ptr addrspace(1) %a, ptr addrspace(1) %past ; refused: does not trace
  store <2 x ptr addrspace(1)> %two, ptr addrspace(1) %record ; refused: does not trace
  %old = atomicrmw xchg ptr addrspace(1) %past, ptr addrspace(1) %a seq_cst ; refused: does not trace
  %pair = cmpxchg ptr addrspace(1) %past, ptr addrspace(1) null, ptr addrspace(1) %a seq_cst seq_cst ; refused: does not trace
  %immediate = inttoptr i64 %i to ptr addrspace(1)
  store ptr addrspace(1) %immediate, ptr addrspace(1) %past
  store ptr addrspace(1) @static, ptr addrspace(1) %past
  %tagged = call ptr addrspace(1) @sidle_alloc_tagged(i64 9, i64 0, i64 8)
  store ptr addrspace(1) %a, ptr addrspace(1) %tagged ; refused: does not trace
  %array = call ptr addrspace(1) @sidle_alloc_refs(i64 %i)
  %element = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 %i
  %astride = getelementptr i8, ptr addrspace(1) %element, i64 4
  store ptr addrspace(1) %a, ptr addrspace(1) %element
  store ptr addrspace(1) %a, ptr addrspace(1) %astride ; refused: does not trace
  %odd = getelementptr i8, ptr addrspace(1) %a, i64 12
  store ptr addrspace(1) %array, ptr addrspace(1) %odd ; refused: does not trace
  ret void
}

define void @through_a_local_and_a_cursor(ptr addrspace(1) %a, i1 %c) gc "statepoint-example" {
entry:
  %local = alloca ptr addrspace(1)
  %words = call ptr addrspace(1) @sidle_alloc_words(i64 8)
  store ptr addrspace(1) %words, ptr %local
  %first = load ptr addrspace(1), ptr %local
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %first, %entry ], [ %next, %loop ]
  store ptr addrspace(1) %a, ptr addrspace(1) %cursor ; refused: does not trace
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 8
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define void @copies(ptr addrspace(1) %a, i64 %n) gc "statepoint-example" {
  %mixed = alloca { i64, ptr addrspace(1) }
  %tag = alloca i8
  %array = call ptr addrspace(1) @sidle_alloc_refs(i64 4)
  %record = call ptr addrspace(1) @sidle_alloc(i64 1, i64 13)
  %twin = call ptr addrspace(1) @sidle_alloc(i64 1, i64 13)
  %bytes = call ptr addrspace(1) @sidle_alloc_bytes(i64 32)
  %data = getelementptr i8, ptr addrspace(1) %record, i64 8
  %astride = getelementptr i8, ptr addrspace(1) %array, i64 4
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %twin, ptr addrspace(1) %record, i64 21, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %bytes, ptr addrspace(1) %data, i64 13, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %bytes, ptr addrspace(1) %a, i64 %n, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %record, ptr addrspace(1) %array, i64 8, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %bytes, ptr %mixed, i64 8, i1 false)
  call void @llvm.memcpy.p0.p1.i64(ptr %tag, ptr addrspace(1) %array, i64 1, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %record, ptr addrspace(1) %array, i64 16, i1 false) ; refused: is copied to where
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %bytes, ptr addrspace(1) %array, i64 %n, i1 false) ; refused: is copied to where
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %record, ptr %mixed, i64 16, i1 false) ; refused: is copied to where
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(ptr addrspace(1) align 8 %data, ptr addrspace(1) align 8 %array, i64 8, i32 8) ; refused: is copied to where
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %array, ptr addrspace(1) %a, i64 12, i1 false) ; refused: only part
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %a, ptr addrspace(1) %astride, i64 8, i1 false) ; refused: only part
  ret void
}

@pair = addrspace(1) global { i64, ptr addrspace(1) } zeroinitializer
@buffer = addrspace(1) global [16 x i8] zeroinitializer

define void @statics(ptr addrspace(1) %a, i64 %i) gc "statepoint-example" {
  %variable = alloca ptr addrspace(1)
  %slot = getelementptr i8, ptr addrspace(1) @pair, i64 8
  %word = getelementptr i64, ptr addrspace(1) @buffer, i64 %i
  store ptr addrspace(1) %a, ptr addrspace(1) %slot
  store ptr addrspace(1) null, ptr addrspace(1) @pair
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %slot, ptr %variable, i64 8, i1 false)
  store ptr addrspace(1) %a, ptr addrspace(1) @pair ; refused: does not trace
  store ptr addrspace(1) %a, ptr addrspace(1) %word ; refused: does not trace
  ret void
}
