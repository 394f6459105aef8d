package json_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/history/internal/inflight"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/json"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
	"github.com/pipewhy/pwhist/tests/expect"
)

var wrappedIDs = json.Format{RowsAt: "rows", Columns: []string{"id"}}

func rowOf(bytes int) string { return `{"id":1,"v":"` + strings.Repeat("v", bytes) + `"}` }

func TestAConfinedReaderUnwrapsNoLongRow(t *testing.T) {
	forbidden := errors.New("too long")
	ctx := inflight.Confine(t.Context(), 1<<20, func() error { return forbidden })
	_, err := openFile(t, wrappedIDs, `{"rows":[`+rowOf(1<<20)+`]}`).Open(ctx, source.ReadOptions{})
	expect.Equal(t, errors.Is(err, forbidden), true)
}

func TestAPartThatWasOpenedEarlyMayHoldALongRowInItsTurn(t *testing.T) {
	const shortRows = 1200
	short := `{"rows":[` + rowOf(1) + `]}`
	long := `{"rows":[` + strings.Repeat(rowOf(1000)+",", shortRows) + rowOf(2<<20) + `]}`
	dir := t.TempDir()
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "a.json"), []byte(short), 0o600))
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "b.json"), []byte(long), 0o600))
	inv := expect.Must(files.New(dir, files.Options{Format: wrappedIDs, AsTable: true}).Discover(t.Context()))
	table, err := sourcetest.Read(t.Context(), inv.Datasets[0], source.ReadOptions{Memory: 64 << 20, ChunkBytes: 64 << 10})
	expect.NoError(t, err)
	expect.Equal(t, len(table.Rows), shortRows+2)
}
