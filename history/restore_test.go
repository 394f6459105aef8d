package history_test

import (
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/restore"
	tests "github.com/pipewhy/pwhist/tests/expect"
)

// A careless encoder loses the last byte of one value.
type careless struct{}

func (careless) Encode(rows *record.Rows) ([]byte, *record.Rows, error) {
	back := record.Rows{Width: rows.Width, Data: rows.Data, Cells: slices.Clone(rows.Cells)}
	back.Cells[0].End--
	return nil, &back, nil
}

func TestWhatIsWrittenIsHeldToTheFingerprint(t *testing.T) {
	t.Parallel()
	r := newRig(t, history.Options{})
	q := ask(grid("id 12"), "id")
	q.Rules.KeepValues = true
	r.capture(q)
	restored := tests.Must(r.Restore(t.Context(), "t", history.RestoreOptions{}))
	err := restore.Encode(io.Discard, restored, func() restore.Encoder { return careless{} })
	tests.NoError(t, restored.Close())
	wantEqual(t, errors.Is(err, history.ErrCorrupt), true)
}
