; Variable arguments in registers and beyond them, read twice, directly and through an address, while references move.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @llvm.va_start.p0(ptr)
declare void @llvm.va_copy.p0(ptr, ptr)
declare void @llvm.va_end.p0(ptr)

%list = type { i32, i32, ptr, ptr }

@chosen = global ptr @digits
@fixed = global ptr @difference

; Each group is an integer, a double and a boxed integer, and gives three digits.
define i64 @read(i32 %groups, ptr %list) {
entry:
  br label %test
test:
  %left = phi i32 [ %groups, %entry ], [ %fewer, %group ]
  %number = phi i64 [ 0, %entry ], [ %third, %group ]
  %done = icmp eq i32 %left, 0
  br i1 %done, label %exit, label %group
group:
  call void @sidle_gc()
  %narrow = va_arg ptr %list, i32
  %float = va_arg ptr %list, double
  %box = va_arg ptr %list, ptr addrspace(1)
  %a = sext i32 %narrow to i64
  %b = fptosi double %float to i64
  %c = load i64, ptr addrspace(1) %box
  %shifted = mul i64 %number, 1000
  %hundreds = mul i64 %a, 100
  %tens = mul i64 %b, 10
  %first = add i64 %shifted, %hundreds
  %second = add i64 %first, %tens
  %third = add i64 %second, %c
  %fewer = sub i32 %left, 1
  br label %test
exit:
  ret i64 %number
}

define i64 @digits(i32 %groups, ...) {
  %list = alloca %list
  %copy = alloca %list
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  %once = call i64 @read(i32 %groups, ptr %list)
  %again = call i64 @read(i32 %groups, ptr %copy)
  call void @llvm.va_end.p0(ptr %copy)
  call void @llvm.va_end.p0(ptr %list)
  %same = icmp eq i64 %once, %again
  %result = select i1 %same, i64 %once, i64 -1
  ret i64 %result
}

; The `i128` finds one register left, so it goes on the stack, and the word after it still takes that register.
define i64 @wide(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, ...) {
  %list = alloca %list
  call void @llvm.va_start.p0(ptr %list)
  %pair = va_arg ptr %list, i128
  %word = va_arg ptr %list, i64
  %lanes = va_arg ptr %list, <2 x double>
  %upper = lshr i128 %pair, 64
  %high = trunc i128 %upper to i64
  %lane = extractelement <2 x double> %lanes, i32 1
  %whole = fptosi double %lane to i64
  %sum = add i64 %high, %word
  %all = add i64 %sum, %whole
  ret i64 %all
}

define i64 @difference(i64 %left, i64 %right) {
  %difference = sub i64 %left, %right
  ret i64 %difference
}

define ptr addrspace(1) @box(i64 %value) {
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define i32 @main() {
  %three = call ptr addrspace(1) @box(i64 3)
  %six = call ptr addrspace(1) @box(i64 6)
  %none = call i64 (i32, ...) @digits(i32 0)
  call void @sidle_print_i64(i64 %none)
  %four = call i64 (i32, ...) @digits(i32 4, i32 1, double 2.0, ptr addrspace(1) %three, i32 4, double 5.0, ptr addrspace(1) %six,
      i32 7, double 8.0, ptr addrspace(1) %three, i32 9, double 0.0, ptr addrspace(1) %six)
  call void @sidle_print_i64(i64 %four)
  %chosen = load volatile ptr, ptr @chosen
  %two = call i64 (i32, ...) %chosen(i32 2, i32 2, double 1.0, ptr addrspace(1) %six, i32 5, double 4.0, ptr addrspace(1) %three)
  call void @sidle_print_i64(i64 %two)
  %wide = call i64 (i64, i64, i64, i64, i64, ...) @wide(i64 0, i64 0, i64 0, i64 0, i64 0, i128 18446744073709551617, i64 20,
      <2 x double> <double 7.0, double 300.0>)
  call void @sidle_print_i64(i64 %wide)
  ; As C calls a function that has no prototype.
  %fixed = load volatile ptr, ptr @fixed
  %difference = call i64 (i64, i64, ...) %fixed(i64 50, i64 8)
  call void @sidle_print_i64(i64 %difference)
  ret i32 0
}

;> 0
;> 123456783906
;> 216543
;> 321
;> 42
