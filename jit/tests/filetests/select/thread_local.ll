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
;   0004  lea rcx, [rcx+8]
;   0008  mov r13, [rcx]
;   000b  lea rcx, [@shared]
;   0012  mov [rcx], r13
;   0015  ret
