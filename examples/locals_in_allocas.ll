; A simple front end keeps every local in an alloca and passes results through pointers. Allocas are roots.
; This one builds a full binary tree of depth 6 and counts its nodes.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)

define void @grow(ptr %result, i64 %depth) gc "statepoint-example" {
entry:
  %left = alloca ptr addrspace(1)
  %right = alloca ptr addrspace(1)
  store ptr addrspace(1) null, ptr %result
  %bottom = icmp eq i64 %depth, 0
  br i1 %bottom, label %exit, label %branch
branch:
  %below = sub i64 %depth, 1
  call void @grow(ptr %left, i64 %below)
  call void @grow(ptr %right, i64 %below) ; the tree in %left moves meanwhile
  %node = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  %left.tree = load ptr addrspace(1), ptr %left
  store ptr addrspace(1) %left.tree, ptr addrspace(1) %node
  %right.tree = load ptr addrspace(1), ptr %right
  %right.field = getelementptr ptr addrspace(1), ptr addrspace(1) %node, i64 1
  store ptr addrspace(1) %right.tree, ptr addrspace(1) %right.field
  store ptr addrspace(1) %node, ptr %result
  br label %exit
exit:
  ret void
}

define i64 @count(ptr addrspace(1) %tree) gc "statepoint-example" {
entry:
  %empty = icmp eq ptr addrspace(1) %tree, null
  br i1 %empty, label %none, label %some
none:
  ret i64 0
some:
  %left = load ptr addrspace(1), ptr addrspace(1) %tree
  %on.left = call i64 @count(ptr addrspace(1) %left)
  %right.field = getelementptr ptr addrspace(1), ptr addrspace(1) %tree, i64 1
  %right = load ptr addrspace(1), ptr addrspace(1) %right.field
  %on.right = call i64 @count(ptr addrspace(1) %right)
  %children = add i64 %on.left, %on.right
  %total = add i64 %children, 1
  ret i64 %total
}

define i32 @main() gc "statepoint-example" {
  %root = alloca ptr addrspace(1)
  call void @grow(ptr %root, i64 6)
  %tree = load ptr addrspace(1), ptr %root
  %nodes = call i64 @count(ptr addrspace(1) %tree)
  call void @sidle_print_i64(i64 %nodes)
  ret i32 0
}
