// Command tour builds pwhist and shows it at work on the sample files. Run it
// from the root of the repository. It leaves nothing behind.
//
//	go run ./docs/examples/tour
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	if err := tour(); err != nil {
		log.Fatal(err)
	}
}

func tour() error {
	dir, err := os.MkdirTemp("", "pwhist-tour-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, os.DirFS("docs/examples/data")); err != nil {
		return fmt.Errorf("run this from the root of the repository: %w", err)
	}
	fmt.Println("# building pwhist, which takes a minute or two the first time")
	build := exec.Command("go", "build", "-o", dir, "./cmd/pwhist")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	for _, day := range []string{"mon", "tue", "wed"} {
		if err := pwhist(dir, 0, "capture orders="+day+".csv --key id --keep-values --id "+day); err != nil {
			return err
		}
		if err := os.Remove(filepath.Join(dir, day+".csv")); err != nil {
			return err
		}
	}
	fmt.Println("\n# The files are gone now. The rest comes from the store alone.")
	const changed = 1
	for _, line := range []string{"diff mon tue", "drill orders mon tue", "drill orders mon tue --record 1003"} {
		if err := pwhist(dir, changed, line); err != nil {
			return err
		}
	}
	return pwhist(dir, 0, "timeline orders --record 1003")
}

// pwhist shows a command and runs it. Any exit code but the one wanted is an error.
func pwhist(dir string, want int, line string) error {
	fmt.Println("\n$ pwhist", line)
	cmd := exec.Command(filepath.Join(dir, "pwhist"), strings.Fields(line)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "PWHIST_STORE=pwhist.db")
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		return fmt.Errorf("pwhist %s exited with %d, not %d", line, got, want)
	}
	return nil
}
