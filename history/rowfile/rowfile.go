// Package rowfile writes a restored dataset as CSV, JSON or Parquet. It reads back
// what it writes, and holds that to the dataset's stored fingerprint. Give
// [Write] the result of [history.Store.Restore].
//
// It is apart from package history so that a program which only wants
// [history.Restored.Rows] links no Parquet writer.
package rowfile

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/errkind"
)

// A Format is a kind of file.
type Format string

// JSONL has an object on each line, and JSON is one array of them.
const (
	CSV     Format = "csv"
	TSV     Format = "tsv"
	JSONL   Format = "jsonl"
	JSON    Format = "json"
	Parquet Format = "parquet"
)

var formats = []Format{CSV, TSV, JSONL, JSON, Parquet}

// FormatOf returns the format that a file's extension names.
func FormatOf(path string) (Format, error) {
	format := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if format == "ndjson" {
		return JSONL, nil
	}
	if !slices.Contains(formats, format) {
		return "", errkind.Invalid("the name %s does not end in .csv, .tsv, .jsonl, .json or .parquet; choose one with --output-format", path)
	}
	return format, nil
}

// Options say how to write. The zero value writes exact CSV.
type Options struct {
	Format Format
	// Delimiter is an ASCII character to take the place of the comma.
	Delimiter rune
	// Null is what CSV has for a null. The default is the dataset's own spelling, else
	// \N if the source had only text, and else an empty cell without quotes.
	Null *string
	// NoHeader leaves the names out of CSV. So they are too if the source had none.
	NoHeader bool
	// Spreadsheet changes the CSV cells that a spreadsheet would run as formulas:
	// see [Inert]. The values are then no longer exact.
	Spreadsheet bool
	// TempDir is where Parquet is written and read back first.
	TempDir string
	// Memory is as in [history.Options]. It bounds the rows that Parquet can have.
	Memory int64
}

// Validate reports a mistake that does not depend on the data.
func (o *Options) Validate() error {
	delimited := o.Format == "" || o.Format == CSV || o.Format == TSV
	switch {
	case !delimited && !slices.Contains(formats, o.Format):
		return errkind.Invalid("%q is no format; there are csv, tsv, jsonl, json and parquet", o.Format)
	case !delimited && (o.Delimiter != 0 || o.Null != nil || o.NoHeader || o.Spreadsheet):
		return errkind.Invalid("--delimiter, --null, --no-header and --spreadsheet are for CSV, and this is %s", o.Format)
	case o.Delimiter < 0 || o.Delimiter > '~' || strings.ContainsRune("\"\r\n", o.Delimiter):
		return errkind.Invalid("--delimiter must be one ASCII character other than a quote or a line break")
	case o.Null != nil && strings.ContainsAny(*o.Null, "\"\r\n"+string(o.delimiter())):
		return errkind.Invalid("--null cannot have a quote, a line break or the delimiter in it")
	}
	return nil
}

func (o *Options) delimiter() byte {
	switch {
	case o.Delimiter != 0:
		return byte(o.Delimiter)
	case o.Format == TSV:
		return '\t'
	}
	return ','
}

// Write writes all of a dataset's rows. Its advice has a note for each distinction
// that the format cannot hold, and a hint with the flags under which the file is
// SAME as its source. With an error, what was written must be thrown away.
func Write(ctx context.Context, w io.Writer, r *history.Restored, opts Options) (advice.Advice, error) {
	if err := opts.Validate(); err != nil {
		return advice.Advice{}, err
	}
	if r.Availability == compare.Available && len(r.Columns) == 0 {
		return advice.Advice{}, writeNothing(w, r, opts.Format)
	}
	if r.Availability == compare.Unavailable {
		return advice.Advice{}, errkind.Invalid("the rows of %s are unavailable", r.Dataset.Label)
	}
	var (
		written *outcome
		err     error
	)
	switch opts.Format {
	case JSONL, JSON:
		written, err = writeJSON(w, r, opts.Format == JSON)
	case Parquet:
		written, err = writeParquet(ctx, w, r, opts)
	default:
		written, err = writeCSV(w, r, opts)
	}
	if err != nil {
		return advice.Advice{}, err
	}
	return written.advice(r), nil
}

// writeNothing is for a dataset such as an empty array, whose columns are not known.
func writeNothing(w io.Writer, r *history.Restored, format Format) error {
	if format != JSON && format != JSONL {
		return errkind.Invalid("%s has no rows and no known columns, which only JSON can hold", r.Dataset.Label)
	}
	_, err := io.WriteString(w, "[]\n")
	return err
}
