; passes: inline
; Inlined code names the calls that it came through, and leads to its new function's subprogram even if no call says where it is.
declare void @work()

define internal void @inner() !dbg !10 {
  call void @work(), !dbg !11
  ret void, !dbg !13
}

define internal void @undescribed() {
  call void @work()
  fence syncscope("singlethread") seq_cst
  ret void
}

define internal void @between() {
  call void @inner()
  ret void
}

define void @outer() !dbg !20 {
  call void @inner(), !dbg !21
  call void @undescribed(), !dbg !22
  call void @between()
  ret void, !dbg !22
}

define internal void @named_by_metadata() {
  ret void
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!entries = !{!4}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: ".")
!3 = !DISubroutineType(types: !{})
!4 = !{ptr @named_by_metadata}
!9 = distinct !DISubprogram(name: "innermost", file: !2, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!10 = distinct !DISubprogram(name: "inner", file: !2, line: 10, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!11 = !DILocation(line: 2, column: 3, scope: !9, inlinedAt: !12)
!12 = distinct !DILocation(line: 11, column: 3, scope: !10)
!13 = !DILocation(line: 12, column: 1, scope: !10)
!20 = distinct !DISubprogram(name: "outer", file: !2, line: 20, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!21 = !DILocation(line: 21, column: 3, scope: !23)
!22 = !DILocation(line: 22, column: 3, scope: !20)
!23 = distinct !DILexicalBlock(scope: !20, file: !2, line: 21)
