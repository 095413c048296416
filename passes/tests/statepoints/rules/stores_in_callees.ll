; A store in a callee is refused only where it is sure to hide an object.
declare ptr addrspace(1) @sidle_alloc(i64, i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @put(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "statepoint-example" {
  %second = getelementptr i8, ptr addrspace(1) %object, i64 8
  store ptr addrspace(1) %value, ptr addrspace(1) %second
  ret void
}

define void @fill(ptr addrspace(1) %object) gc "statepoint-example" {
  %value = call ptr addrspace(1) @box(i64 1)
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  ret void
}

define void @put_if(ptr addrspace(1) %object, ptr addrspace(1) %value, i1 %wanted) gc "statepoint-example" {
entry:
  br i1 %wanted, label %put, label %exit
put:
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  br label %exit
exit:
  ret void
}

define void @caller(ptr addrspace(1) %unknown) gc "statepoint-example" {
  %none = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %one = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  %two = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  %box = call ptr addrspace(1) @box(i64 5)
  call void @put(ptr addrspace(1) %one, ptr addrspace(1) %box) ; refused: on line 12, `@put` stores a reference
  call void @put(ptr addrspace(1) %none, ptr addrspace(1) %two) ; refused: `@put` stores a reference
  call void @put(ptr addrspace(1) %two, ptr addrspace(1) %box)
  call void @put(ptr addrspace(1) %one, ptr addrspace(1) null)
  call void @put(ptr addrspace(1) %one, ptr addrspace(1) %unknown)
  call void @fill(ptr addrspace(1) %none) ; refused: `@fill` stores a reference
  call void @fill(ptr addrspace(1) %one)
  call void @put_if(ptr addrspace(1) %none, ptr addrspace(1) %box, i1 false)
  ret void
}
