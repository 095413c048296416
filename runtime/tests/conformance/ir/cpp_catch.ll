; C++'s library has `catch (...)` in its headers. Where nothing throws, such a handler keeps nothing from running.
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_rethrow()
declare void @sidle_print_i64(i64)

define i32 @main() personality ptr @__gxx_personality_v0 {
  invoke void @sidle_print_i64(i64 7) to label %done unwind label %handler
handler:
  %pad = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %pad, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_rethrow()
  unreachable
done:
  ret i32 0
}

;> 7
