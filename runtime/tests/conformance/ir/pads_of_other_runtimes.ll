; A module that never throws runs although its pads call into the runtimes of C++ and Rust, as `noexcept` and rustc make them.
declare void @sidle_print_i64(i64)

@_ZTIi = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @_ZSt9terminatev()
declare void @panic_in_cleanup()

define linkonce_odr void @__clang_call_terminate(ptr %exception) noinline noreturn nounwind {
  %object = call ptr @__cxa_begin_catch(ptr %exception)
  call void @_ZSt9terminatev()
  unreachable
}

define void @work(i64 %number) noinline {
  call void @sidle_print_i64(i64 %number)
  ret void
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  invoke void @work(i64 1) to label %next unwind label %terminate
next:
  invoke void @work(i64 2) to label %done unwind label %abort
terminate:
  %pad = landingpad { ptr, i32 } catch ptr @_ZTIi catch ptr null
  %exception = extractvalue { ptr, i32 } %pad, 0
  call void @__clang_call_terminate(ptr %exception)
  unreachable
abort:
  %filter = landingpad { ptr, i32 } filter [0 x ptr] zeroinitializer
  call void @panic_in_cleanup()
  unreachable
done:
  ret i32 0
}

;> 1
;> 2
