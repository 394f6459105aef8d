package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/json"
)

func TestFromReader(t *testing.T) {
	// JSON takes two passes.
	s := FromReader("standard input", strings.NewReader(`{"a":1}`+"\n"+`{"b":2}`), json.Format{})
	table, err := read(t, s)
	must(t, err)
	equal(t, text(table), "a,b 1,<missing> <missing>,2")
	equal(t, only(t, s).Split, source.Whole)
	_, err = read(t, s)
	says(t, err, "only once")
}

func TestRedirectedFileIsReadFromWhereItStands(t *testing.T) {
	f, err := os.Open(write(t, t.TempDir(), "in", "skip"+`{"a":1}`) + "/in")
	must(t, err)
	_, err = f.Seek(4, io.SeekStart)
	must(t, err)
	table, err := read(t, FromReader("standard input", f, json.Format{}))
	must(t, err)
	equal(t, text(table), "a 1")
	must(t, f.Close())
}

func TestSpoolIsEncrypted(t *testing.T) {
	data, dir := bytes.Repeat([]byte("ada@example.com,"), 300), t.TempDir()
	p := newPipe(t.Context(), bytes.NewReader(data), io.NopCloser(nil))
	random, err := p.Random(dir)
	must(t, err)
	must(t, iotest.TestReader(random, data))
	rest, err := io.ReadAll(p)
	must(t, err)
	equal(t, bytes.Equal(rest, data), true)

	stored := make([]byte, len(data))
	_, err = p.spool.file.ReadAt(stored, 0)
	must(t, err)
	if bytes.Contains(stored, []byte("example")) || bytes.Equal(stored[:16], stored[16:32]) {
		t.Error("the temporary file gives its contents away")
	}
	must(t, p.Close())
	left, err := os.ReadDir(dir)
	must(t, err)
	equal(t, len(left), 0)
}

// stalling cancels a context once it is read, and then never returns.
type stalling struct {
	cancel context.CancelFunc
	end    <-chan struct{}
}

func (s stalling) Read([]byte) (int, error) {
	s.cancel()
	<-s.end
	return 0, io.EOF
}

func TestStalledPipeIsCancelled(t *testing.T) {
	for _, format := range []source.Format{csv.Format{}, json.Format{}} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := only(t, FromReader("in", stalling{cancel, t.Context().Done()}, format)).Open(ctx, source.ReadOptions{})
		equal(t, errors.Is(err, context.Canceled), true)
	}

	ctx, cancel := context.WithCancel(t.Context())
	r, err := only(t, FromReader("in", stalling{cancel, t.Context().Done()}, Whole)).Open(t.Context(), source.ReadOptions{})
	must(t, err)
	_, err = r.Next(ctx)
	equal(t, errors.Is(err, context.Canceled), true)
	must(t, r.Close())
}
