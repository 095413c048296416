; passes: inline
; Each copy of the call keeps the whole chain of frames that led to it.

declare void @use(i64)

define internal void @inner() {
  call void @use(i64 1), !sidle.at !{!0, i32 1, i32 1}
  ret void
}

define internal void @middle() {
  call void @inner(), !sidle.at !{!1, i32 2, i32 1}
  ret void
}

define void @outer() {
  call void @middle(), !sidle.at !{!2, i32 3, i32 1}
  call void @middle(), !sidle.at !{!2, i32 4, i32 1}
  ret void
}

!0 = !{!"inner", !"a.sid"}
!1 = !{!"middle", !"a.sid"}
!2 = !{!"outer", !"a.sid"}
