//go:build profile

package main

import (
	"log"
	"os"
	"runtime/pprof"
)

// startProfile writes a CPU profile to the file that PWHIST_CPU_PROFILE names, until
// the function that it returns is called. The benchmark reads serial shares from it.
func startProfile() (stop func()) {
	path := os.Getenv("PWHIST_CPU_PROFILE")
	if path == "" {
		return func() {}
	}
	file, err := os.Create(path)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	return func() {
		pprof.StopCPUProfile()
		if err := file.Close(); err != nil {
			log.Fatal(err)
		}
	}
}
