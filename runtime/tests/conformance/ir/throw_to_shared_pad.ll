; Direct, indirect and inlined calls, an allocation and a throw share one pad. Its phi is a derived pointer that has moved.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)

@thrower = global ptr @check
@throw = global ptr @sidle_throw

define void @check(i64 %step, i64 %failing) gc "statepoint-example" {
  call void @sidle_gc()
  %hit = icmp eq i64 %step, %failing
  br i1 %hit, label %throw, label %return
throw:
  %bits = or i64 %step, 7
  %immediate = inttoptr i64 %bits to ptr addrspace(1)
  call void @sidle_throw(ptr addrspace(1) %immediate)
  unreachable
return:
  ret void
}

define void @attempt(i64 %failing) noinline gc "statepoint-example" personality ptr @sidle_personality {
entry:
  %row = invoke ptr addrspace(1) @sidle_alloc(i64 0, i64 32) to label %first unwind label %handler
first:
  %at1 = getelementptr i64, ptr addrspace(1) %row, i64 1
  %at2 = getelementptr i64, ptr addrspace(1) %row, i64 2
  %at3 = getelementptr i64, ptr addrspace(1) %row, i64 3
  store i64 1, ptr addrspace(1) %at1
  invoke void @check(i64 8, i64 %failing) to label %second unwind label %handler
second:
  store i64 2, ptr addrspace(1) %at2
  %check = load volatile ptr, ptr @thrower
  invoke void %check(i64 16, i64 %failing) to label %third unwind label %handler
third:
  store i64 3, ptr addrspace(1) %at3
  %by.address = icmp eq i64 %failing, 24
  br i1 %by.address, label %indirect, label %direct
indirect:
  %throw = load volatile ptr, ptr @throw
  invoke void %throw(ptr addrspace(1) inttoptr (i64 -1 to ptr addrspace(1))) to label %never unwind label %handler
direct:
  store i64 4, ptr addrspace(1) %row
  invoke void @sidle_throw(ptr addrspace(1) null) to label %never unwind label %handler
never:
  unreachable
handler:
  %field = phi ptr addrspace(1) [ null, %entry ], [ %at1, %first ], [ %at2, %second ], [ %at3, %indirect ], [ %row, %direct ]
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  %bits = ptrtoint ptr addrspace(1) %error to i64
  call void @sidle_print_i64(i64 %bits)
  call void @sidle_gc()
  %progress = load i64, ptr addrspace(1) %field
  call void @sidle_print_i64(i64 %progress)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @attempt(i64 8)
  call void @attempt(i64 16)
  call void @attempt(i64 24)
  call void @attempt(i64 32)
  ret i32 0
}

;> 15
;> 1
;> 23
;> 2
;> -1
;> 3
;> 0
;> 4
