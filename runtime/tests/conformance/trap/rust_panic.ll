; Rust's index checks need no library, and a failed one traps. The backtrace calls `main` by its name.
; trap: the program panicked
; trap: panic_bounds_check
; trap: at main (
declare void @_RNvNtCs1a2B3c_4core9panicking18panic_bounds_check(i64, i64, ptr) noreturn
declare void @_ZN4core6option13unwrap_failed17h0123456789abcdefE(ptr) noreturn
declare i1 @_RNvXs9_NtNtCs1a2B3c_4core3fmt3numlNtB7_7Display3fmt(ptr, ptr)
declare void @sidle_print_i64(i64)

define i1 @debug(ptr %number, ptr %formatter) {
  %failed = call i1 @_RNvXs9_NtNtCs1a2B3c_4core3fmt3numlNtB7_7Display3fmt(ptr %number, ptr %formatter)
  ret i1 %failed
}

define i32 @main(i32 %argc, ptr %argv) {
  call void @sidle_print_i64(i64 1)
  switch i32 %argc, label %outside [ i32 0, label %none ]
none:
  call void @_ZN4core6option13unwrap_failed17h0123456789abcdefE(ptr null)
  unreachable
outside:
  call void @_RNvNtCs1a2B3c_4core9panicking18panic_bounds_check(i64 3, i64 2, ptr null)
  unreachable
}

;> 1
