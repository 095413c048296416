; Values that cannot run are refused where they are used. Their types, declarations and unreached internal functions
; refuse nothing.
%union = type { i64, x86_fp80 }

declare x86_fp80 @unused(fp128, half)
declare <8 x float> @llvm.x86.avx.rcp.ps.256(<8 x float>)

@number = global i32 0
@hash = global i64 xor (i64 ptrtoint (ptr @number to i64), i64 5) ;~ store this value when the program starts

define internal half @unreached(half %value) {
  %twice = fadd half %value, %value
  ret half %twice
}

define void @floats(ptr %address) {
  %local = alloca %union
  %long = load x86_fp80, ptr %address ;~ `long double`
  %short = load half, ptr %address ;~ use `float`
  ret void
}

define void @integers(ptr %address, i8192 %huge) {
  %pair = load atomic i128, ptr %address seq_cst, align 8 ;~ `align 16`
  %four = load atomic i256, ptr %address seq_cst, align 32 ;~ an atomic operation
  %sum = add i8192 %huge, %huge
  %square = mul i8192 %sum, %huge ;~ the limit of 4,096 bits
  store i8192 %square, ptr %address
  ret void
}

define void @allocas(i64 %count, ptr addrspace(1) %object) {
  %typed = alloca ptr addrspace(1), i64 %count ;~ cannot hold references
  %bytes = alloca i8, i64 %count ;~ cannot hold references
  store ptr addrspace(1) %object, ptr %bytes
  ret void
}

define void @machine(<8 x float> %lanes) {
  %inverse = call <8 x float> @llvm.x86.avx.rcp.ps.256(<8 x float> %lanes) ;~ cannot run
  call void asm sideeffect "cpuid", ""() ;~ inline assembly
  ret void
}
