// Package record defines typed values, the strict and logical profiles,
// schemas, and the record words that a fingerprint is computed from.
//
// Most programs need only [Value], for what a comparison returns, and [Rule], for what
// a capture does to a column. To make record words yourself, start with [NewSchema].
package record

import (
	"encoding/hex"
	"fmt"
)

// A Tag says how to read a value's payload. Every payload but that of Bytes is
// canonical text, so equal values have equal bytes and print as they are.
type Tag uint8

// The numbers are part of the record encoding and never change.
const (
	Null      Tag = 0  // no payload
	Text      Tag = 1  // UTF-8
	Bytes     Tag = 2  // raw bytes
	Bool      Tag = 3  // "true" or "false"
	Integer   Tag = 4  // "-42": no plus sign, no leading zeros
	Decimal   Tag = 5  // exact, with the source's scale: "1.50"; also a JSON number as written
	Float     Tag = 6  // see AppendFloat
	Number    Tag = 7  // any number by value: one spelling for each
	Date      Tag = 8  // see AppendDate
	Time      Tag = 9  // see AppendTime
	Timestamp Tag = 10 // without a zone; see AppendTimestamp
	Instant   Tag = 11 // in UTC; see AppendInstant
	UUID      Tag = 12 // see AppendUUID
	Nested    Tag = 13 // a list, map or struct as canonical JSON; see AppendJSON
	Missing   Tag = 14 // no payload: the key was absent, which is not null
	Masked    Tag = 15 // hexadecimal HMAC of another value

	// Dynamic is the tag of a column, never of a value: each cell has its own.
	Dynamic Tag = 255
)

var tagNames = [...]string{
	"null", "text", "bytes", "bool", "integer", "decimal", "float", "number",
	"date", "time", "timestamp", "instant", "uuid", "nested", "missing", "masked",
}

// Valid reports whether a value may carry t.
func (t Tag) Valid() bool { return int(t) < len(tagNames) }

func (t Tag) String() string {
	switch {
	case t.Valid():
		return tagNames[t]
	case t == Dynamic:
		return "dynamic"
	}
	return fmt.Sprintf("tag(%d)", uint8(t))
}

// A Value is one cell. Its zero value is null.
type Value struct {
	Tag  Tag
	Data []byte
}

// String returns the payload as text, and bytes as \x and hexadecimal. Null and
// Missing are empty, so only the tag tells them from empty text.
func (v Value) String() string {
	if v.Tag == Bytes {
		return `\x` + hex.EncodeToString(v.Data)
	}
	return string(v.Data)
}

// A Column is a column as a source declares it.
type Column struct {
	Name string
	// Tag is the tag of every cell that is not Null or Missing, or Dynamic.
	Tag Tag
	// Native is the source's own type with its width, precision and scale, such
	// as "numeric(10,2)". It is empty where the tag says it all. The strict
	// profile makes it part of the schema identity.
	Native string
}

// Limits on what a source may deliver.
const (
	MaxColumns   = 16384
	MaxCellBytes = 32 << 20
	MaxRowBytes  = 64 << 20
	MaxDepth     = 256 // of nested values
)
