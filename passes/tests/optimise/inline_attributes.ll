; passes: inline
; The callees named `stays` would mean something else in their caller; those named `goes` would not.

declare void @work()
declare void @take(<8 x i32>)
declare void @fill(ptr)
declare void @once() noduplicate
declare ptr @llvm.frameaddress.p0(i32)

define internal void @stays_feature() "target-features"="+avx2,+sse2" { ret void }
define internal void @stays_cpu() "target-cpu"="znver4" { ret void }
define internal void @stays_null() null_pointer_is_valid { ret void }
define internal void @stays_protected() sspreq { ret void }
define internal void @stays_sanitized() sanitize_address { ret void }
define internal void @stays_denormal() "denormal-fp-math"="preserve-sign" { ret void }
define internal void @stays_strict() strictfp { ret void }
define internal void @stays_unknown() "of-tomorrow" { ret void }
define internal void @stays_naked() naked { unreachable }
define internal void @goes_hinted() inlinehint mustprogress uwtable "target-features"="+sse2" { ret void }

define internal void @stays_vector() {
  call void @take(<8 x i32> zeroinitializer)
  ret void
}

define internal void @stays_single() {
  call void @once()
  ret void
}

define internal void @stays_frame() {
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  call void @fill(ptr %frame)
  ret void
}

define internal void @stays_large() {
  %buffer = alloca i64, i8 200
  call void @fill(ptr %buffer)
  ret void
}

define internal void @goes_aligned() {
  %buffer = alloca i8, align 64
  call void @llvm.lifetime.start.p0(ptr %buffer)
  call void @fill(ptr %buffer)
  ret void
}

define void @caller() "target-features"="+avx,+sse2" {
  call void @stays_feature()
  call void @stays_cpu()
  call void @stays_null()
  call void @stays_protected()
  call void @stays_sanitized()
  call void @stays_denormal()
  call void @stays_strict()
  call void @stays_unknown()
  call void @stays_naked()
  call void @stays_vector()
  call void @stays_single()
  call void @stays_frame()
  call void @stays_large()
  call void @goes_hinted()
  call void @goes_aligned()
  ret void
}

define internal void @stays_endless() { ret void }

define void @promises_progress() mustprogress {
  call void @stays_endless()
  ret void
}

define i32 @as_written() noinline optnone {
  call void @stays_endless()
  %two = add i32 1, 1
  ret i32 %two
}
