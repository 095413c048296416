; Which tokens are queued, and when. Each token is a box of another power of two, and each line is the sum of a queue.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @sidle_finalize(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @sidle_next_finalized()
declare void @sidle_weak_set(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @sidle_weak_get(ptr addrspace(1))
declare ptr addrspace(1) @sidle_alloc_pinned(i64)

@static = addrspace(1) global i64 0

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show_if(i1 %holds) {
  %number = zext i1 %holds to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

define void @watch(ptr addrspace(1) %target, i64 %number) gc "statepoint-example" {
  %token = call ptr addrspace(1) @box(i64 %number)
  call void @sidle_finalize(ptr addrspace(1) %target, ptr addrspace(1) %token)
  ret void
}

define void @collect_and_drain() noinline gc "statepoint-example" {
entry:
  call void @sidle_gc()
  br label %take
take:
  %sum = phi i64 [ 0, %entry ], [ %more, %add ]
  %token = call ptr addrspace(1) @sidle_next_finalized() "gc-leaf-function"
  %is_empty = icmp eq ptr addrspace(1) %token, null
  br i1 %is_empty, label %done, label %add
add:
  %number = load i64, ptr addrspace(1) %token
  %more = add i64 %sum, %number
  br label %take
done:
  call void @sidle_print_i64(i64 %sum)
  ret void
}

define i32 @main() gc "statepoint-example" {
  ; Several tokens for one target, which the optimiser must not do away with. A null token hides none of them.
  %shared = call ptr addrspace(1) @sidle_alloc(i64 0, i64 0)
  call void @watch(ptr addrspace(1) %shared, i64 1)
  call void @sidle_finalize(ptr addrspace(1) %shared, ptr addrspace(1) null)
  call void @watch(ptr addrspace(1) %shared, i64 2)
  call void @sidle_weak_set(ptr addrspace(1) @static, ptr addrspace(1) %shared)
  %pinned = call ptr addrspace(1) @sidle_alloc_pinned(i64 0)
  call void @watch(ptr addrspace(1) %pinned, i64 4)
  call void @collect_and_drain()
  %target = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) @static)
  %is_cleared = icmp eq ptr addrspace(1) %target, null
  call void @show_if(i1 %is_cleared)

  ; These are never collected: a static object, immediates, and a target that its token keeps alive.
  call void @watch(ptr addrspace(1) @static, i64 8)
  call void @watch(ptr addrspace(1) null, i64 16)
  call void @watch(ptr addrspace(1) inttoptr (i64 85 to ptr addrspace(1)), i64 32)
  %own = call ptr addrspace(1) @box(i64 64)
  call void @sidle_finalize(ptr addrspace(1) %own, ptr addrspace(1) %own)
  call void @collect_and_drain()

  ; A token that is a target in its turn lives until it is taken, and then like any object.
  %outer = call ptr addrspace(1) @box(i64 0)
  %inner = call ptr addrspace(1) @box(i64 128)
  call void @sidle_finalize(ptr addrspace(1) %outer, ptr addrspace(1) %inner)
  call void @watch(ptr addrspace(1) %inner, i64 256)
  call void @sidle_gc()
  call void @sidle_gc()
  %taken = call ptr addrspace(1) @sidle_next_finalized()
  %number = load i64, ptr addrspace(1) %taken
  call void @sidle_print_i64(i64 %number)
  call void @collect_and_drain()
  call void @sidle_keep_alive(ptr addrspace(1) %taken)
  call void @collect_and_drain()

  ; A token may be an immediate, and waits for as long as its target is kept alive.
  %file = call ptr addrspace(1) @box(i64 0)
  call void @sidle_finalize(ptr addrspace(1) %file, ptr addrspace(1) inttoptr (i64 7 to ptr addrspace(1)))
  call void @collect_and_drain()
  call void @sidle_keep_alive(ptr addrspace(1) %file)
  call void @sidle_gc()
  %token = call ptr addrspace(1) @sidle_next_finalized()
  %descriptor = ptrtoint ptr addrspace(1) %token to i64
  call void @sidle_print_i64(i64 %descriptor)
  ret i32 0
}

;> 7
;> 1
;> 0
;> 128
;> 0
;> 256
;> 0
;> 7
