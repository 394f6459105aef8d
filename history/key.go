package history

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A Key has a value for each key column, in the order in which they were named
// at capture. A whole-row key is one value: a digest in hexadecimal.
type Key []record.Value

// String returns a single value as it is, and several as a line of CSV. A null
// reads NULL.
func (k Key) String() string {
	parts := make([]string, len(k))
	for i, v := range k {
		switch parts[i] = v.String(); {
		case v.Tag == record.Null:
			parts[i] = nullWord
		case v.Tag == record.Missing:
			parts[i] = missingWord
		case len(k) > 1 && strings.ContainsAny(parts[i], `,"`):
			parts[i] = `"` + strings.ReplaceAll(parts[i], `"`, `""`) + `"`
		}
	}
	return strings.Join(parts, ",")
}

const (
	nullWord    = "NULL"
	missingWord = "MISSING"
)

// parseKey splits a stored key. Its values point into stored.
func parseKey(s *store.Schema, stored []byte) (Key, error) {
	parts, err := run.SplitKey(nil, stored)
	if len(parts) != max(len(s.Key), 1) && err == nil {
		err = errMalformed("a key has the wrong number of parts")
	}
	if err != nil || slices.IsSorted(s.Key) {
		return parts, err
	}
	key := make(Key, len(parts))
	for i, field := range s.KeyFields() {
		key[slices.Index(s.Key, field)] = parts[i]
	}
	return key, nil
}

func exampleKey(d *store.Dataset) string {
	key, _ := parseKey(d.Schema, d.Keys.Example) // it is only an illustration
	return key.String()
}

// spellKeys returns the stored keys that a user may mean by a text for each key
// column, the likeliest first.
func spellKeys(s *store.Schema, texts []string) ([][]byte, error) {
	if want := max(len(s.Key), 1); len(texts) != want {
		return nil, invalid("the key is %s, so give --record %d times, in that order", strings.Join(keyLabels(s), ", "), want)
	}
	if s.WholeRow {
		if key, ok := run.ParseDigestKey(texts[0]); ok {
			return [][]byte{key}, nil
		}
		return nil, nil
	}
	keys := [][]byte{nil}
	for _, field := range s.KeyFields() {
		var longer [][]byte
		for _, key := range keys {
			for _, v := range spellValues(s.Fields[field].Tag, texts[slices.Index(s.Key, field)]) {
				longer = append(longer, run.AppendKey(slices.Clone(key), v))
			}
		}
		keys = longer[:min(len(longer), 1024)]
	}
	return keys, nil
}

func spellValues(column record.Tag, text string) (values []record.Value) {
	add := func(data []byte, tags ...record.Tag) {
		for _, tag := range tags {
			if column == tag || column == record.Dynamic {
				values = append(values, record.Value{Tag: tag, Data: data})
			}
		}
	}
	data := []byte(text)
	add(data, record.Text)
	if number, ok := record.AppendNumber(nil, data); ok {
		add(data, record.Integer, record.Decimal, record.Float)
		add(number, record.Number)
	} else {
		add(data, record.Float, record.Decimal, record.Number, record.Bool, record.Date, record.Time, record.Timestamp, record.Instant, record.Nested)
	}
	add([]byte(strings.ToLower(text)), record.UUID, record.Masked)
	if raw, err := hex.DecodeString(strings.TrimPrefix(text, `\x`)); err == nil {
		add(raw, record.Bytes)
	}
	if text == "" || strings.EqualFold(text, nullWord) {
		values = append(values, record.Value{Tag: record.Null})
	}
	if text == "" || text == missingWord {
		values = append(values, record.Value{Tag: record.Missing})
	}
	return values
}
