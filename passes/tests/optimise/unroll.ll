; passes: loop-unroll,simplify,dce
; The counted loop gets a copy with four iterations and neither test. The search is doubled twice. The one with a call stays.

declare void @work(i64)
declare void @trap() noreturn cold

define i64 @counted(ptr addrspace(1) %items, i64 %length, i64 %end) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %checked ]
  %sum = phi i64 [ 0, %entry ], [ %added, %checked ]
  %outside = icmp uge i64 %i, %length
  br i1 %outside, label %fail, label %checked
checked:
  %at = getelementptr i64, ptr addrspace(1) %items, i64 %i
  %item = load i64, ptr addrspace(1) %at
  %added = add i64 %sum, %item
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %end
  br i1 %more, label %loop, label %done
fail:
  call void @trap()
  unreachable
done:
  ret i64 %added
}

define ptr addrspace(1) @search(ptr addrspace(1) %first) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %link = phi ptr addrspace(1) [ %first, %entry ], [ %next, %loop ]
  %next = load ptr addrspace(1), ptr addrspace(1) %link
  %more = icmp ne ptr addrspace(1) %next, null
  br i1 %more, label %loop, label %done
done:
  ret ptr addrspace(1) %link
}

define void @with_call(i64 %length) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @work(i64 %i)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %length
  br i1 %more, label %loop, label %done
done:
  ret void
}
