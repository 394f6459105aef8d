package rowfile

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
)

var errReadBack = errors.New("the text that was written cannot be read back, which is a bug in pwhist")

// A textEncoder has what the encoders of CSV and JSON share.
type textEncoder struct {
	spellers []*speller
	seen     []tagSet
	// back has the text, and then the payloads that differ from their spelling there.
	back record.Rows
	hex  []byte
}

func newTextEncoder(r *history.Restored) textEncoder {
	e := textEncoder{seen: make([]tagSet, len(r.Columns))}
	for _, f := range r.Columns {
		e.spellers = append(e.spellers, newSpeller(f))
	}
	return e
}

// spell returns a value as text, valid until the next call.
func (e *textEncoder) spell(column int, v record.Value) []byte {
	if s := e.spellers[column]; s != nil {
		if text, ok := s.spell(v); ok {
			return text
		}
	}
	if v.Tag != record.Bytes {
		return v.Data
	}
	e.hex = hex.AppendEncode(append(e.hex[:0], `\x`...), v.Data)
	return e.hex
}

// unspell is the inverse of spell, for a cell of e.back.
func (e *textEncoder) unspell(column int, cell *record.Cell) (err error) {
	text := e.back.Value(*cell).Data
	if s := e.spellers[column]; s != nil && cell.Tag != record.Masked {
		if payload, ok := s.read(text); ok {
			e.replace(cell, append(e.back.Data, payload...))
			return nil
		}
	}
	if cell.Tag != record.Bytes {
		return nil
	}
	data, err := hex.AppendDecode(e.back.Data, bytes.TrimPrefix(text, []byte(`\x`)))
	e.replace(cell, data)
	return err
}

// replace gives a cell the payload that has been appended to e.back.Data.
func (e *textEncoder) replace(cell *record.Cell, data []byte) {
	cell.Start = uint32(len(e.back.Data))
	cell.End = uint32(len(data))
	e.back.Data = data
}

// startReading makes e.back rows of the same shape and tags as those that text was
// made of. Text does not say which tag a value has.
func (e *textEncoder) startReading(text []byte, rows *record.Rows) {
	e.back = record.Rows{Width: rows.Width, Data: text, Cells: append(e.back.Cells[:0], rows.Cells...)}
}

func (e *textEncoder) addSeenTo(all []tagSet) {
	for column, seen := range e.seen {
		all[column] |= seen
	}
}

// spelled returns the values of one of the source's options that the schema records.
func spelled(r *history.Restored, option string) (values []string) {
	for _, spelling := range r.Dataset.Spelling {
		if value, ok := strings.CutPrefix(spelling, option+"="); ok {
			values = append(values, value)
		}
	}
	return values
}
