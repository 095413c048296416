; passes: scalar-replace,simplify,dce
; A phi of an object and null becomes a flag and a field.

declare ptr addrspace(1) @sidle_alloc(i64, i64)

define i64 @f(i64 %x, i1 %found) gc "statepoint-example" {
entry:
  br i1 %found, label %hit, label %join
hit:
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %x, ptr addrspace(1) %new
  br label %join
join:
  %option = phi ptr addrspace(1) [ null, %entry ], [ %new, %hit ]
  %is_none = icmp eq ptr addrspace(1) %option, null
  br i1 %is_none, label %none, label %some
some:
  %value = load i64, ptr addrspace(1) %option
  ret i64 %value
none:
  ret i64 -1
}
