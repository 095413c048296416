; passes: inline,newgvn
; What a linker or loader may replace, merge or find by itself is neither folded nor removed.

$group = comdat any

@patched = externally_initialized constant i32 7
@replaceable = weak constant i32 7
@fixed = constant i32 7
@absent = extern_weak global i32
@first = internal unnamed_addr constant i32 1
@second = internal unnamed_addr constant i32 1
@elsewhere = addrspace(3) global i32 0
@at_start = internal constant ptr @set_up, section ".init_array"
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

declare void @show(...)

define internal void @set_up() {
  ret void
}

define internal void @listed() {
  ret void
}

define internal void @member() comdat($group) {
  ret void
}

define internal void @unused() {
  ret void
}

define linkonce i32 @overridable() {
  ret i32 1
}

define void @values() {
  %patched = load i32, ptr @patched
  %replaceable = load i32, ptr @replaceable
  %fixed = load i32, ptr @fixed
  %called = call i32 @overridable()
  call void (...) @show(i32 %patched, i32 %replaceable, i32 %fixed, i32 %called)
  ret void
}

define void @addresses() {
  %absent = icmp eq ptr @absent, null
  %merged = icmp eq ptr @first, @second
  %other_space = icmp eq ptr addrspace(3) @elsewhere, null
  %low = icmp eq ptr @fixed, inttoptr (i64 64 to ptr)
  %null = icmp eq ptr @fixed, null
  %apart = icmp eq ptr @fixed, @patched
  call void (...) @show(i1 %absent, i1 %merged, i1 %other_space, i1 %low, i1 %null, i1 %apart)
  ret void
}

define i1 @at_null() null_pointer_is_valid {
  %null = icmp eq ptr @fixed, null
  ret i1 %null
}
