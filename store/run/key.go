package run

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A key is its parts one after another, encoded so that comparing bytes sorts
// 9 before 10 and so that no two lists of parts give the same bytes. A part
// starts with its tag doubled, plus one if it is spelled out.
const (
	spelledOut   = 1
	digestPart   = 0xFF
	digestKeyLen = 1 + 16
	maxDigits    = 19 // fits a uint64
)

// AppendKey appends one part of a key.
func AppendKey(dst []byte, v record.Value) []byte {
	if n, ok := plainNumber(v.Data); ok {
		return binary.BigEndian.AppendUint64(append(dst, byte(v.Tag)<<1), n)
	}
	dst = append(dst, byte(v.Tag)<<1|spelledOut)
	if bytes.IndexByte(v.Data, 0) < 0 && bytes.IndexByte(v.Data, 1) < 0 {
		return append(append(dst, v.Data...), 0)
	}
	for _, c := range v.Data {
		if c <= 1 {
			dst = append(dst, 1, c+1)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, 0)
}

// plainNumber parses digits that print back as they are.
func plainNumber(text []byte) (n uint64, ok bool) {
	if len(text) == 0 || len(text) > maxDigits || len(text) > 1 && text[0] == '0' {
		return 0, false
	}
	for _, c := range text {
		c -= '0'
		if c > 9 {
			return 0, false
		}
		n = n*10 + uint64(c)
	}
	return n, true
}

// AppendDigestKey appends the key of a row that has none but its content. Half
// the digest is enough: rows that shared it would still both count in the state.
func AppendDigestKey(dst []byte, d *fingerprint.Sum) []byte {
	dst = binary.LittleEndian.AppendUint64(append(dst, digestPart), d[0])
	return binary.LittleEndian.AppendUint64(dst, d[1])
}

// ParseDigestKey is the inverse of printing a digest key with [SplitKey].
func ParseDigestKey(text string) (key []byte, ok bool) {
	key, err := hex.AppendDecode([]byte{digestPart}, []byte(text))
	return key, err == nil && len(key) == digestKeyLen
}

// SplitKey appends the parts of key to dst. A digest key is one part, in
// hexadecimal. The parts may point into key.
func SplitKey(dst []record.Value, key []byte) ([]record.Value, error) {
	s := KeySplitter{parts: dst}
	return s.append(key)
}

// A KeySplitter is [SplitKey] for many keys, without an allocation for each.
type KeySplitter struct {
	parts  []record.Value
	digits []byte
}

// Split returns the parts of key. They are valid until the next call.
func (s *KeySplitter) Split(key []byte) (parts []record.Value, err error) {
	s.parts = s.parts[:0]
	s.digits = s.digits[:0]
	s.parts, err = s.append(key)
	return s.parts, err
}

func (s *KeySplitter) append(key []byte) ([]record.Value, error) {
	dst := s.parts
	for len(key) > 0 {
		kind := key[0]
		v := record.Value{Tag: record.Tag(kind >> 1)}
		switch end := bytes.IndexByte(key[1:], 0) + 1; {
		case kind == digestPart && len(key) == digestKeyLen:
			v, key = record.Value{Tag: record.Text, Data: hex.AppendEncode(nil, key[1:])}, nil
		case !v.Tag.Valid():
			return nil, corrupt("a key has an unknown type")
		case kind&spelledOut == 0 && len(key) >= 9:
			start := len(s.digits)
			s.digits = strconv.AppendUint(s.digits, binary.BigEndian.Uint64(key[1:]), 10)
			v.Data = slices.Clip(s.digits[start:])
			key = key[9:]
		case kind&spelledOut != 0 && end > 0:
			v.Data, key = unescape(key[1:end:end]), key[end+1:]
		default:
			return nil, corrupt("a key is cut short")
		}
		dst = append(dst, v)
	}
	return dst, nil
}

func unescape(text []byte) []byte {
	if bytes.IndexByte(text, 1) < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == 1 && i+1 < len(text) {
			i++
			out = append(out, text[i]-1)
		} else {
			out = append(out, text[i])
		}
	}
	return out
}
