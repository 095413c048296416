; A jump table has a relocation for its own address and for each of its entries.

define i64 @f(i64 %n) {
  switch i64 %n, label %other [
    i64 0, label %even
    i64 1, label %odd
    i64 2, label %even
    i64 3, label %odd
    i64 4, label %even
    i64 5, label %odd
    i64 6, label %even
    i64 7, label %odd
    i64 8, label %even
  ]
even:
  ret i64 2
odd:
  ret i64 1
other:
  ret i64 0
}

; expect:
; code at 0
;   relocation at @f+0x30 to @f+0x38
;   relocation at @f+0x38 to @f+0x24
;   relocation at @f+0x40 to @f+0x1d
;   relocation at @f+0x48 to @f+0x24
;   relocation at @f+0x50 to @f+0x1d
;   relocation at @f+0x58 to @f+0x24
;   relocation at @f+0x60 to @f+0x1d
;   relocation at @f+0x68 to @f+0x24
;   relocation at @f+0x70 to @f+0x1d
;   relocation at @f+0x78 to @f+0x24
