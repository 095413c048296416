; An address that comes back as an offset from null stays right across the compiler's polls.
; stress: 101
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)
@turns = global i64 5000

define i32 @main() {
entry:
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %object
  %bits = ptrtoint ptr addrspace(1) %object to i64
  br label %loop
loop:
  %left = load volatile i64, ptr @turns
  %fewer = sub i64 %left, 1
  store volatile i64 %fewer, ptr @turns
  %is_done = icmp eq i64 %fewer, 0
  br i1 %is_done, label %done, label %loop
done:
  %back = getelementptr i8, ptr addrspace(1) null, i64 %bits
  %field = load i64, ptr addrspace(1) %back
  call void @sidle_print_i64(i64 %field)
  ret i32 0
}

;> 42
