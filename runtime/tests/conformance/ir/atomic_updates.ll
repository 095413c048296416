; Each kind of `atomicrmw` and `cmpxchg` gives the old value and stores the new one, within its width.
declare void @sidle_print_i64(i64)

@cell = global i64 0

; Prints what the cell held, and what it holds.
define void @print(i8 %old) noinline gc "statepoint-example" {
  %before = zext i8 %old to i64
  call void @sidle_print_i64(i64 %before)
  %after = load i64, ptr @cell
  call void @sidle_print_i64(i64 %after)
  ret void
}

define void @print_float() noinline gc "statepoint-example" {
  %float = load double, ptr @cell
  %whole = fptosi double %float to i64
  call void @sidle_print_i64(i64 %whole)
  ret void
}

define i32 @main() gc "statepoint-example" {
  store i8 5, ptr @cell
  %old0 = atomicrmw xchg ptr @cell, i8 200 seq_cst
  call void @print(i8 %old0)
  store i8 200, ptr @cell
  %old1 = atomicrmw add ptr @cell, i8 100 seq_cst
  call void @print(i8 %old1)
  store i8 5, ptr @cell
  %old2 = atomicrmw sub ptr @cell, i8 7 seq_cst
  call void @print(i8 %old2)
  store i8 12, ptr @cell
  %old3 = atomicrmw and ptr @cell, i8 10 seq_cst
  call void @print(i8 %old3)
  store i8 12, ptr @cell
  %old4 = atomicrmw nand ptr @cell, i8 10 seq_cst
  call void @print(i8 %old4)
  store i8 12, ptr @cell
  %old5 = atomicrmw or ptr @cell, i8 10 seq_cst
  call void @print(i8 %old5)
  store i8 12, ptr @cell
  %old6 = atomicrmw xor ptr @cell, i8 10 seq_cst
  call void @print(i8 %old6)
  store i8 200, ptr @cell
  %old7 = atomicrmw max ptr @cell, i8 5 seq_cst
  call void @print(i8 %old7)
  store i8 200, ptr @cell
  %old8 = atomicrmw min ptr @cell, i8 5 seq_cst
  call void @print(i8 %old8)
  store i8 200, ptr @cell
  %old9 = atomicrmw umax ptr @cell, i8 5 seq_cst
  call void @print(i8 %old9)
  store i8 200, ptr @cell
  %old10 = atomicrmw umin ptr @cell, i8 5 seq_cst
  call void @print(i8 %old10)
  store i8 5, ptr @cell
  %old11 = atomicrmw uinc_wrap ptr @cell, i8 5 seq_cst
  call void @print(i8 %old11)
  store i8 4, ptr @cell
  %old12 = atomicrmw uinc_wrap ptr @cell, i8 5 seq_cst
  call void @print(i8 %old12)
  store i8 0, ptr @cell
  %old13 = atomicrmw udec_wrap ptr @cell, i8 9 seq_cst
  call void @print(i8 %old13)
  store i8 4, ptr @cell
  %old14 = atomicrmw udec_wrap ptr @cell, i8 9 seq_cst
  call void @print(i8 %old14)
  store i8 4, ptr @cell
  %old15 = atomicrmw usub_cond ptr @cell, i8 9 seq_cst
  call void @print(i8 %old15)
  store i8 9, ptr @cell
  %old16 = atomicrmw usub_cond ptr @cell, i8 4 seq_cst
  call void @print(i8 %old16)
  store i8 4, ptr @cell
  %old17 = atomicrmw usub_sat ptr @cell, i8 9 seq_cst
  call void @print(i8 %old17)
  store i64 4294967301, ptr @cell
  %missed = cmpxchg ptr @cell, i32 6, i32 9 acquire acquire
  %missed.won = extractvalue { i32, i1 } %missed, 1
  %missed.shown = zext i1 %missed.won to i8
  call void @print(i8 %missed.shown)
  %hit = cmpxchg ptr @cell, i16 5, i16 -1 release monotonic
  %hit.won = extractvalue { i16, i1 } %hit, 1
  %hit.shown = zext i1 %hit.won to i8
  call void @print(i8 %hit.shown)
  store double 40.0, ptr @cell
  %sum = atomicrmw fadd ptr @cell, double 2.0 monotonic
  call void @print_float()
  %least = atomicrmw fminimum ptr @cell, double -3.0 monotonic
  call void @print_float()
  %swapped = atomicrmw xchg ptr @cell, double 8.0 monotonic
  %again = atomicrmw fsub ptr @cell, double %swapped monotonic
  call void @print_float()
  ret i32 0
}

;> 5
;> 200
;> 200
;> 44
;> 5
;> 254
;> 12
;> 8
;> 12
;> 247
;> 12
;> 14
;> 12
;> 6
;> 200
;> 5
;> 200
;> 200
;> 200
;> 200
;> 200
;> 5
;> 5
;> 0
;> 4
;> 5
;> 0
;> 9
;> 4
;> 3
;> 4
;> 4
;> 9
;> 5
;> 4
;> 0
;> 0
;> 4294967301
;> 1
;> 4295032831
;> 42
;> -3
;> 11
