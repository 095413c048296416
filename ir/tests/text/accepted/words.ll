; The operations, predicates and constants that no other file here has.
@g = global i8 0
@bits = global i64 xor (i64 ptrtoaddr (ptr @g to i64), i64 1)

define void @f(i8 %i, float %x, ptr %p, x86_mmx %old, ppc_fp128 %pair) {
entry:
  mul i8 %i, %i
  udiv i8 %i, %i
  srem i8 %i, %i
  urem i8 %i, %i
  xor i8 %i, %i
  shl i8 %i, %i
  lshr i8 %i, %i
  ashr i8 %i, %i
  fsub float %x, %x
  fmul float %x, %x
  fdiv float %x, %x
  frem float %x, %x
  zext i8 %i to i16
  sext i8 %i to i16
  fptrunc float %x to half
  fpext float %x to double
  fptoui float %x to i8
  fptosi float %x to i8
  uitofp i8 %i to float
  sitofp i8 %i to float
  ptrtoaddr ptr %p to i64
  load atomic i8, ptr %p unordered, align 1
  icmp ne i8 %i, 1
  icmp slt i8 %i, 1
  icmp sle i8 %i, 1
  icmp sgt i8 %i, 1
  icmp sge i8 %i, 1
  icmp ule i8 %i, 1
  icmp ugt i8 %i, 1
  icmp uge i8 %i, 1
  fcmp oeq float %x, 1.0
  fcmp ogt float %x, 1.0
  fcmp oge float %x, 1.0
  fcmp olt float %x, 1.0
  fcmp ole float %x, 1.0
  fcmp one float %x, 1.0
  fcmp ord float %x, 1.0
  fcmp uno float %x, 1.0
  fcmp ueq float %x, 1.0
  fcmp une float %x, 1.0
  call void @llvm.coro.end(ptr null, i1 false, token none)
  call void %p() memory(write)
  br i1 true, label %exit, label %exit
exit:
  ret void
}

uselistorder_bb @f, %exit, { 1, 0 }
