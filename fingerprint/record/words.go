package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

const (
	magic       = 0x5750
	wireVersion = 1
	// sentinelField is the one field ID that no field may have.
	sentinelField = 0xFFFFFF
)

func headerWord(p Profile, fields int) uint64 {
	return magic | wireVersion<<16 | uint64(p)<<24 | uint64(fields)<<32
}

func fieldWord(field int, tag Tag, length int) uint64 {
	return uint64(length) | uint64(tag)<<32 | uint64(field)<<40
}

// padded rounds a payload's length up to whole words.
func padded(n int) int { return (n + 7) &^ 7 }

// Words encodes one record. A value's field ID is its position. The payloads
// are taken as they are: [Schema.Normalize] is what makes them canonical.
func Words(p Profile, values []Value) ([]uint64, error) {
	if !p.Valid() {
		return nil, fmt.Errorf("unknown %v", p)
	}
	if len(values) > sentinelField {
		return nil, fmt.Errorf("a record has at most %d fields, not %d", sentinelField, len(values))
	}
	for i, v := range values {
		if err := checkField(i, v.Tag, uint64(len(v.Data))); err != nil {
			return nil, err
		}
	}
	buf := make([]byte, RecordSize(values))
	PutRecord(buf, p, values)
	words := make([]uint64, len(buf)/8)
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(buf[i*8:])
	}
	return words, nil
}

func checkField(field int, tag Tag, length uint64) error {
	switch {
	case !tag.Valid():
		return fmt.Errorf("field %d has the unsupported type tag %d", field, uint8(tag))
	case length > math.MaxUint32:
		return fmt.Errorf("field %d is too long for a record: %d bytes", field, length)
	case length > 0 && (tag == Null || tag == Missing):
		return fmt.Errorf("field %d is %v but has a payload", field, tag)
	}
	return nil
}

// RecordSize returns the number of bytes that [PutRecord] writes.
func RecordSize(values []Value) int {
	n := 8
	for _, v := range values {
		n += 8 + padded(len(v.Data))
	}
	return n
}

// PutRecord writes the words of [Words] to dst as little-endian bytes, and
// returns their length. It checks nothing, and panics if dst is shorter than
// [RecordSize].
func PutRecord(dst []byte, p Profile, values []Value) int {
	binary.LittleEndian.PutUint64(dst, headerWord(p, len(values)))
	n := 8
	for field, v := range values {
		n += putValue(dst[n:], field, v)
	}
	return n
}

// FieldSize returns the number of bytes that [PutField] writes.
func FieldSize(v Value) int { return 16 + padded(len(v.Data)) }

// PutField is [PutRecord] for the record of one field that stands for a cell.
func PutField(dst []byte, p Profile, field int, v Value) int {
	binary.LittleEndian.PutUint64(dst, headerWord(p, 1))
	return 8 + putValue(dst[8:], field, v)
}

func putValue(dst []byte, field int, v Value) int {
	n := 8 + padded(len(v.Data))
	binary.LittleEndian.PutUint64(dst[n-8:], 0) // the padding
	binary.LittleEndian.PutUint64(dst, fieldWord(field, v.Tag, len(v.Data)))
	copy(dst[8:n], v.Data)
	return n
}

// Validate checks that words are exactly one well-formed record of profile p
// (PW-04.06). It checks the framing, not that payloads are canonical.
func Validate(words []uint64, p Profile) error {
	if err := validate(words, p); err != nil {
		return fmt.Errorf("invalid record: %w", err)
	}
	return nil
}

func validate(words []uint64, p Profile) error {
	if len(words) == 0 {
		return errors.New("it has no header")
	}
	header, rest := words[0], words[1:]
	switch {
	case !p.Valid():
		return fmt.Errorf("unknown %v", p)
	case uint16(header) != magic:
		return fmt.Errorf("the header is marked %#04x, not %#04x", uint16(header), magic)
	case uint8(header>>16) != wireVersion:
		return fmt.Errorf("wire version %d is not supported", uint8(header>>16))
	case Profile(header>>24) != p:
		return fmt.Errorf("its profile is %v, not %v", Profile(header>>24), p)
	}
	count, previous := header>>32, -1
	for i := range count {
		if len(rest) == 0 {
			return fmt.Errorf("it ends after %d of %d fields", i, count)
		}
		field, tag, length := int(rest[0]>>40), Tag(rest[0]>>32), rest[0]&math.MaxUint32
		switch {
		case field == sentinelField:
			return errors.New("a field has the sentinel ID")
		case field <= previous:
			return fmt.Errorf("field %d follows field %d: IDs must ascend", field, previous)
		}
		if err := checkField(field, tag, length); err != nil {
			return err
		}
		last := (length + 7) / 8
		if last >= uint64(len(rest)) {
			return fmt.Errorf("the payload of field %d runs past the end", field)
		}
		if used := length % 8; used != 0 && rest[last]>>(8*used) != 0 {
			return fmt.Errorf("the padding of field %d is not zero", field)
		}
		previous, rest = field, rest[last+1:]
	}
	if len(rest) > 0 {
		return fmt.Errorf("%d trailing words follow the last field", len(rest))
	}
	return nil
}
