; Names that a linker could replace are this module's own, and fields lie where the data layout puts them.
target datalayout = "e-ni:1"

@hook = weak alias i64 (), ptr @default_hook
@second = weak alias i64, getelementptr ({ i32, i64 }, ptr @record, i32 0, i32 1)
@record = global { i32, i64 } { i32 1, i64 20 }
@counter = thread_local global i64 300
@other_counter = thread_local alias i64, ptr @counter
@table = constant [1 x ptr] [ptr no_cfi @default_hook]
@seven = global ptr addrspace(1) getelementptr (i8, ptr addrspace(1) null, i64 7)

declare void @sidle_print_i64(i64)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i32, i1)
declare i64 @llvm.cttz.i64(i64)

define weak i64 @default_hook() {
  ret i64 4
}

define i32 @main() gc "statepoint-example" !dbg !3 {
  %hooked = call i64 @hook(), !dbg !4
  call void @sidle_print_i64(i64 %hooked), !dbg !4
  %entry = load ptr, ptr @table
  %listed = call i64 %entry()
  call void @sidle_print_i64(i64 %listed), !dbg !4
  %field = load i64, ptr @second
  call void @sidle_print_i64(i64 %field), !dbg !4
  call void @llvm.memset.p0.i64(ptr getelementptr (i8, ptr @record, i64 4), i8 0, i64 1, i32 1, i1 false)
  %cleared = load i64, ptr @second
  %zeroes = call i64 @llvm.cttz.i64(i64 %cleared)
  call void @sidle_print_i64(i64 %zeroes), !dbg !4
  %count = load i64, ptr @other_counter
  call void @sidle_print_i64(i64 %count), !dbg !4
  %immediate = load ptr addrspace(1), ptr @seven
  %bits = ptrtoint ptr addrspace(1) %immediate to i64
  call void @sidle_print_i64(i64 %bits), !dbg !4
  ret i32 0
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "names.c", directory: ".")
!3 = distinct !DISubprogram(name: "main", file: !2, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, column: 3, scope: !3)

;> 4
;> 4
;> 20
;> 64
;> 300
;> 7
