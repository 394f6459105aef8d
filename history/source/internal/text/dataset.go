package text

import (
	"context"
	"errors"

	"github.com/pipewhy/pwhist/history/source"
)

// An Opener reads a header from a stream. If it succeeds, its reader closes the stream.
type Opener func(context.Context, source.Stream, source.ReadOptions) (source.Reader, error)

// Dataset returns the table that open finds in obj. Options that are invalid
// fail it before obj is touched, as a pipe can be opened only once.
func Dataset(obj source.Object, invalid error, open Opener) source.Dataset {
	return source.Dataset{
		Split: source.ByChunk,
		Open: func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
			if invalid != nil {
				return nil, invalid
			}
			stream, err := obj.Open(ctx)
			if err != nil {
				return nil, err
			}
			r, err := openPart(ctx, stream, opts, open)
			if err != nil {
				return nil, errors.Join(err, stream.Close())
			}
			return r, nil
		},
	}
}
