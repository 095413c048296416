; Built-ins and host functions are imported by name. Any other declaration is bound to a trap.
; options: host=supplied

declare void @sidle_print_i64(i64)

declare double @supplied(i64, { double, ptr addrspace(1) })
declare void @missing()

define void @f() {
  call void @sidle_print_i64(i64 1)
  ret void
}

; expect:
; code at 0
;   the stub of @sidle_print_i64 imports Builtin("sidle_print_i64")
;   host function @supplied: Signature { parameters: [Int, Float, Ref], results: [Float] }
;   safepoint at @f+0xb has map 0; its watermark stub jumps to @f+0xb
;   map 0: no safepoint
