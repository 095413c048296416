; Sidle's metadata is kept, inline or numbered; so is debug information, but for its records.
@static = internal addrspace(1) constant { i64 } { i64 4 }, !sidle.tag !{i32 3}
@allocator = global ptr @sidle_alloc_words

declare i64 @sidle_tag(ptr addrspace(1))
declare ptr addrspace(1) @sidle_alloc_words(i64)

define i64 @f(ptr addrspace(1) %object) gc "statepoint-example" !dbg !12 {
entry:
    #dbg_value(ptr addrspace(1) %object, !14, !DIExpression(DW_OP_deref), !15)
  %tag = call i64 @sidle_tag(ptr addrspace(1) @static), !dbg !15, !sidle.at !{!0, i32 2, i32 5}
  store i64 %tag, ptr addrspace(1) %object, !sidle.class !4, !sidle.immutable !{}, !sidle.at !3
  %words = call ptr addrspace(1) @sidle_alloc_words(i64 1), !sidle.at !2
  ret i64 %tag
}

!0 = !{!"main", !"dir/\22odd\22.sid"}
!1 = !{!"Vec::push", !"<prelude>"}
!2 = !{!1, i32 40, i32 9, !5}
!3 = !{!1, i32 70, i32 1, !2}
!4 = !{i32 7}
!5 = !{!0, i32 3, i32 5}
!llvm.dbg.cu = !{!10}
!llvm.module.flags = !{!13}
!10 = distinct !DICompileUnit(language: DW_LANG_C99, file: !11)
!11 = !DIFile(filename: "a{;.c", directory: "/")
!12 = distinct !DISubprogram(name: "f", unit: !10, spFlags: DISPFlagDefinition | DISPFlagOptimized)
!13 = !{i32 2, !"Debug Info Version", i32 3}
!14 = !DILocalVariable(name: "object", scope: !12)
!15 = !DILocation(line: 1, column: 2, scope: !12)
