// Calls a function of a shared library through cgo, or has the library call back.
package main

// #cgo LDFLAGS: -L${SRCDIR} -Wl,-rpath,${SRCDIR} -lstep
// #include "step.h"
// long ownStep(long done);
import "C"

import (
	"fmt"
	"os"
	"strconv"
)

//export ownStep
func ownStep(done C.long) C.long {
	return done + 1
}

func main() {
	count, _ := strconv.ParseInt(os.Args[2], 10, 64)
	var done C.long
	if os.Args[1] == "back" {
		done = C.repeat((*[0]byte)(C.ownStep), C.long(count))
	}
	for done != C.long(count) {
		done = C.step(done)
	}
	fmt.Println(done)
}
