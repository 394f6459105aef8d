package fingerprint

import "fmt"

// A Mode says whether the order of records is part of a fingerprint.
type Mode uint8

// The numbers are hashed and stored, and never change.
const (
	Multiset Mode = 0 // order is ignored; repeats count
	Ordered  Mode = 1 // each record is hashed with its position
)

// ParseMode reads "multiset" or "ordered".
func ParseMode(s string) (Mode, error) {
	for _, m := range [...]Mode{Multiset, Ordered} {
		if s == m.String() {
			return m, nil
		}
	}
	return 0, fmt.Errorf("unknown mode %.40q: want multiset or ordered", s)
}

// Valid reports whether m is a mode that this version knows.
func (m Mode) Valid() bool { return m <= Ordered }

func (m Mode) String() string {
	switch m {
	case Multiset:
		return "multiset"
	case Ordered:
		return "ordered"
	}
	return fmt.Sprintf("mode(%d)", uint8(m))
}

// MarshalText implements encoding.TextMarshaler.
func (m Mode) MarshalText() ([]byte, error) {
	if !m.Valid() {
		return nil, fmt.Errorf("unknown mode code %d", uint8(m))
	}
	return []byte(m.String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler with ParseMode.
func (m *Mode) UnmarshalText(text []byte) error {
	parsed, err := ParseMode(string(text))
	if err == nil {
		*m = parsed
	}
	return err
}
