package record

import (
	"crypto/sha256"
	"fmt"
)

// A Profile says which differences between values count.
type Profile uint8

// The numbers are part of the record encoding and never change.
const (
	// Strict keeps the source's types and exact values.
	Strict Profile = 1
	// Logical compares meaning: numbers by value, text in NFC, and column names
	// without regard to case or surrounding space.
	Logical Profile = 2
)

// Valid reports whether p is Strict or Logical.
func (p Profile) Valid() bool { return p == Strict || p == Logical }

func (p Profile) String() string {
	switch p {
	case Strict:
		return "strict"
	case Logical:
		return "logical"
	}
	return fmt.Sprintf("profile(%d)", uint8(p))
}

// ParseProfile returns the profile with the given name.
func ParseProfile(name string) (Profile, error) {
	switch name {
	case "strict":
		return Strict, nil
	case "logical":
		return Logical, nil
	}
	return 0, fmt.Errorf("unknown profile %q: use strict or logical", name)
}

// MarshalText returns the profile's name, or nothing for the zero value.
func (p Profile) MarshalText() ([]byte, error) {
	switch {
	case p == 0:
		return nil, nil
	case !p.Valid():
		return nil, fmt.Errorf("unknown %v", p)
	}
	return []byte(p.String()), nil
}

// UnmarshalText is the inverse of MarshalText.
func (p *Profile) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*p = 0
		return nil
	}
	*p, err = ParseProfile(string(text))
	return err
}

// ID returns the profile's identity.
func (p Profile) ID() [32]byte {
	return sha256.Sum256([]byte("pwhist.profile\x00" + p.String() + "\x00v1"))
}

// ProfileOf returns the profile that has the given identity, if there is one.
func ProfileOf(id [32]byte) (Profile, bool) {
	for _, p := range [...]Profile{Strict, Logical} {
		if p.ID() == id {
			return p, true
		}
	}
	return 0, false
}
