; Linkage, placement, conventions and attributes: what is understood, carried and dropped.
source_filename = "symbols.c"
target datalayout = "e-m:e-i64:64-ni:1"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"
$shared = comdat any

@counter = weak_odr hidden thread_local(initialexec) local_unnamed_addr addrspace(2) externally_initialized global i32 0, section ".counters", comdat($shared), align 4, !note !0
@maybe = extern_weak global i8
@zeroed = common dso_local global [4 x i64] zeroinitializer
@second = alias i64, getelementptr (i64, ptr @zeroed, i64 1)
@other_name = internal alias void (), ptr @"\73hared"

declare noalias noundef ptr @allocate(i64 noundef) allocsize(0) allockind("alloc") "alloc-family"="c" inaccessiblememonly
declare !note !0 i32 @print(ptr nocapture readonly, ...) local_unnamed_addr #1
declare cc 42 zeroext i8 @narrow(i8 signext range(i8 0, 9), ptr byval({ i64, i64 }) align 8) memory(argmem: read)
declare void @stop() noreturn cold "gc-leaf-function" "statepoint-id"="7" "statepoint-num-patch-bytes"="4" "deopt-lowering"="live-in"
declare i32 @llvm.ctpop.i32(i32)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)

define linkonce_odr void @shared() unnamed_addr #0 section ".text.shared" comdat align 16 !note !0 {
  ret void
}

define internal fastcc void @calls(ptr noalias sret(i64) %out, ptr dereferenceable(8) %callee) strictfp {
  %count = tail call i32 (ptr, ...) @print(ptr @second, double 1.0) #2
  call void (i32, ...) %callee(i32 %count, i64 2)
  call void @other_name()
  call void @shared(i32 1)
  %byte = call cc 42 zeroext i8 @narrow(i8 signext 3, ptr byval({ i64, i64 }) align 8 %out)
  %read = call i64 asm sideeffect "mov $1, $0", "=r,*m"(ptr elementtype(i64) %out)
  %sum = call fast double @llvm.experimental.constrained.fadd.f64(double 1.0, double 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %root = call double @llvm.sqrt.f64(double %sum)
  %short = call i16 @llvm.bitreverse(i16 1)
  %long = call i64 @llvm.bitreverse(i64 1)
  call void @llvm.memset.p0.i32(ptr align 8 %out, i8 0, i32 8, i1 false)
  call void @llvm.assume(i1 true) [ "align"(ptr %out, i64 8) ]
  ret void
}

attributes #0 = { noinline nounwind optnone uwtable(sync) alignstack=16 nosync "frame-pointer"="all" }
attributes #1 = { nofree memory(read, argmem: readwrite) }
attributes #2 = { builtin }
!0 = distinct !{!"note", null, !{i64 1}}
!notes = !{!0}
