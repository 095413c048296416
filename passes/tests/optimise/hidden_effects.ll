; passes: inline,newgvn,licm
; Each function's loads and calls stay, since more happens than the callee's attributes say.

@global = global i64 0

declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare i32 @checkpoint() returns_twice
declare void @go_back() noreturn
declare void @quiet() memory(none)
declare i64 @sum(ptr byval(i64)) memory(none)
declare i64 @marked() memory(none) nomerge

define i64 @returns_twice() gc "statepoint-example" {
entry:
  %state = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 10, ptr addrspace(1) %state
  %visit = call i32 @checkpoint()
  %is_first = icmp eq i32 %visit, 0
  br i1 %is_first, label %first, label %second
first:
  store i64 20, ptr addrspace(1) %state
  call void @go_back()
  unreachable
second:
  %value = load i64, ptr addrspace(1) %state
  ret i64 %value
}

define i64 @unknown_bundle(i1 %again) {
entry:
  store i64 1, ptr @global
  br label %loop
loop:
  %value = load i64, ptr @global
  call void @quiet() [ "unknown"() ]
  br i1 %again, label %loop, label %done
done:
  ret i64 %value
}

define i64 @assembly() {
  %start = call i64 asm sideeffect "rdtsc", "=A"() memory(none)
  %stop = call i64 asm sideeffect "rdtsc", "=A"() memory(none)
  %time = sub i64 %stop, %start
  ret i64 %time
}

define i64 @copy_is_a_read() {
  %before = call i64 @sum(ptr byval(i64) @global)
  store i64 1, ptr @global
  %after = call i64 @sum(ptr byval(i64) @global)
  %change = sub i64 %after, %before
  ret i64 %change
}

define i64 @not_merged() {
  %first = call i64 @marked()
  %second = call i64 @marked()
  %change = sub i64 %second, %first
  ret i64 %change
}

define ptr addrspace(1) @exchanged(ptr addrspace(1) %old, ptr addrspace(1) %new) gc "statepoint-example" {
  %cell = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %old, ptr addrspace(1) %cell
  %was = atomicrmw xchg ptr addrspace(1) %cell, ptr addrspace(1) %new monotonic
  %now = load ptr addrspace(1), ptr addrspace(1) %cell
  %pair = cmpxchg ptr addrspace(1) %cell, ptr addrspace(1) %now, ptr addrspace(1) %was monotonic monotonic
  %last = load ptr addrspace(1), ptr addrspace(1) %cell
  ret ptr addrspace(1) %last
}
