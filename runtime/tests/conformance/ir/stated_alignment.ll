; Allocas and globals lie where `align` says, also after inlining, so a front end may keep tags in their low bits.
declare void @sidle_print_i64(i64)

@byte = global i8 0
@line = global i8 0, align 64

define void @print_low_bits(ptr %pointer) noinline {
  %address = ptrtoint ptr %pointer to i64
  %low = and i64 %address, 63
  call void @sidle_print_i64(i64 %low)
  ret void
}

define void @with_local() {
  %local = alloca i64, align 64
  call void @print_low_bits(ptr %local)
  ret void
}

define i32 @main() {
  call void @with_local()
  call void @with_local()
  call void @print_low_bits(ptr @line)
  ret i32 0
}

;> 0
;> 0
;> 0
