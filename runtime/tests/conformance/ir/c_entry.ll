; `main` gets C's arguments. Constructors run before it by rising priority, and destructors after it by falling.
; options: alpha 41
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 300, ptr @second, ptr null }, { i32, ptr, ptr } { i32 200, ptr @first, ptr null }]
@llvm.global_dtors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @last, ptr null }, { i32, ptr, ptr } { i32 300, ptr @before_last, ptr null }]

define void @first() {
  call void @sidle_print_i64(i64 1)
  ret void
}

define void @second() {
  call void @sidle_print_i64(i64 2)
  ret void
}

define void @before_last() {
  call void @sidle_gc()
  call void @sidle_print_i64(i64 8)
  ret void
}

define void @last() {
  call void @sidle_print_i64(i64 9)
  ret void
}

define i32 @main(i32 %argc, ptr %argv) {
  call void @sidle_gc()
  %count = sext i32 %argc to i64
  call void @sidle_print_i64(i64 %count)
  %slot = getelementptr ptr, ptr %argv, i64 2
  %number = load ptr, ptr %slot
  %digits = load i16, ptr %number
  %wide = zext i16 %digits to i64
  call void @sidle_print_i64(i64 %wide)  ; 0x3134
  %end = getelementptr ptr, ptr %argv, i64 %count
  %null = load i64, ptr %end
  call void @sidle_print_i64(i64 %null)
  ret i32 0
}

;> 1
;> 2
;> 3
;> 12596
;> 0
;> 8
;> 9
