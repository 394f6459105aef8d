package rowfile

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/schema"
)

// A speller writes values as their declared type reads them, such as a date in its
// layout or a number with a decimal comma, so that the same rules read the file.
// It is for one goroutine.
type speller struct {
	option string
	// schema is that of one text column of the declared type.
	schema *record.Schema
	rows   record.Rows
	text   []byte
}

// newSpeller returns nil if a field's values are spelled as they are stored.
func newSpeller(f record.Field) *speller {
	declared := schema.AppliedTo(f).Type
	_, option, _ := strings.Cut(declared, ":")
	inSource := f.Column().Tag
	if option == "" || inSource != record.Text && inSource != record.Dynamic {
		return nil
	}
	t, err := record.ParseType(declared)
	if err != nil {
		return nil
	}
	rules := record.Rules{Column: map[string]record.Rule{"c": {Type: t}}}
	schema, err := record.NewSchema([]record.Column{{Name: "c", Tag: record.Text}}, nil, rules)
	if err != nil {
		return nil
	}
	return &speller{option: option, schema: schema}
}

// read returns the payload that text spells. It is valid until the next call.
func (s *speller) read(text []byte) (payload []byte, ok bool) {
	s.rows = record.Rows{Width: 1, Data: s.rows.Data[:0], Cells: s.rows.Cells[:0]}
	s.rows.Append(record.Text, text)
	if len(s.schema.Normalize(&s.rows)) > 0 {
		return nil, false
	}
	return s.rows.Value(s.rows.Cells[0]).Data, true
}

// spell returns text that reads as v, if it finds one. It is valid until the next call.
func (s *speller) spell(v record.Value) (text []byte, ok bool) {
	switch v.Tag {
	case record.Number:
		s.text = append(s.text[:0], v.Data...)
		if point := bytes.IndexByte(s.text, '.'); point >= 0 && !s.readsAs(v) {
			s.text[point] = ','
		}
	case record.Bytes:
		s.text = hex.AppendEncode(s.text[:0], v.Data)
		if s.option == "base64" {
			s.text = base64.StdEncoding.AppendEncode(s.text[:0], v.Data)
		}
	case record.Date, record.Time, record.Timestamp, record.Instant:
		at, ok := parseMoment(v)
		if !ok {
			return nil, false
		}
		s.text = appendLayout(s.text[:0], at, s.option)
	default:
		return nil, false
	}
	return s.text, s.readsAs(v)
}

func (s *speller) readsAs(v record.Value) bool {
	payload, ok := s.read(s.text)
	return ok && len(s.text) > 0 && bytes.Equal(payload, v.Data)
}

// appendLayout spells a moment in a layout of the form that a field's rules record.
func appendLayout(dst []byte, at time.Time, layout string) []byte {
	for rest := layout; rest != ""; {
		literal, directive, found := strings.Cut(rest, "%")
		dst = append(dst, literal...)
		if !found || directive == "" {
			break
		}
		rest = directive[1:]
		form := goLayouts[directive[0]]
		switch {
		case directive[0] == 'f':
			dst = append(dst, at.Format(".000000000")[1:]...)
			continue
		case directive[0] == 'H' && strings.Contains(layout, "%p"):
			form = "03"
		case directive[0] == 'S' && !strings.Contains(layout, "%f"):
			form = "05.999999999"
		}
		dst = at.AppendFormat(dst, form)
	}
	return dst
}

var goLayouts = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'b': "Jan", 'd': "02", 'a': "Mon", 'H': "15", 'M': "04", 'S': "05", 'p': "PM", 'z': "-0700",
}
