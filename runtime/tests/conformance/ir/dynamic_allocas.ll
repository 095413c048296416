; Allocas of variable size, and in loops. Returns, tail calls, throws and `stackrestore` give their room back: otherwise
; a few turns of `main` would overflow the stack.
; options: --stack-size 1M
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @sidle_throw(ptr addrspace(1))
declare i32 @sidle_personality(...)

define void @link(ptr %node, ptr %head, i64 %value) noinline {
  %next = load ptr, ptr %head
  store ptr %next, ptr %node
  %field = getelementptr i64, ptr %node, i64 1
  store i64 %value, ptr %field
  store ptr %node, ptr %head
  ret void
}

; Only the callee keeps each iteration's node.
define i64 @list(i64 %count) noinline {
entry:
  %head = alloca ptr
  store ptr null, ptr %head
  br label %build
build:
  %i = phi i64 [ 1, %entry ], [ %after, %build ]
  %node = alloca [2 x i64]
  call void @link(ptr %node, ptr %head, i64 %i)
  %after = add i64 %i, 1
  %is_built = icmp eq i64 %i, %count
  br i1 %is_built, label %walk, label %build
walk:
  %at = phi ptr [ %node, %build ], [ %next, %walk ]
  %digits = phi i64 [ 0, %build ], [ %more, %walk ]
  %field = getelementptr i64, ptr %at, i64 1
  %value = load i64, ptr %field
  %scaled = mul i64 %digits, 10
  %more = add i64 %scaled, %value
  %next = load ptr, ptr %at
  %is_end = icmp eq ptr %next, null
  br i1 %is_end, label %done, label %walk
done:
  ret i64 %more
}

define void @touch(ptr %bytes, i64 %length) noinline {
  %last = sub i64 %length, 1
  %end = getelementptr i8, ptr %bytes, i64 %last
  store volatile i8 7, ptr %bytes
  store volatile i8 7, ptr %end
  ret void
}

define i64 @returns(i64 %length) noinline {
  %bytes = alloca i8, i64 %length, align 256
  call void @touch(ptr %bytes, i64 %length)
  %address = ptrtoint ptr %bytes to i64
  %misalignment = and i64 %address, 255
  ret i64 %misalignment
}

define i64 @jumps(i64 %length) noinline {
  %bytes = alloca i8, i64 %length
  call void @touch(ptr %bytes, i64 %length)
  %result = musttail call i64 @returns(i64 %length)
  ret i64 %result
}

define void @throws(i64 %length, i1 %is_inner) noinline {
  %bytes = alloca i8, i64 %length
  call void @touch(ptr %bytes, i64 %length)
  br i1 %is_inner, label %throw, label %deeper
deeper:
  call void @throws(i64 %length, i1 true)
  ret void
throw:
  call void @sidle_throw(ptr addrspace(1) null)
  unreachable
}

define i32 @main() personality ptr @sidle_personality {
entry:
  %list = call i64 @list(i64 5)
  call void @sidle_print_i64(i64 %list)
  %object = call ptr addrspace(1) @sidle_alloc_words(i64 1)
  %length = add i64 %list, 600000
  %half = lshr i64 %length, 1
  %kept = alloca i64, i64 %list
  store i64 11, ptr %kept
  br label %turn
turn:
  %i = phi i64 [ 0, %entry ], [ %after, %caught ]
  %saved = call ptr @llvm.stacksave.p0()
  %scratch = alloca i8, i64 %half
  call void @touch(ptr %scratch, i64 %half)
  call void @sidle_gc()
  call void @llvm.stackrestore.p0(ptr %saved)
  %misalignment = call i64 @jumps(i64 %half)
  store i64 %misalignment, ptr addrspace(1) %object
  invoke void @throws(i64 270000, i1 false) to label %never unwind label %caught
caught:
  %pad = landingpad token cleanup
  %after = add i64 %i, 1
  %is_done = icmp eq i64 %after, 8
  br i1 %is_done, label %done, label %turn
done:
  %own = load i64, ptr %kept
  %stored = load i64, ptr addrspace(1) %object
  %sum = add i64 %own, %stored
  call void @sidle_print_i64(i64 %sum)
  ret i32 0
never:
  ret i32 1
}

;> 54321
;> 11
