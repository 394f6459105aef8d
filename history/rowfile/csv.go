package rowfile

import (
	"bytes"
	"io"
	"slices"
	"strconv"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/byteindex"
	"github.com/pipewhy/pwhist/history/internal/restore"
	"github.com/pipewhy/pwhist/history/internal/schema"
)

// A csvDialect is how one file is spelled.
type csvDialect struct {
	delimiter byte
	// nulls has every spelling that a reader takes for null. The first is written.
	nulls []string
	// blankIsNull marks the columns whose declared type reads an empty cell as null, and that have one for it.
	blankIsNull []bool
	spreadsheet bool
	// special marks the bytes that put a cell in quotes.
	special [256]bool
	// syntax has the same bytes, for finding them all through a text.
	syntax *byteindex.Set
}

func newCSVDialect(r *history.Restored, opts Options) *csvDialect {
	d := &csvDialect{delimiter: opts.delimiter(), spreadsheet: opts.Spreadsheet}
	special := "\"\r\n" + string(d.delimiter)
	if opts.Null != nil {
		d.nulls = []string{*opts.Null}
	} else if !opts.Spreadsheet {
		d.nulls = slices.DeleteFunc(spelled(r, "null"), func(null string) bool { return bytes.ContainsAny([]byte(null), special) })
	}
	d.blankIsNull = make([]bool, len(r.Columns))
	switch {
	case len(d.nulls) > 0:
	case !opts.Spreadsheet && onlyText(r):
		// Such a source hardly ever has a null, so its empty cells stay without quotes.
		d.nulls = []string{`\N`}
		for column, f := range r.Columns {
			declared := schema.AppliedTo(f).Type
			d.blankIsNull[column] = declared != "" && declared != "text"
		}
	default:
		d.nulls = []string{""}
	}
	// With one column, nothing else tells a reader which character is no delimiter.
	if len(r.Columns) == 1 {
		special += ",;\t|"
	}
	for _, c := range []byte(special) {
		d.special[c] = true
	}
	d.syntax = byteindex.NewSet([]byte(special)...)
	return d
}

// onlyText reports whether a dataset's source had only plain text, as CSV has.
func onlyText(r *history.Restored) bool {
	profile, _ := record.ProfileOf(r.Snapshot.Context.ProfileID)
	return profile == record.Strict && !slices.ContainsFunc(r.Columns, func(f record.Field) bool {
		c := f.Column()
		return c.Tag != record.Text || c.Native != ""
	})
}

func writeCSV(w io.Writer, r *history.Restored, opts Options) (*outcome, error) {
	d := newCSVDialect(r, opts)
	header := !opts.NoHeader && !unnamed(r.Columns)
	if _, err := w.Write(d.start(r.Columns, header)); err != nil {
		return nil, err
	}
	var encoders []*csvEncoder
	err := restore.Encode(w, r, func() restore.Encoder {
		encoders = append(encoders, newCSVEncoder(r, d))
		return encoders[len(encoders)-1]
	})
	if err != nil {
		return nil, err
	}
	o := &outcome{seen: make([]tagSet, len(r.Columns)), readsAs: func(int) record.Tag { return record.Text }, altered: d.spreadsheet}
	o.native = onlyText(r)
	blankRows := false
	for _, e := range encoders {
		e.addSeenTo(o.seen)
		blankRows = blankRows || e.blankRows
	}
	if !header {
		o.flags = append(o.flags, advice.Flag{Name: "no-header"})
	}
	if blankRows && d.isNull(nil) || d.needsNull(r, o.seen) {
		for _, null := range d.nulls {
			o.flags = append(o.flags, advice.Flag{Name: "null", Value: null, Empty: null == ""})
		}
	}
	if d.spreadsheet {
		o.losses = append(o.losses, "the file is for a spreadsheet: a cell that would run as a formula has an apostrophe before it, and null is like empty text")
	}
	if blankRows && !d.isNull(nil) {
		o.losses = append(o.losses, "some rows have only empty cells, which a capture passes over; --null '' writes them so that it does not")
	}
	o.loseMissing(r, "CSV")
	o.lose(r, "CSV cannot tell apart the types of the values in", func(column int) bool { return o.seen[column].several(^nothing) })
	o.lose(r, "the file is exact, but a capture of CSV reads CR LF within a cell as LF, and that is in", func(column int) bool {
		return slices.ContainsFunc(encoders, func(e *csvEncoder) bool { return e.crlf[column] })
	})
	return o, nil
}

// needsNull reports whether a reader must be told how null is spelled. To a
// declared type, an empty cell is null already.
func (d *csvDialect) needsNull(r *history.Restored, seen []tagSet) bool {
	for column, f := range r.Columns {
		if seen[column]&nothing != 0 && !d.blankIsNull[column] && (d.nulls[0] != "" || seen[column].family(f) == record.Text) {
			return true
		}
	}
	return false
}

// unnamed reports whether the columns have the names that a file without a header gets.
func unnamed(columns []record.Field) bool {
	for i, f := range columns {
		if f.Label != "column_"+strconv.Itoa(i+1) {
			return false
		}
	}
	return true
}

// start returns what comes before the rows.
func (d *csvDialect) start(columns []record.Field, header bool) (text []byte) {
	if d.spreadsheet {
		text = []byte("\uFEFF") // without it, Excel takes the file for the local code page
	}
	if !header {
		return text
	}
	for _, f := range columns {
		name := []byte(f.Label)
		if d.spreadsheet {
			name = []byte(Inert(f.Label))
		}
		if d.needsQuotes(name) || bytes.ContainsAny(name, ",;\t|\uFEFF") {
			text = appendQuoted(text, name)
		} else {
			text = append(text, name...)
		}
		text = append(text, d.delimiter)
	}
	text[len(text)-1] = '\n'
	return text
}

func (d *csvDialect) needsQuotes(text []byte) bool {
	for _, c := range text {
		if d.special[c] {
			return true
		}
	}
	return len(text) > 0 && text[0] == ' ' || d.isNull(text) && !d.spreadsheet
}

func (d *csvDialect) isNull(text []byte) bool {
	for _, null := range d.nulls {
		if string(text) == null {
			return true
		}
	}
	return false
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		quote := bytes.IndexByte(text, '"')
		if quote < 0 {
			return append(append(dst, text...), '"')
		}
		dst = append(append(dst, text[:quote+1]...), '"')
		text = text[quote+1:]
	}
}
