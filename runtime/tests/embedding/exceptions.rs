//! A throw stays within its own stretch of compiled frames.

use sidle::ErrorKind;

use crate::{expect_error, modes};

const TEXT: &str = r#"
    declare void @sidle_throw(ptr addrspace(1))
    declare ptr addrspace(1) @sidle_caught()
    declare i32 @sidle_personality(...)
    declare i64 @call_back(i64)

    define i64 @throws(i64 %bits) noinline {
      %immediate = inttoptr i64 %bits to ptr addrspace(1)
      call void @sidle_throw(ptr addrspace(1) %immediate)
      unreachable
    }
    define i64 @catches(i64 %bits) personality ptr @sidle_personality {
      %never = invoke i64 @throws(i64 %bits) to label %done unwind label %handler
    handler:
      %pad = landingpad token cleanup
      %error = call ptr addrspace(1) @sidle_caught()
      %caught = ptrtoint ptr addrspace(1) %error to i64
      ret i64 %caught
    done:
      ret i64 0
    }
    define i64 @through_the_host(i64 %bits) personality ptr @sidle_personality {
      %result = invoke i64 @call_back(i64 %bits) to label %done unwind label %handler
    handler:
      %pad = landingpad token cleanup
      ret i64 -1
    done:
      ret i64 %result
    }"#;

#[test]
fn no_throw_passes_a_host_function() {
    for mode in modes() {
        let builder = mode.function("call_back", |caller, bits: i64| {
            Ok(caller.call::<i64>(if bits == 5 { "catches" } else { "throws" }, bits)?)
        });
        // SAFETY: the IR touches no memory.
        let mut runtime = unsafe { builder.compile_ir("a.ll", TEXT) }.unwrap();
        let error = expect_error(runtime.call::<i64>("through_the_host", 7), ErrorKind::Trap, "uncaught exception");
        assert!(["at throws", "at through_the_host"].iter().all(|at| error.backtrace().contains(at)), "{error:?}");
        assert_eq!(runtime.call::<i64>("through_the_host", 5).unwrap(), 5);
    }
}
