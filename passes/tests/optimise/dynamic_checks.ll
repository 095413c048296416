; passes: simplify,dce
; What a dynamic language's checks leave once an operand is a constant.

@object = addrspace(1) constant i64 0

define i64 @static_object_has_no_tag() gc "statepoint-example" {
  %bits = ptrtoint ptr addrspace(1) @object to i64
  %tag = and i64 %bits, 7
  ret i64 %tag
}

; The check follows the subtraction, which becomes a sum.
define i64 @decrement(i64 %bits) {
  %less = sub i64 %bits, 2
  %overflows = call i1 @sidle.ssub.overflows(i64 %bits, i64 2)
  %result = select i1 %overflows, i64 0, i64 %less
  ret i64 %result
}

define i1 @the_least_has_no_opposite(i64 %bits) {
  %overflows = call i1 @sidle.ssub.overflows(i64 %bits, i64 -9223372036854775808)
  ret i1 %overflows
}

declare i1 @sidle.ssub.overflows(i64, i64)
