//go:build unix

package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/json"
)

func TestSymbolicLinks(t *testing.T) {
	dir := write(t, t.TempDir(), "x/a.csv", oneRow, "y/b.csv", oneRow)
	must(t, errors.Join(os.Symlink("x/a.csv", dir+"/link.csv"), os.Symlink("../y", dir+"/x/y")))
	inv := discover(t, New(dir, Options{Choose: byExtension}))
	equal(t, names(inv), "link.csv x/a.csv x/y/b.csv y/b.csv")
	must(t, errors.Join(inv.Failures...))

	// The system, not the spelling, says what is above a link.
	equal(t, names(discover(t, New(dir+"/x/y/../y", Options{Choose: byExtension}))), "b.csv")
	must(t, os.Mkdir(dir+"/y/only", 0o755))
	must(t, os.Symlink("y/only", dir+"/deep"))
	equal(t, names(discover(t, New(dir+"/deep/..", Options{Choose: byExtension}))), "b.csv")

	for target, want := range map[string]string{
		"gone": errDangling.Error(), "..": errLoop.Error(), "../x": errLoop.Error(), "bad": "too many levels",
	} {
		must(t, os.Symlink(target, dir+"/y/bad"))
		says(t, errors.Join(discover(t, New(dir, Options{Choose: byExtension})).Failures...), want)
		must(t, errors.Join(discover(t, New(dir+"/*/*.csv", Options{Choose: byExtension})).Failures...))
		must(t, os.Remove(dir+"/y/bad"))
	}
}

func TestFIFO(t *testing.T) {
	dir := t.TempDir()
	fifo := dir + "/in.jsonl"
	must(t, unix.Mkfifo(fifo, 0o600))
	written := make(chan error)
	go func() { written <- os.WriteFile(fifo, []byte(`{"a":1}`), 0) }()
	table, err := read(t, New(fifo, Options{Choose: byExtension}))
	must(t, errors.Join(err, <-written))
	equal(t, text(table), "a 1")

	// With no writer, a directory must not wait for it, and Open only until it is cancelled.
	equal(t, strings.Join(discover(t, New(dir, Options{Choose: byExtension})).Notes, ""), "left out pipes and devices: in.jsonl")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = only(t, New(fifo, Options{Format: Whole})).Open(ctx, source.ReadOptions{})
	equal(t, errors.Is(err, context.DeadlineExceeded), true)
}

func TestProcessSubstitution(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer func() { must(t, r.Close()) }()
	_, err = w.WriteString(`{"a":1}`)
	must(t, errors.Join(err, w.Close()))
	// The writer has come and gone, as a quick command's has.
	table, err := read(t, New(fmt.Sprint("/dev/fd/", r.Fd()), Options{Format: json.Format{}}))
	must(t, err)
	equal(t, text(table), "a 1")
}

func TestEditThatRestoresTheTime(t *testing.T) {
	file := write(t, t.TempDir(), "a.csv", oneRow) + "/a.csv"
	info, err := os.Stat(file)
	must(t, err)
	s, err := local{}.Open(t.Context(), file)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	time.Sleep(20 * time.Millisecond) // a tick of the file system's clock
	must(t, errors.Join(os.WriteFile(file, []byte(strings.ToUpper(oneRow)), 0), os.Chtimes(file, time.Time{}, info.ModTime())))
	equal(t, s.Unchanged(), errChanged)
}
