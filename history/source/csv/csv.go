// Package csv reads delimited text, such as CSV and TSV, as people save it.
//
// The zero [Format] detects compression, the encoding, the delimiter, line
// endings and title rows, and says what it found in the header's notes. Where a
// file could be read in two ways it refuses, and names the option that settles
// it. Every cell is text, exactly as written.
package csv

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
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

	// Dialect gives the delimiter, quote, escape and null that are not set here.
	Dialect Dialect
	// Separator is a delimiter of any length, and takes the place of Delimiter.
	Separator string
	// Quote is an ASCII character to take the place of the double quote.
	Quote rune
	// Escape is an ASCII character that makes the next one text. It works within
	// quotes, or everywhere if there are none or the dialect has none.
	Escape rune

	// Names are the columns of a file that has no header.
	Names []string
	// HeaderHas makes the first line with this cell the header.
	HeaderHas string
	// SkipFooter is the number of rows at the end that are no data. Blank ones do not count.
	SkipFooter int
	// SkipMatching leaves out a row if it matches the row's first line, or its
	// cells without their quotes and with the delimiter between them.
	SkipMatching *regexp.Regexp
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

// Dataset returns the table that obj holds. It reads obj in one pass.
func (f Format) Dataset(obj source.Object) source.Dataset {
	return text.Dataset(obj, f.Validate(), func(ctx context.Context, stream source.Stream, opts source.ReadOptions) (source.Reader, error) {
		r := &reader{format: f.settled(), origin: obj.Name(), stream: stream, size: opts.Chunk()}
		return r, r.open(ctx)
	})
}

// Validate refuses options with which no file could be read.
func (f Format) Validate() error {
	_, known := f.Dialect.exporter()
	switch {
	case f.Dialect != "" && !known:
		return source.Refuse("--dialect must be one of %s, not %q", strings.Join(Dialects(), ", "), f.Dialect)
	case f.SkipRows != nil && *f.SkipRows < 0:
		return source.Refuse("--skip-rows cannot be negative")
	case f.SkipFooter < 0 || f.SkipFooter > grid.MaxFooter:
		return source.Refuse("--skip-footer must be from 0 to %d", grid.MaxFooter)
	case f.Ragged > RaggedSkip:
		return source.Refuse("--ragged must be fail, pad or skip")
	case f.HeaderHas != "" && (f.NoHeader || len(f.Names) > 0):
		return source.Refuse("--header-has finds a header, and --no-header and --names say that there is none")
	case f.NoQuotes && f.Quote != 0:
		return source.Refuse("--quote and --no-quotes contradict each other")
	}
	if err := grid.CheckNames(f.Names); err != nil {
		return source.Refuse("%w", err)
	}
	return f.settled().checkCharacters()
}

func (f Format) checkCharacters() error {
	delimiter := f.Separator
	if delimiter == "" && f.Delimiter != 0 {
		delimiter = string(f.Delimiter)
	}
	switch {
	case f.Delimiter != 0 && !validDelimiter(f.Delimiter):
		return source.Refuse("--delimiter must be one ASCII character other than a quote or a line break, not %q", f.Delimiter)
	case !utf8.ValidString(delimiter) || strings.ContainsAny(delimiter, "\x00\r\n"):
		return source.Refuse("--delimiter must be text without a line break, not %q", delimiter)
	}
	for i, mark := range []rune{f.Quote, f.Escape} {
		flag := [...]string{"--quote", "--escape"}[i]
		switch {
		case mark == 0:
		case mark != '"' && !validDelimiter(mark):
			return source.Refuse("%s must be one ASCII character other than a line break, not %q", flag, mark)
		case strings.ContainsRune(delimiter, mark):
			return source.Refuse("%s cannot be %q, which is in the delimiter", flag, mark)
		}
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
