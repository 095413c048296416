; passes: gvn-hoist
; The hoisted load promises no more alignment than either twin, of which one has only its type's.

define i32 @f(ptr %place, i1 %is_aligned) {
entry:
  br i1 %is_aligned, label %aligned, label %other
aligned:
  %first = load i32, ptr %place, align 64
  ret i32 %first
other:
  %second = load i32, ptr %place
  ret i32 %second
}
