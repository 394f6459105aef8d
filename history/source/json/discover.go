package json

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

// maxSurveys bounds memory on a machine with many cores.
const maxSurveys = 16

// discover returns every key that any row has, in the order first seen.
func (r *reader) discover(ctx context.Context, opts source.ReadOptions) ([]string, error) {
	all, err := r.stream.Random(opts.TempDir)
	if err != nil {
		return nil, err
	}
	if keys := r.guessKeys(ctx, all); keys != nil {
		return keys, nil
	}
	p, err := r.beginAgain(ctx, all)
	if err != nil {
		return nil, err
	}
	defer p.in.Close()
	total := census{keys: map[string]int64{}}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(byterange.Allow(ctx))
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxSurveys))
	for n := 0; err == nil; n++ {
		var claim *text.Claim
		claim, err = p.next(ctx, opts.Chunk())
		if err != nil {
			break
		}
		count := func() error {
			part := survey(claim, p.array, n)
			mu.Lock()
			defer mu.Unlock()
			return total.add(part)
		}
		if claim.IsLong() { // one at a time, however many cores there are
			err = count()
		} else {
			group.Go(count)
		}
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
		err = nil
	}
	if err := cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	return total.names()
}

// beginAgain starts a pass of its own over all of the stream.
func (r *reader) beginAgain(ctx context.Context, all *io.SectionReader) (*pass, error) {
	return r.begin(ctx, section{io.NewSectionReader(all, 0, all.Size()), r.stream})
}

// A section is the bytes of a stream, which workers can read in place if the stream's can.
type section struct {
	io.Reader
	stream source.Stream
}

func (s section) InPlace() *byterange.File { return byterange.Of(s.stream) }

// A census is what the first pass found.
type census struct {
	keys map[string]int64 // to the piece, and then the offset in it, where each first stands
	rows int64            // that are sound
	lost source.Loss      // the first
}

// survey counts the nth piece.
func survey(claim *text.Claim, array bool, n int) census {
	piece := claim.Take(nil)
	defer piece.Release()
	offset := int64(n) << 32
	c := census{keys: map[string]int64{}}
	for r := newRows(piece, array); len(c.keys) <= record.MaxColumns && r.next(); {
		for i := 0; i < len(r.members) && r.err == nil; i++ {
			m := &r.members[i]
			if m.resolved {
				continue
			}
			var key []byte
			key, r.err = r.key(m)
			if r.err != nil {
				break
			}
			if _, seen := c.keys[string(key)]; !seen {
				c.keys[string(key)] = offset + int64(m.key.start)
			}
			m.resolved = true
		}
		if r.err == nil {
			c.rows++
		} else if c.lost.Err == nil {
			c.lost = source.Loss{Line: r.line, Err: r.err}
		}
	}
	return c
}

func (c *census) add(part census) error {
	for key, offset := range part.keys {
		if first, seen := c.keys[key]; !seen || offset < first {
			c.keys[key] = offset
		}
	}
	c.rows += part.rows
	if part.lost.Err != nil && (c.lost.Err == nil || part.lost.Line < c.lost.Line) {
		c.lost = part.lost
	}
	if len(c.keys) > record.MaxColumns {
		return source.Refuse("the rows have more keys than the limit of %d columns: "+
			"choose some with --columns, and gather the others with --rest", record.MaxColumns)
	}
	return nil
}

// names leaves a table without columns only if it surely has no rows.
func (c *census) names() ([]string, error) {
	switch {
	case len(c.keys) > 0:
	case c.lost.Err != nil:
		return nil, fmt.Errorf("no row can be read: line %d: %w", c.lost.Line, c.lost.Err)
	case c.rows > 0:
		return nil, source.Refuse("no row has any key: name a column with --columns or --rest")
	}
	return c.inOrder(), nil
}

func (c *census) inOrder() []string {
	return slices.SortedFunc(maps.Keys(c.keys), func(a, b string) int { return cmp.Compare(c.keys[a], c.keys[b]) })
}
