; Linked with each program here. It prints what @run gives for the count on the command line.
declare ptr addrspace(1) @sidle_arg(i64)
declare double @sidle_parse_float(ptr addrspace(1))
declare void @sidle_print_i64(i64)
declare i64 @run(i64)

define i32 @main() {
  %text = call ptr addrspace(1) @sidle_arg(i64 0)
  %float = call double @sidle_parse_float(ptr addrspace(1) %text)
  %count = fptosi double %float to i64
  %done = call i64 @run(i64 %count)
  call void @sidle_print_i64(i64 %done)
  ret i32 0
}
