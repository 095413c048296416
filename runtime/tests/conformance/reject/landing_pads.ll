; A pad's value may only go to `resume`, and `@sidle_caught` must follow a pad with no safepoint between.
declare void @sidle_gc()
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)

define void @work() {
  ret void
}

define void @report(ptr %slot) {
  ret void
}

define i32 @tests_the_selector() personality ptr @sidle_personality {
  invoke void @work() to label %done unwind label %handler
handler:
  %pad = landingpad { ptr, i32 } catch ptr null ;~ may only go to `resume`
  %selector = extractvalue { ptr, i32 } %pad, 1
  ret i32 %selector
done:
  ret i32 0
}

define void @stores_where_others_look() personality ptr @sidle_personality {
  %slot = alloca { ptr, i32 }
  invoke void @work() to label %done unwind label %handler
handler:
  %pad = landingpad { ptr, i32 } cleanup ;~ may only go to `resume`
  store { ptr, i32 } %pad, ptr %slot
  call void @report(ptr %slot)
  resume { ptr, i32 } %pad
done:
  ret void
}

define ptr addrspace(1) @reads_too_late(i1 %collects) personality ptr @sidle_personality {
  invoke void @work() to label %done unwind label %handler
handler:
  %pad = landingpad token cleanup
  br i1 %collects, label %collect, label %read
collect:
  call void @sidle_gc()
  br label %read
read:
  %error = call ptr addrspace(1) @sidle_caught() ;~ comes after the safepoint
  ret ptr addrspace(1) %error
done:
  ret ptr addrspace(1) null
}

define ptr addrspace(1) @has_no_pad() {
  %error = call ptr addrspace(1) @sidle_caught() ;~ without a landing pad
  ret ptr addrspace(1) %error
}

define ptr addrspace(1) @reads_again_after_cleanup() personality ptr @sidle_personality {
  invoke void @work() to label %done unwind label %handler
handler:
  %pad = landingpad { ptr, i32 } cleanup
  call void @sidle_gc()
  %first = call ptr addrspace(1) @sidle_caught()
  call void @sidle_gc()
  %second = call ptr addrspace(1) @sidle_caught() ;~ comes after the safepoint
  ret ptr addrspace(1) %second
done:
  ret ptr addrspace(1) null
}
