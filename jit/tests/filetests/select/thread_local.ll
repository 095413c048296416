; A `thread_local` global is reached through the thread context, and a shared one from `rip`.

@own = thread_local global i64 0
@shared = global i64 0

define void @f() {
  %word = load i64, ptr @own
  store i64 %word, ptr @shared
  ret void
}

; expect:
; f:
;   0000  mov rcx, [r15+0x60]
;   0005  lea rcx, [rcx+8]
;   000a  mov r13, [rcx]
;   000f  lea rcx, [@shared]
;   0016  mov [rcx], r13
;   001b  ret
