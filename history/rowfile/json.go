package rowfile

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/restore"
)

func writeJSON(w io.Writer, r *history.Restored, array bool) (*outcome, error) {
	var encoders []*jsonEncoder
	newEncoder := func() restore.Encoder {
		encoders = append(encoders, newJSONEncoder(r, array))
		return encoders[len(encoders)-1]
	}
	if err := encodeJSON(w, r, newEncoder, array); err != nil {
		return nil, err
	}
	o := &outcome{seen: make([]tagSet, len(r.Columns)), readsAs: func(int) record.Tag { return record.Dynamic }}
	for _, e := range encoders {
		e.addSeenTo(o.seen)
	}
	o.native = true
	for column, f := range r.Columns {
		const own = nothing | 1<<record.Text | 1<<record.Decimal | 1<<record.Bool | 1<<record.Nested
		o.native = o.native && f.Type == record.Dynamic.String() && o.seen[column]&^own == 0
	}
	o.lose(r, "JSON cannot tell apart the types of the values in", func(column int) bool {
		const strings = ^(nothing | numbers | 1<<record.Bool | 1<<record.Nested)
		return o.seen[column].several(numbers) || o.seen[column].several(strings)
	})
	o.lose(r, "JSON has no header, and no row has", func(column int) bool { return o.seen[column]&^(1<<record.Missing) == 0 })
	o.lose(r, "a JSON value that is only a string or null is written as a string of its text, in", func(column int) bool {
		return slices.ContainsFunc(encoders, func(e *jsonEncoder) bool { return e.wrapped[column] })
	})
	return o, nil
}

func encodeJSON(w io.Writer, r *history.Restored, newEncoder func() restore.Encoder, array bool) error {
	if !array {
		return restore.Encode(w, r, newEncoder)
	}
	if _, err := io.WriteString(w, "["); err != nil {
		return err
	}
	if err := restore.Encode(&withoutFirstByte{w: w}, r, newEncoder); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n]\n")
	return err
}

// withoutFirstByte drops the comma before the first row of an array.
type withoutFirstByte struct {
	w       io.Writer
	dropped bool
}

func (d *withoutFirstByte) Write(text []byte) (int, error) {
	if d.dropped || len(text) == 0 {
		return d.w.Write(text)
	}
	d.dropped = true
	n, err := d.w.Write(text[1:])
	return n + 1, err
}

type jsonEncoder struct {
	textEncoder
	// opener and closer stand around the members of a row.
	opener, closer string
	// names has each column's name and a colon.
	names [][]byte
	// dynamic marks the columns that may have come from JSON, and so may have its bare NaN.
	dynamic []bool
	// rest is the last column if it gathered the keys that the others left, or -1.
	rest    int
	wrapped []bool
}

func newJSONEncoder(r *history.Restored, array bool) *jsonEncoder {
	e := &jsonEncoder{textEncoder: newTextEncoder(r), opener: "{", closer: "}\n", rest: -1, wrapped: make([]bool, len(r.Columns))}
	if array {
		e.opener = ",\n{"
		e.closer = "}"
	}
	for _, f := range r.Columns {
		e.names = append(e.names, append(record.AppendJSONString(nil, []byte(f.Label)), ':'))
		e.dynamic = append(e.dynamic, f.Column().Tag == record.Dynamic)
	}
	if last := r.Columns[len(r.Columns)-1]; slices.Contains(spelled(r, "rest"), last.Label) && last.Rules == "" {
		e.rest = len(r.Columns) - 1
	}
	return e
}

func (e *jsonEncoder) Encode(rows *record.Rows) ([]byte, *record.Rows, error) {
	text := e.back.Data[:0]
	for i := range rows.Len() {
		text = append(text, e.opener...)
		for column, cell := range rows.Row(i) {
			e.seen[column] |= 1 << (cell.Tag & 31)
			v := rows.Value(cell)
			switch {
			case v.Tag == record.Missing, column == e.rest && len(v.Data) <= len("{}"):
				continue
			case column == e.rest:
				text = append(text, v.Data[1:len(v.Data)-1]...)
			default:
				text = e.appendValue(append(text, e.names[column]...), column, v)
			}
			text = append(text, ',')
		}
		text = append(bytes.TrimSuffix(text, []byte(",")), e.closer...)
	}
	e.startReading(text, rows)
	return text, &e.back, e.readBack(text)
}

func (e *jsonEncoder) appendValue(dst []byte, column int, v record.Value) []byte {
	switch {
	case v.Tag == record.Null:
		return append(dst, "null"...)
	case v.Tag == record.Nested && (bytes.HasPrefix(v.Data, []byte(`"`)) || string(v.Data) == "null"):
		e.wrapped[column] = true
	case v.Tag == record.Bool, v.Tag == record.Nested, numbers.has(v.Tag) && (isFinite(v.Data) || e.dynamic[column]):
		return append(dst, v.Data...)
	}
	return record.AppendJSONString(dst, e.spell(column, v))
}

// isFinite tells a number from NaN and the infinities.
func isFinite(number []byte) bool { return len(number) > 0 && number[len(number)-1]-'0' < 10 }

// readBack parses text, and points the cells of e.back at what it finds.
func (e *jsonEncoder) readBack(text []byte) error {
	at := 0
	accept := func(literal string) bool {
		found := len(text)-at >= len(literal) && string(text[at:at+len(literal)]) == literal
		if found {
			at += len(literal)
		}
		return found
	}
	for i := range e.back.Len() {
		if !accept(e.opener) {
			return errReadBack
		}
		row := e.back.Row(i)
		for column := range row {
			cell := &row[column]
			switch {
			case column == e.rest:
				end := skipJSON(text, at, "}")
				e.replace(cell, append(append(append(e.back.Data, '{'), text[at:end]...), '}'))
				at = end
			case bytes.HasPrefix(text[at:], e.names[column]):
				start := at + len(e.names[column])
				at = skipJSON(text, start, ",}")
				if err := e.readValue(column, cell, start, at); err != nil {
					return errReadBack
				}
				accept(",")
			default:
				*cell = record.Cell{Tag: record.Missing}
			}
		}
		if !accept(e.closer) {
			return errReadBack
		}
	}
	if at != len(text) {
		return errReadBack
	}
	return nil
}

func (e *jsonEncoder) readValue(column int, cell *record.Cell, start, end int) error {
	cell.Start = uint32(start)
	cell.End = uint32(end)
	switch value := e.back.Data[start:end]; {
	case string(value) == "null":
		*cell = record.Cell{Tag: record.Null}
		return nil
	case len(value) < 2 || value[0] != '"':
		return nil
	case bytes.IndexByte(value, '\\') < 0:
		cell.Start++
		cell.End--
	default:
		var text string
		if err := json.Unmarshal(value, &text); err != nil {
			return err
		}
		e.replace(cell, append(e.back.Data, text...))
	}
	return e.unspell(column, cell)
}

// skipJSON returns where the first of some bytes stands outside all strings, lists and objects.
func skipJSON(text []byte, at int, ends string) int {
	for depth := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case depth == 0 && (c == ends[0] || c == ends[len(ends)-1]):
			return at
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return len(text)
}
