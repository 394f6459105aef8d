package fingerprint

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// An ID is a SHA-256 identity: of an algorithm, a profile, a schema, a key or
// a context. Its text is 64 lowercase hexadecimal digits.
type ID [32]byte

// ParseID reads the text of an ID. Upper case is refused, so that an identity
// has one spelling.
func ParseID(s string) (ID, error) {
	var id ID
	if len(s) == 2*len(id) && !strings.ContainsAny(s, "ABCDEF") {
		if _, err := hex.Decode(id[:], []byte(s)); err == nil {
			return id, nil
		}
	}
	return ID{}, fmt.Errorf("identity %.80q is not 64 lowercase hexadecimal digits", s)
}

// IsZero reports whether id is the zero value, which identifies nothing.
func (id ID) IsZero() bool { return id == ID{} }

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler with ParseID.
func (id *ID) UnmarshalText(text []byte) error {
	parsed, err := ParseID(string(text))
	if err == nil {
		*id = parsed
	}
	return err
}

// KnownProfile reports whether id names a profile that this version implements.
func KnownProfile(id ID) bool {
	_, ok := record.ProfileOf(id)
	return ok
}
