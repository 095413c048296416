; passes: simplify,dce
; Constants meet, offsets add up, and a test looks through what encoded it.

declare ptr addrspace(1) @sidle_alloc_tagged(i64, i64, i64)
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare i64 @sidle_length(ptr addrspace(1))
declare i64 @sidle_tag(ptr addrspace(1))

define i64 @arithmetic(i64 %x) {
  %a = add i64 5, %x
  %b = sub i64 %a, 7
  %c = mul i64 %b, 8
  ret i64 %c
}

define i64 @address(ptr addrspace(1) %object) gc "statepoint-example" {
  %a = getelementptr i64, ptr addrspace(1) %object, i64 2
  %b = getelementptr i8, ptr addrspace(1) %a, i64 8
  %c = load i64, ptr addrspace(1) %b
  ret i64 %c
}

define i1 @is_odd(i64 %x) {
  %rest = srem i64 %x, 2
  %even = icmp eq i64 %rest, 0
  %word = zext i1 %even to i64
  %odd = icmp eq i64 %word, 0
  ret i1 %odd
}

define i64 @shape(i64 %n) gc "statepoint-example" {
  %array = call ptr addrspace(1) @sidle_alloc_words(i64 %n)
  %variant = call ptr addrspace(1) @sidle_alloc_tagged(i64 3, i64 0, i64 8)
  %length = call i64 @sidle_length(ptr addrspace(1) %array)
  %tag = call i64 @sidle_tag(ptr addrspace(1) %variant)
  %sum = add i64 %length, %tag
  ret i64 %sum
}
