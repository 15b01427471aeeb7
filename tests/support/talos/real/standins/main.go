// By the name that it is called with: a front for runc, a kubelet, or an installer that does nothing.
package main

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	switch filepath.Base(os.Args[0]) {
	case "runc":
		runc()
	case "kubelet":
		kubelet()
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func got[T any](value T, err error) T {
	must(err)
	return value
}
