package compare

import (
	"fmt"
	"slices"
	"strings"
)

// A vocabulary names the codes 0, 1, 2... of one enumeration. Anything outside
// it is an error, never a default.
type vocabulary[T ~uint8] struct {
	kind  string
	names []string
}

func (v vocabulary[T]) valid(code T) bool { return int(code) < len(v.names) }

func (v vocabulary[T]) name(code T) string {
	if !v.valid(code) {
		return fmt.Sprintf("%s(%d)", v.kind, uint8(code))
	}
	return v.names[code]
}

func (v vocabulary[T]) parse(name string) (T, error) {
	if i := slices.Index(v.names, name); i >= 0 {
		return T(i), nil
	}
	// Code 0 of a status is SAME, which a caller that drops the error must not get.
	return ^T(0), fmt.Errorf("unknown %s %.40q: want one of %s", v.kind, name, strings.Join(v.names, ", "))
}

func (v vocabulary[T]) marshal(code T) ([]byte, error) {
	if !v.valid(code) {
		return nil, fmt.Errorf("unknown %s code %d", v.kind, uint8(code))
	}
	return []byte(v.names[code]), nil
}

func (v vocabulary[T]) unmarshal(code *T, text []byte) (err error) {
	*code, err = v.parse(string(text))
	return err
}
