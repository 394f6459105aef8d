package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pipewhy/pwhist/tests/expect"
)

// onTerminal returns what a comparison that finds changes writes to a terminal.
func (f *folder) onTerminal(line string, env ...string) string {
	f.t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	expect.NoError(f.t, err)
	expect.NoError(f.t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	expect.NoError(f.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	expect.NoError(f.t, err)
	p := f.command(line)
	p.Stdout, p.Stderr, p.Env = terminal, terminal, append(p.Env, env...)
	p.start()
	expect.NoError(f.t, terminal.Close())
	text, _ := io.ReadAll(screen) // it ends in EIO
	expect.NoError(f.t, screen.Close())
	p.wait(1)
	return string(text)
}

func TestColourOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	f := newFolder(t).copySamples()
	f.run(0, "capture orders=mon.csv --key id")
	f.run(0, "capture orders=tue.csv --key id")
	contains(t, f.onTerminal("drill orders"), "\x1b[1;31mREMOVED\x1b[0m")
	piped := f.run(1, "drill orders")
	for name, text := range map[string]string{
		"a pipe":    piped.stdout + piped.stderr,
		"NO_COLOR":  f.onTerminal("drill orders", "NO_COLOR=1"),
		"TERM=dumb": f.onTerminal("drill orders", "TERM=dumb"),
		"csv":       f.onTerminal("drill orders --format csv"),
		"markdown":  f.onTerminal("drill orders --format markdown"),
	} {
		contains(t, text, "REMOVED")
		if strings.Contains(text, "\x1b") {
			t.Errorf("with %s there is an escape: %q", name, text)
		}
	}
}

func TestFailuresAreFoldedOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("a.csv", "id,note\n1,a\n2,b\n")
	f.write("b.csv", "id,note\n1,c\n2,\"b")
	f.run(0, "capture orders=a.csv --key id --id a")
	const line = "capture orders=b.csv --key id --against a --diff-resolution record"
	contains(t, f.run(1, line).stderr, "the file is cut short, or its quotes are ordinary text and need --no-quotes\n")
	text := f.onTerminal(line, "NO_COLOR=1")
	contains(t, text, "failure: orders: line 3")
	for row := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if len(row) > 80 && !strings.Contains(row, "\x1b") { // the meter's line is erased
			t.Errorf("%d columns: %q", len(row), row)
		}
	}
}
