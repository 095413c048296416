; passes: simplify
; Each width wraps by itself, and a float keeps its sign of zero and its order of operations.

declare void @use(i64)
declare void @show(double)

@table = constant { i32, [2 x i64] } { i32 1, [2 x i64] [i64 20, i64 30] }

define void @integers() {
  %wrapped = add i7 63, 1
  %minus_64 = sext i7 %wrapped to i64
  call void @use(i64 %minus_64)
  %halved = lshr i7 %wrapped, 1
  %plus_32 = zext i7 %halved to i64
  call void @use(i64 %plus_32)
  %entry = getelementptr i8, ptr @table, i64 16
  %thirty = load i64, ptr %entry
  call void @use(i64 %thirty)
  ret void
}

define void @floats(double %x) {
  %stays = fadd double %x, 0.0
  call void @show(double %stays)
  %goes = fadd double %x, -0.0
  call void @show(double %goes)
  %first = fadd double %x, 1.0
  %second = fadd double %first, 2.0
  call void @show(double %second)
  %quarter = fdiv double %x, 4.0
  %third = fdiv double %quarter, 3.0
  call void @show(double %third)
  ret void
}
