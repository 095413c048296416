; A `main` with arguments is renamed, and its blocks keep their addresses.
declare void @sidle_print_i64(i64)

@labels = constant [2 x ptr] [ptr blockaddress(@main, %none), ptr blockaddress(@main, %one)]

define i32 @main(i32 %argc, ptr %argv) {
  %slot = getelementptr ptr, ptr @labels, i32 %argc
  %target = load ptr, ptr %slot
  indirectbr ptr %target, [label %none, label %one, label %done]
none:
  ret i32 9
one:
  call void @sidle_print_i64(i64 1)
  indirectbr ptr blockaddress(@main, %done), [label %done, label %none]
done:
  ret i32 0
}

;> 1
