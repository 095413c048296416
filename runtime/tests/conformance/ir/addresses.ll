; Addresses that are held as integers stay right across the polls in these loops, each of which stops at byte 40.
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare void @sidle_poll()
declare void @sidle_print_i64(i64)

@cell = global ptr addrspace(1) null

define i64 @difference(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %result = sub i64 %stop, %start
  ret i64 %result
}

define i64 @complemented(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %not = xor i64 %start, -1
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %result = add i64 %stop, %not
  ret i64 %result
}

define i64 @in_words(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %first = lshr i64 %start, 3
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %last = lshr i64 %stop, 3
  %result = sub i64 %last, %first
  ret i64 %result
}

define i64 @narrow(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %first = trunc i64 %start to i32
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %last = trunc i64 %stop to i32
  %small = sub i32 %last, %first
  %result = sext i32 %small to i64
  ret i64 %result
}

define i64 @compared(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %wanted = add i64 %start, 40
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %same = icmp eq i64 %stop, %wanted
  %result = zext i1 %same to i64
  ret i64 %result
}

define i64 @in_a_local(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %local = alloca i64
  store i64 %start, ptr %local
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %kept = load i64, ptr %local
  %result = sub i64 %stop, %kept
  ret i64 %result
}

define i64 @tagged_meanwhile(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %odd = or i64 %start, 1
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %even = and i64 %odd, -8
  %back = inttoptr i64 %even to ptr addrspace(1)
  %slot = getelementptr i8, ptr addrspace(1) %back, i64 48
  %result = load i64, ptr addrspace(1) %slot
  ret i64 %result
}

define i64 @made_before(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %sum = add i64 %start, 48
  %slot = inttoptr i64 %sum to ptr addrspace(1)
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %result = load i64, ptr addrspace(1) %slot
  ret i64 %result
}

define i64 @plain_pointer(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %plain = inttoptr i64 %start to ptr
  %slot = getelementptr i8, ptr %plain, i64 48
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %result = load i64, ptr %slot
  ret i64 %result
}

define i64 @immediate_stays(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %odd = add i64 %start, 3
  %immediate = inttoptr i64 %odd to ptr addrspace(1)
  store volatile ptr addrspace(1) %immediate, ptr @cell
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %held = load volatile ptr addrspace(1), ptr @cell
  %bits = ptrtoint ptr addrspace(1) %held to i64
  %result = sub i64 %bits, %odd
  ret i64 %result
}

define i64 @lagging(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %previous = phi i64 [ 0, %entry ], [ %here, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %here = ptrtoint ptr addrspace(1) %cursor to i64
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %result = sub i64 %stop, %previous
  ret i64 %result
}

define i64 @integer_cursor(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %end = add i64 %start, 600
  br label %loop
loop:
  %at = phi i64 [ %start, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %pointer = inttoptr i64 %at to ptr addrspace(1)
  %byte = load i8, ptr addrspace(1) %pointer
  %wide = zext i8 %byte to i64
  %total = add i64 %sum, %wide
  %next = add i64 %at, 1
  %more = icmp ult i64 %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %total
}

; The first byte from which a search by halves sees only zeroes.
define i64 @halving(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %from = add i64 %start, 48
  %end = add i64 %start, 600
  br label %loop
loop:
  %low = phi i64 [ %from, %entry ], [ %low.next, %loop ]
  %high = phi i64 [ %end, %entry ], [ %high.next, %loop ]
  %both = add i64 %low, %high
  %middle = lshr i64 %both, 1
  %pointer = inttoptr i64 %middle to ptr addrspace(1)
  %byte = load i8, ptr addrspace(1) %pointer
  %is_zero = icmp eq i8 %byte, 0
  %above = add i64 %middle, 1
  %low.next = select i1 %is_zero, i64 %low, i64 %above
  %high.next = select i1 %is_zero, i64 %middle, i64 %high
  %more = icmp ult i64 %low.next, %high.next
  br i1 %more, label %loop, label %exit
exit:
  %result = sub i64 %low.next, %start
  ret i64 %result
}

define i64 @read_at(i64 %address) noinline "gc-leaf-function" {
  %slot = inttoptr i64 %address to ptr addrspace(1)
  %word = load i64, ptr addrspace(1) %slot
  ret i64 %word
}

; An address goes back and forth twice, is aligned, and is read by a leaf.
define i64 @twice(ptr addrspace(1) %array) noinline gc "statepoint-example" {
  %start = ptrtoint ptr addrspace(1) %array to i64
  %odd = add i64 %start, 51
  %inside = inttoptr i64 %odd to ptr addrspace(1)
  %byte = load volatile i8, ptr addrspace(1) %inside
  %again = ptrtoint ptr addrspace(1) %inside to i64
  %least = call i64 @llvm.umin.i64(i64 %again, i64 %again)
  %aligned = and i64 %least, -8
  call void @sidle_poll()
  %word = call i64 @read_at(i64 %aligned)
  ret i64 %word
}

define i32 @main() gc "statepoint-example" {
  %array = call ptr addrspace(1) @sidle_alloc_bytes(i64 600)
  %mark = getelementptr i8, ptr addrspace(1) %array, i64 40
  store i8 1, ptr addrspace(1) %mark
  %word = getelementptr i8, ptr addrspace(1) %array, i64 48
  store i64 77, ptr addrspace(1) %word
  %difference = call i64 @difference(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %difference)
  %complemented = call i64 @complemented(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %complemented)
  %in_words = call i64 @in_words(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %in_words)
  %narrow = call i64 @narrow(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %narrow)
  %compared = call i64 @compared(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %compared)
  %in_a_local = call i64 @in_a_local(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %in_a_local)
  %tagged_meanwhile = call i64 @tagged_meanwhile(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %tagged_meanwhile)
  %made_before = call i64 @made_before(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %made_before)
  %plain_pointer = call i64 @plain_pointer(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %plain_pointer)
  %immediate_stays = call i64 @immediate_stays(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %immediate_stays)
  %lagging = call i64 @lagging(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %lagging)
  %integer_cursor = call i64 @integer_cursor(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %integer_cursor)
  %halving = call i64 @halving(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %halving)
  %twice = call i64 @twice(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %twice)
  ret i32 0
}

;> 40
;> 39
;> 5
;> 40
;> 1
;> 40
;> 77
;> 77
;> 77
;> 0
;> 1
;> 78
;> 49
;> 77
