; A trap is no exception. Its backtrace follows `!dbg` through frames that came inlined and frames that Sidle inlines.
; trap: out of bounds
; trap: at item (macros.toy:31:5)
; trap: at corner (shapes.toy:12:9)
; trap: at area (shapes.toy:20:0)
; trap: at outline (start.toy:5:7)
declare void @sidle_print_i64(i64)
declare i32 @sidle_personality(...)
declare void @sidle_trap_bounds(i64, i64)
declare i64 @sidle_arg_count()

define internal void @corner(i64 %index, i64 %length) gc "statepoint-example" !dbg !11 {
  %inside = icmp ult i64 %index, %length, !dbg !20
  br i1 %inside, label %done, label %outside, !dbg !20
outside:
  call void @sidle_trap_bounds(i64 %index, i64 %length), !dbg !21
  unreachable
done:
  ret void, !dbg !22
}

define internal void @_Z7outline(i64 %length) gc "statepoint-example" !dbg !12 {
  call void @corner(i64 4, i64 %length), !dbg !23
  ret void
}

define i32 @main() gc "statepoint-example" personality ptr @sidle_personality {
  %length = call i64 @sidle_arg_count()
  invoke void @_Z7outline(i64 %length) to label %done unwind label %handler
handler:
  %pad = landingpad token cleanup
  call void @sidle_print_i64(i64 -1)
  br label %done
done:
  ret i32 0
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !5, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DISubroutineType(types: !{})
!3 = !DIFile(filename: "macros.toy", directory: ".")
!4 = !DIFile(filename: "shapes.toy", directory: ".")
!5 = !DIFile(filename: "start.toy", directory: ".")
!10 = distinct !DISubprogram(name: "item", file: !4, line: 29, type: !2, spFlags: DISPFlagDefinition, unit: !0)
!11 = distinct !DISubprogram(name: "corner", file: !4, line: 10, type: !2, spFlags: DISPFlagDefinition, unit: !0)
!12 = distinct !DISubprogram(name: "outline", linkageName: "_Z7outline", file: !5, line: 1, type: !2, spFlags: DISPFlagDefinition, unit: !0)
!13 = !DILexicalBlockFile(scope: !10, file: !3, discriminator: 0)
!14 = distinct !DISubprogram(name: "area", file: !4, line: 20, type: !2, spFlags: DISPFlagDefinition, unit: !0)
!20 = !DILocation(line: 30, column: 6, scope: !10, inlinedAt: !22)
!21 = !DILocation(line: 31, column: 5, scope: !13, inlinedAt: !22)
!22 = distinct !DILocation(line: 12, column: 9, scope: !11)
!23 = !DILocation(line: 0, scope: !14, inlinedAt: !24)
!24 = distinct !DILocation(line: 5, column: 7, scope: !12)
