package postgres

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

var errWidth = errors.New("the row does not have one value for each column")

// A chunk is whole rows in COPY's text format: tabs between the values, a line
// feed after each row, and backslash escapes.
type chunk struct {
	reader *reader
	data   []byte
	first  int64
}

// Decode leaves a value where it is if the server's text is canonical, and
// appends the others after the rows.
func (c *chunk) Decode(b *source.Batch) {
	b.Origin = c.reader.name
	b.Data, c.data = c.data, b.Data
	size, valid := len(b.Data), utf8.Valid(b.Data)
	for start, line := 0, c.first; start < size; line++ {
		end := size
		if n := bytes.IndexByte(b.Data[start:size], '\n'); n >= 0 {
			end = start + n
		}
		if !valid && !utf8.Valid(b.Data[start:end]) {
			b.Fail(line, database.ErrNotUTF8)
		} else if err := c.decodeRow(b, start, end); err != nil {
			b.Fail(line, err)
		} else {
			b.EndRow(line)
		}
		start = end + 1
	}
	c.reader.spare.Put(c)
}

func (c *chunk) decodeRow(b *source.Batch, next, rowEnd int) error {
	escapes := bytes.IndexByte(b.Data[next:rowEnd], '\\') >= 0
	size := 0
	for i := range c.reader.types {
		if next > rowEnd {
			return errWidth
		}
		t, start, end := &c.reader.types[i], next, rowEnd
		if n := bytes.IndexByte(b.Data[start:end], '\t'); n >= 0 {
			end = start + n
		}
		next = end + 1
		if escapes {
			if string(b.Data[start:end]) == `\N` {
				b.Cells = append(b.Cells, record.Cell{})
				continue
			}
			end = start + unescape(b.Data[start:end])
		}
		data, err := b.Data, error(nil)
		if t.convert != nil {
			data, err = t.convert(data, data[start:end])
			start, end = len(b.Data), len(data)
		}
		size += end - start
		if err == nil {
			err = database.CheckSize(end-start, size)
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", c.reader.header.Columns[i].Name, err)
		}
		b.Data = data
		b.Cells = append(b.Cells, record.Cell{Start: uint32(start), End: uint32(end), Tag: t.tag})
	}
	if next <= rowEnd {
		return errWidth
	}
	return nil
}

// unescape undoes COPY's escapes in place, and returns the new length. COPY TO
// never writes the octal and hexadecimal ones that COPY FROM accepts.
func unescape(text []byte) int {
	n := bytes.IndexByte(text, '\\')
	if n < 0 {
		return len(text)
	}
	for i := n; i < len(text); i, n = i+1, n+1 {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			if k := bytes.IndexByte([]byte("bfnrtv"), c); k >= 0 {
				c = "\b\f\n\r\t\v"[k]
			}
		}
		text[n] = c
	}
	return n
}
