; passes: inline
; The call behind each copied base case keeps the function's convention and the way that it passes its values.

define fastcc signext i8 @walk(i8 signext %depth) {
entry:
  %is_leaf = icmp eq i8 %depth, 0
  br i1 %is_leaf, label %leaf, label %fork
leaf:
  ret i8 1
fork:
  %less = sub i8 %depth, 1
  %left = call fastcc signext i8 @walk(i8 signext %less)
  %right = call fastcc signext i8 @walk(i8 signext %less)
  %both = add i8 %left, %right
  ret i8 %both
}
