; passes: simplify,scalar-replace,early-cse,newgvn,dce
; Offsets follow the module's layout, wrap in its index width, and are unknown where they depend on vscale.
target datalayout = "E-p:32:32-p3:128:128:128:64"

@pair = constant { ptr, i16 } { ptr null, i16 258 }

define i32 @second_field_is_at_four(ptr %record) {
  %field = getelementptr { ptr, i32 }, ptr %record, i32 0, i32 1
  %fourth = getelementptr i8, ptr %record, i32 4
  store i32 1, ptr %field
  store i32 2, ptr %fourth
  %value = load i32, ptr %field
  ret i32 %value
}

define i8 @offsets_wrap(ptr %bytes) {
  %half = getelementptr i8, ptr %bytes, i64 2147483648
  %round = getelementptr i8, ptr %half, i64 2147483648
  store i8 1, ptr %bytes
  store i8 2, ptr %round
  %value = load i8, ptr %bytes
  ret i8 %value
}

define i16 @constant_field() {
  %value = load i16, ptr getelementptr (i8, ptr @pair, i32 4)
  ret i16 %value
}

define i8 @high_byte_first() {
  %value = load i8, ptr getelementptr (i8, ptr @pair, i32 4)
  ret i8 %value
}

define i64 @wide_pointer_covers_two_words(ptr addrspace(3) %wide) {
  %slot = alloca [2 x i64]
  %second = getelementptr i64, ptr %slot, i32 1
  store i64 7, ptr %second
  store ptr addrspace(3) %wide, ptr %slot
  %value = load i64, ptr %second
  ret i64 %value
}

define i32 @scalable_store_may_reach_further(<vscale x 4 x i32> %lanes) {
  %slot = alloca [32 x i32]
  %fifth = getelementptr i32, ptr %slot, i32 4
  store i32 7, ptr %fifth
  store <vscale x 4 x i32> %lanes, ptr %slot
  %value = load i32, ptr %fifth
  ret i32 %value
}
