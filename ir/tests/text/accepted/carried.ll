; What is carried for LLVM's code generator and the linker, and the older forms that are upgraded.
target datalayout = "e-i64:64-p5:32:32-A5"

%record = type { i32, ptr }
%hidden = type opaque

@hook = weak hidden alias i32 (i32, ...), ptr @target
@text = private unnamed_addr constant [2 x i8] c"a\00", !type !{i64 0, !"id"} "rodata-section"="mine" #0
@stubs = global [2 x ptr] [ptr dso_local_equivalent @target, ptr no_cfi @target]
@"not\FFtext" = external global %hidden

declare !callback !3 void @visit(ptr "role"="callback", ptr)
declare extern_weak fastcc i64 @sidle_length(ptr addrspace(1))
declare signext i8 @narrow(i8 zeroext, ptr byval(%record) align 8)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i32, i1)
declare i32 @llvm.ctlz.i32(i32)
declare void @llvm.future(i32)

define i32 @target(i32 %n, ...) #1 personality i8 0 !prof !{!"function_entry_count", i64 3} {
  ret i32 %n
}

define private cc18 "kind"="number" i32 @everything(ptr %p, ptr addrspace(1) %r) {
  %slot = alloca i8, addrspace("A")
  %a = notail call i32 (i32, ...) @hook(i32 1), !srcloc !{i64 7}, !prof !{!"branch_weights", i32 1}
  fence syncscope("singlethread") seq_cst
  %b = load atomic i32, ptr %p syncscope("agent") acquire, align 4, !nontemporal !{i32 1}, !range !{i32 0, i32 9}
  %c = cmpxchg ptr %p, i32 0, i32 1 syncscope("agent") acq_rel monotonic
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr @text, i64 2, i32 1, i1 false)
  %d = call i32 @llvm.ctlz.i32(i32 %b)
  %e = call i1 @llvm.type.test(ptr %p, metadata !4)
  %f = call fastcc i64 @sidle_length(ptr addrspace(1) %r)
  %g = musttail call tailcc i32 @everything(ptr %p, ptr addrspace(1) null)
  ret i32 %g
}

define i1 @passes(ptr %p) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i8 (i8, ptr)) @narrow, i32 2, i32 0, i8 1, ptr "role"="record" %p, i32 0, i32 0)
  %small = call i8 @llvm.experimental.gc.result.i8(token %t)
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i1 ()) %p, i32 0, i32 0, i32 0, i32 0)
  %truth = call zeroext inreg i1 @llvm.experimental.gc.result.i1(token %u)
  ret i1 %truth
}

attributes #0 = { "bss-section"="zeroes" }
attributes #1 = { align=32 }
attributes #1 = { nounwind }

!llvm.module.flags = !{!0}
!kernels = !{!1, !2}
!0 = !{i32 8, !"PIC Level", i32 2}
!1 = distinct !{!1, ptr @everything, %record zeroinitializer, null, !{}}
!2 = !GenericDINode(tag: 3, header: "a", operands: {!0, null})
!3 = !{!{i64 0, i64 1, i1 false}}
!4 = distinct !{}
!5 = !{!"nothing leads here"}
