// Package csv reads delimited text, such as CSV and TSV, as people save it.
//
// The zero [Format] detects compression, the encoding, the delimiter, line
// endings and title rows, and says what it found in the header's notes. Where a
// file could be read in two ways it refuses, and names the option that settles
// it. Every cell is text, exactly as written.
package csv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

// Format is a [source.Format] for delimited text. Its zero value detects the dialect.
type Format struct {
	// Delimiter is an ASCII character. Zero detects a comma, semicolon, tab or bar.
	Delimiter rune
	// Encoding is a name such as "windows-1252". Empty detects UTF-8 and UTF-16.
	Encoding string
	// SkipRows is the number of lines above the header. Nil detects title rows.
	SkipRows *int
	// NoHeader reads the first row as data, and names the columns column_1 and so on.
	NoHeader bool
	// NoQuotes reads every quotation mark as ordinary text.
	NoQuotes bool
	// Null lists the spellings of null. A quoted cell is never null.
	Null []string
	// Ragged says what to do with a row that has too few or too many cells.
	Ragged Ragged
}

// Ragged says what to do with a row that does not fit the header.
type Ragged uint8

const (
	// RaggedFail reports the row as lost.
	RaggedFail Ragged = iota
	// RaggedPad adds empty cells to a short row, and drops a long row's extra
	// cells if they are empty. Any other long row is lost.
	RaggedPad
	// RaggedSkip leaves the row out, with a note.
	RaggedSkip
)

var raggedNames = [...]string{"fail", "pad", "skip"}

func (r Ragged) String() string {
	if int(r) < len(raggedNames) {
		return raggedNames[r]
	}
	return fmt.Sprintf("ragged(%d)", uint8(r))
}

// MarshalText returns "fail", "pad" or "skip".
func (r Ragged) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText accepts "fail", "pad" and "skip".
func (r *Ragged) UnmarshalText(name []byte) error {
	i := slices.Index(raggedNames[:], string(name))
	if i < 0 {
		return fmt.Errorf("ragged must be fail, pad or skip, not %q", name)
	}
	*r = Ragged(i)
	return nil
}

// Dataset returns the table that obj holds. It reads obj once, from start to end.
func (f Format) Dataset(obj source.Object) source.Dataset {
	return text.Dataset(obj, f.check(), func(ctx context.Context, stream source.Stream, opts source.ReadOptions) (source.Reader, error) {
		r := &reader{format: f, origin: obj.Name(), stream: stream, size: opts.Chunk()}
		return r, r.open(ctx)
	})
}

func (f Format) check() error {
	switch {
	case f.Delimiter != 0 && !validDelimiter(f.Delimiter):
		return source.Refuse("--delimiter must be one ASCII character other than a quote or a line break, not %q", f.Delimiter)
	case f.SkipRows != nil && *f.SkipRows < 0:
		return source.Refuse("--skip-rows cannot be negative")
	case f.Ragged > RaggedSkip:
		return source.Refuse("--ragged must be fail, pad or skip")
	}
	return nil
}

func validDelimiter(r rune) bool {
	return r > 0 && r < utf8.RuneSelf && r != '"' && r != '\r' && r != '\n'
}

func (f Format) spelling() []string {
	var list []string
	for _, null := range slices.Compact(slices.Sorted(slices.Values(f.Null))) {
		list = append(list, "null="+null)
	}
	if f.Ragged == RaggedPad {
		list = append(list, "ragged=pad")
	}
	return list
}

// A reader is read-only to its chunks once it is open.
type reader struct {
	format Format
	origin string
	stream source.Stream
	size   int
	in     *text.Input

	header  source.Header
	dialect dialect
	// fields is how many cells a row may have. Those past the last column must be empty.
	fields int
	// doubtHeader is set if the first rows do not fit the header.
	doubtHeader bool
	scanners    sync.Pool
}

func (r *reader) Header() source.Header { return r.header }
func (r *reader) Version() string       { return r.in.Version() }
func (r *reader) Close() error          { return r.stream.Close() }

func (r *reader) Next(ctx context.Context) (source.Chunk, error) {
	piece, err := r.in.Next(ctx, r.size, r.dialect.cut)
	if errors.Is(err, text.ErrLongRow) && r.dialect.quotes {
		err = fmt.Errorf("%w, or a quote is never closed: if quotes are ordinary text, use --no-quotes", err)
	}
	if err != nil {
		return nil, err
	}
	return chunk{r, piece}, nil
}
