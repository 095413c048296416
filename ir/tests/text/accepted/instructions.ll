; Every instruction, with numbered names, forward references and dead code.
declare i32 @personality(...)
declare i32 @may_throw()

define i64 @arithmetic(i64, double %x, <2 x ptr> %pointers) {
  %2 = add nuw nsw i64 %0, 1
  sdiv exact i64 %2, 3
  %7 = or disjoint i64 %3, 4 /* numbers may skip */
  %negated = fneg nnan double %x
  %less = fcmp fast ult double %negated, 0.5
  %same = icmp samesign eq <2 x ptr> %pointers, zeroinitializer
  %chosen = select <2 x i1> %same, <2 x ptr> %pointers, <2 x ptr> poison
  %moved = getelementptr inbounds { i8, [3 x i32] }, <2 x ptr> %chosen, i64 1, i32 1, <2 x i64> <i64 0, i64 2>
  %wide = shufflevector <2 x ptr> %moved, <2 x ptr> undef, <3 x i32> <i32 1, i32 poison, i32 2>
  %lane = extractelement <3 x ptr> %wide, i8 0
  %back = insertelement <3 x ptr> %wide, ptr %lane, i64 %7
  %packed = insertvalue { i1, [2 x ptr] } poison, ptr %lane, 1, 0
  %inner = extractvalue { i1, [2 x ptr] } %packed, 1, 0, !note !{}
  %address = ptrtoint ptr %inner to i64
  %frozen = freeze i64 %address
  %next_argument = va_arg ptr null, double
  ret i64 %frozen
}

define void @memory(ptr %p, i64 %n) {
entry:
  %one = alloca i32, align 16
  %many = alloca [2 x i8], i64 %n, addrspace(5)
  %plain = load i32, ptr %p, !invariant.load !{}, !noundef !{}
  %seen = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic i32 %seen, ptr %one release, align 4
  store volatile i32 %plain, ptr %one
  fence seq_cst
  %old = atomicrmw volatile umax ptr %p, i32 1 monotonic
  %swapped = cmpxchg weak ptr %p, i32 %old, i32 0 acq_rel monotonic, align 4
  ret void
  uselistorder ptr %one, { 1, 0 }
}

define i32 @control(i32 %n) personality ptr @personality {
entry:
  switch i32 %n, label %loop [ i32 0, label %done
                               i32 1, label %done ]
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = invoke i32 @may_throw() to label %loop unwind label %caught
caught:
  %exception = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %exception
dead:
  %itself = add i32 %itself, %i
  br i1 undef, label %done, label %done
done:
  %result = phi i32 [ 1, %entry ], [ %itself, %dead ], [ 1, %entry ], [ %itself, %dead ]
  ret i32 %result
  unreachable
}
