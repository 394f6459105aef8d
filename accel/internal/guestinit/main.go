//go:build linux

// Guestinit is the first process of the machine that scripts/test-avx512.sh
// emulates. It runs its arguments, prints a verdict and turns the machine off.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"

	"golang.org/x/sys/unix"
)

func main() {
	// Anywhere else it would turn off a real machine.
	if os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "guestinit: not the first process")
		os.Exit(2)
	}
	// Linux puts the words of its command line that it did not know first.
	args := os.Args[max(slices.Index(os.Args, "/accel.test"), 1):]
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Println("guestinit:", err)
	} else {
		fmt.Println("guestinit: passed")
	}
	// With a nonzero argument this is tcdrain: it waits for the serial port.
	if err := unix.IoctlSetInt(unix.Stdout, unix.TCSBRK, 1); err != nil {
		fmt.Println("guestinit:", err)
	}
	fmt.Println("guestinit:", unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF))
}
