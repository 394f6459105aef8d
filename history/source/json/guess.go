package json

import (
	"context"
	"io"

	"github.com/pipewhy/pwhist/history/internal/builtin"
)

// A guess rests on pieces of sampleBytes, until they have sampleRows or there are samplePieces of them.
const (
	sampleBytes  = 32 << 10
	sampleRows   = 100
	samplePieces = 32
)

// guessKeys returns the keys of the first rows, or nil if all the rows have to be
// asked: because the caller needs a header that is certain, or something is amiss.
//
// The guess is retracted at any row that is lost. That is each with a new key, but
// what is wrong with another may hide one too.
func (r *reader) guessKeys(ctx context.Context, all *io.SectionReader) []string {
	guess := builtin.Allowed(ctx)
	// A comparison borrows the key of rows that an object holds, before it reads them.
	if guess == nil || r.shape != nil && r.shape.keyed {
		return nil
	}
	p, err := r.beginAgain(ctx, all)
	if err != nil {
		return nil
	}
	defer p.in.Close()
	defer r.stopUnwrapping()
	total := census{keys: map[string]int64{}}
	for pieces := 0; pieces < samplePieces && total.rows < sampleRows; pieces++ {
		claim, err := p.next(ctx, sampleBytes)
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
			break
		}
		if err != nil {
			return nil
		}
		err = total.add(survey(claim, p.array, pieces))
		if err != nil || total.lost.Err != nil {
			return nil
		}
	}
	if len(total.keys) == 0 {
		return nil
	}
	guess.Make()
	r.guess = guess
	return total.inOrder()
}
