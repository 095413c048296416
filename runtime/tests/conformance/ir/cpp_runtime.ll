; What clang makes of `new`, `delete`, virtual functions and a function's static runs with no `--link`.
declare ptr @_Znwm(i64)
declare void @_ZdlPvm(ptr, i64)
declare i32 @__cxa_guard_acquire(ptr)
declare void @__cxa_guard_release(ptr)
declare void @__cxa_pure_virtual()
declare void @sidle_print_i64(i64)

@_ZTVN10__cxxabiv117__class_type_infoE = external global [0 x ptr]
@type = constant ptr getelementptr (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2)
@table = constant [3 x ptr] [ptr @type, ptr @__cxa_pure_virtual, ptr @count]
@guard = global i64 0
@counter = global i64 0

define i64 @count() {
  %is_first = call i32 @__cxa_guard_acquire(ptr @guard)
  switch i32 %is_first, label %initialise [ i32 0, label %step ]
initialise:
  store i64 10, ptr @counter
  call void @__cxa_guard_release(ptr @guard)
  br label %step
step:
  %old = atomicrmw add ptr @counter, i64 1 monotonic
  ret i64 %old
}

define i32 @main() {
  %object = call ptr @_Znwm(i64 8)
  store ptr @table, ptr %object
  %table = load ptr, ptr %object
  %slot = getelementptr ptr, ptr %table, i64 2
  %method = load ptr, ptr %slot
  %first = call i64 %method()
  %second = call i64 %method()
  call void @_ZdlPvm(ptr %object, i64 8)
  call void @sidle_print_i64(i64 %first)
  call void @sidle_print_i64(i64 %second)
  ret i32 0
}

;> 10
;> 11
