package compare

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// wordsColumn is the one column whose length is not the number of rows.
const wordsColumn = "fingerprint_words"

type field struct {
	name   string
	values column
}

// A column reads and writes its JSON array by hand: encoding/json would make a
// string for each of many millions of numbers.
type column interface {
	json.Unmarshaler
	appendJSON(dst []byte) []byte
	len() int
}

// fields lists the columns under their published names.
func (c *Columns) fields() []field {
	return []field{
		{"artifact_id", wide(&c.ArtifactID)},
		{"parent_id", wide(&c.ParentID)},
		{"level", narrow(&c.Level)},
		{"observation_id", wide(&c.ObservationID)},
		{"observed_at_ns", wide(&c.ObservedAtNS)},
		{"observation_status", narrow(&c.ObservationStatus)},
		{"read_complete", narrow(&c.ReadComplete)},
		{"fingerprint_offset", wide(&c.FingerprintOffset)},
		{"fingerprint_length", wide(&c.FingerprintLength)},
		{wordsColumn, wide(&c.FingerprintWords)},
	}
}

func (c *Columns) appendJSON(dst []byte) []byte {
	separator := byte('{')
	for _, f := range c.fields() {
		dst = f.values.appendJSON(fmt.Appendf(dst, "%c%q:", separator, f.name))
		separator = ','
	}
	return append(dst, '}')
}

func (c *Columns) decode(dec *json.Decoder) error {
	var members []member
	for _, f := range c.fields() {
		members = append(members, member{name: f.name, decode: func(dec *json.Decoder) error { return dec.Decode(f.values) }})
	}
	return decodeMembers(dec, members)
}

// numbers is a column of integers. Those of 64 bits are quoted, because many
// JSON readers would round them.
type numbers[T ~uint8 | ~uint64] struct {
	values *[]T
	quoted bool
}

func wide(values *[]uint64) column { return &numbers[uint64]{values, true} }

func narrow[T ~uint8](values *[]T) column { return &numbers[T]{values, false} }

func (n *numbers[T]) len() int { return len(*n.values) }

func (n *numbers[T]) appendJSON(dst []byte) []byte {
	quote := ""
	if n.quoted {
		quote = `"`
	}
	dst = append(dst, '[')
	for i, v := range *n.values {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(strconv.AppendUint(append(dst, quote...), uint64(v), 10), quote...)
	}
	return append(dst, ']')
}

// UnmarshalJSON is given valid JSON. A comma can then only be misplaced inside
// an element that is not a number, whose first piece is refused.
func (n *numbers[T]) UnmarshalJSON(data []byte) error {
	if len(data) < 2 || data[0] != '[' {
		return fmt.Errorf("want an array, not %.40s", data)
	}
	data = bytes.TrimSpace(data[1 : len(data)-1])
	if len(data) == 0 {
		*n.values = nil
		return nil
	}
	values := make([]T, 0, bytes.Count(data, []byte(","))+1)
	for element := range bytes.SplitSeq(data, []byte(",")) {
		v, err := n.parse(bytes.TrimSpace(element))
		if err != nil {
			return fmt.Errorf("element %d: %w", len(values), err)
		}
		values = append(values, v)
	}
	*n.values = values
	return nil
}

func (n *numbers[T]) parse(element []byte) (T, error) {
	if n.quoted {
		if len(element) < 2 || element[0] != '"' || element[len(element)-1] != '"' {
			return 0, fmt.Errorf("want a decimal string such as \"42\", not %.40s", element)
		}
		v, err := parseDecimal(element[1 : len(element)-1])
		return T(v), err
	}
	v, err := parseDecimal(element)
	if err != nil || v > math.MaxUint8 {
		return 0, fmt.Errorf("want a number from 0 to 255, not %.40s", element)
	}
	return T(v), nil
}

// parseDecimal accepts one spelling of each number, so that two object keys
// cannot name the same artifact.
func parseDecimal(text []byte) (uint64, error) {
	v, err := strconv.ParseUint(string(text), 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%.40q does not fit in 64 bits", text)
	case err != nil, len(text) > 1 && text[0] == '0':
		return 0, fmt.Errorf("%.40q is not a decimal number without sign or leading zeros", text)
	}
	return v, nil
}

// A decimal is a uint64 that JSON holds as a string.
type decimal uint64

func (d decimal) MarshalText() ([]byte, error) { return strconv.AppendUint(nil, uint64(d), 10), nil }

func (d *decimal) UnmarshalText(text []byte) error {
	v, err := parseDecimal(text)
	*d = decimal(v)
	return err
}
