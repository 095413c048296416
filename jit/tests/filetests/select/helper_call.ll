; Arithmetic that baseline x86-64 lacks is a call of a helper.

define double @f(double %a, double %b) {
  %rest = frem double %a, %b
  ret double %rest
}

; expect:
; f:
;   0000  call <Double(Fmod)>                      ; no safepoint
;   0005  ret
