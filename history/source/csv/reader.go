package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

// A reader is read-only to its chunks once it is open.
type reader struct {
	format Format // settled
	origin string
	stream source.Stream
	size   int
	in     *text.Input

	header source.Header
	// written has the header's cells as the file spells them, or the declared names.
	written []string
	// headerLengths has a bit for each length, modulo 64, that the first cell of a
	// row that repeats them can have. That spares most rows any further look.
	headerLengths uint64
	recurring     func() source.Advice
	syntax        syntax
	// fields is how many cells a row may have. Those past the last column must be empty.
	fields int
	// mostRagged is set if most of the first rows do not fit the header.
	mostRagged bool
	// cause, if it is set, is the likely reason for any row that does not fit.
	cause *source.Advice
}

func (r *reader) Header() source.Header { return r.header }
func (r *reader) Version() string       { return r.in.Version() }

func (r *reader) Close() error {
	r.in.Close()
	return r.stream.Close()
}

func (r *reader) Next(ctx context.Context) (source.Chunk, error) {
	c := chunk{reader: r, footer: -1}
	grammar := r.syntax.grammar()
	if r.format.SkipFooter > 0 {
		grammar = text.Grammar{Cut: c.cutBeforeFooter}
	}
	var err error
	c.claim, err = r.in.Claim(ctx, r.size, grammar)
	if err != nil {
		return nil, r.explain(err)
	}
	return c, nil
}

// explain adds the options that may settle a quote that is never closed.
func (r *reader) explain(err error) error {
	if errors.Is(err, text.ErrLongRow) && r.syntax.quotes {
		err = fmt.Errorf("%w, or a quote is never closed: if quotes are ordinary text, use --no-quotes", err)
	} else if !errors.Is(err, errUnclosed) {
		return err
	}
	if advice := r.rowAdvice(r.in.Refused()); advice != nil {
		return fmt.Errorf("%w; %w", err, *advice)
	}
	return err
}

// cutBeforeFooter holds back the rows that may be the footer. At the end of the
// file, it marks where they start.
func (c *chunk) cutBeforeFooter(data []byte, final bool) (int, error) {
	n, err := c.syntax.cut(data, final)
	if n == 0 {
		return 0, err
	}
	var s scanner
	s.reset(c.syntax, bytes.Clone(data[:n]), 0)
	starts := grid.Footer[int]{Length: c.format.SkipFooter}
	cells := make([]record.Cell, c.fields)
	for s.more() {
		start := s.pos
		if !s.blank(cells, s.row(cells)) {
			starts.Push(start)
		}
	}
	footer := 0
	if len(starts.Held) == starts.Length {
		footer = starts.Held[0]
	}
	switch {
	case final && n == len(data):
		c.footer = footer
		return n, nil
	case final && footer == 0:
		return 0, errUnclosed
	}
	return footer, nil
}
