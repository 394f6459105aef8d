package capture

import (
	"context"
	"errors"

	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

// openGuessing opens a dataset, and lets a file guess at its columns. A part that
// reads only a share of the rows could not confirm them.
func (r *reader) openGuessing(t *pendingTable, opts source.ReadOptions) (source.Reader, error) {
	ctx := r.pool.Limit(r.ctx)
	if !t.mayGuess || t.Shares > 1 {
		return t.source.Open(ctx, opts)
	}
	guess := new(builtin.Guess)
	opened, err := t.source.Open(builtin.Allow(ctx, guess), opts)
	if err != nil && guess.Made() {
		return t.source.Open(ctx, opts)
	}
	if err != nil {
		return nil, err
	}
	t.guess = guess
	return guessingReader{opened, guess}, nil
}

// A guessingReader stops as soon as its guess has proved wrong.
type guessingReader struct {
	source.Reader
	guess *builtin.Guess
}

var errWrongGuess = errors.New("the first rows did not show every column")

func (r guessingReader) Inner() source.Reader { return r.Reader }

func (r guessingReader) Next(ctx context.Context) (source.Chunk, error) {
	if r.guess.Wrong() {
		return nil, errWrongGuess
	}
	return r.Reader.Next(ctx)
}

// readConfirmed reads a dataset, and does so again if its columns were a guess that
// the rows did not confirm. Nothing is left of the first time: a rule that seemed
// to be a mistake may be for a column that comes late.
func (r *reader) readConfirmed(t *pendingTable) error {
	r.open(t)
	unread := t.copy()
	usage := r.found.Usage
	refusals := r.refusals
	evidence := r.evidence
	err := r.readOpen(t)
	confirmed := t.ended && !t.guess.Wrong()
	if !t.guess.Made() || confirmed || !isAboutDataset(err) {
		return err
	}
	t.release()
	t.become(unread)
	t.mayGuess = false
	t.guess = nil
	t.opened = false
	r.found.Usage = usage
	r.refusals = refusals
	r.evidence = evidence
	r.open(t)
	return r.readOpen(t)
}

// isAboutDataset reports whether reading ended in a way that depends only on the
// dataset and on how it was read, and left the other datasets as they were.
func isAboutDataset(err error) bool {
	return err == nil || errors.Is(err, errkind.ErrInvalid) || errors.Is(err, run.ErrMemory)
}
