package record

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
)

// SchemaID returns the identity of a schema: its profile, its fields' names,
// types and rules, its exclusions and, under [Strict] only, its spellings. The
// order of the lists does not matter.
func SchemaID(p Profile, fields []Field, excluded, spelling []string) [32]byte {
	profile := p.ID()
	b := append([]byte("pwhist.schema\x00v1\x00"), profile[:]...)
	b = appendCount(b, len(fields))
	for _, f := range slices.SortedFunc(slices.Values(fields), compareFields) {
		b = appendString(appendString(appendString(b, f.Name), f.Type), f.Rules)
	}
	if p != Strict {
		spelling = nil
	}
	return sha256.Sum256(appendSet(appendSet(b, excluded), spelling))
}

// keyID returns the identity of a key. No names stand for the whole row.
func keyID(names []string) [32]byte {
	return sha256.Sum256(appendSet([]byte("pwhist.key\x00v1\x00"), names))
}

// maskBytes is how much of an HMAC is kept.
const maskBytes = 16

// maskID tells one secret from another. No value's HMAC has the same input,
// because no value has the tag 0xFF.
func maskID(secret []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte("\xffpwhist.mask\x00v1"))
	return hex.EncodeToString(mac.Sum(nil)[:maskBytes])
}

func compareFields(a, b Field) int { return strings.Compare(a.Name, b.Name) }

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func appendCount(dst []byte, n int) []byte { return binary.LittleEndian.AppendUint32(dst, uint32(n)) }

func appendString(dst []byte, s string) []byte { return append(appendCount(dst, len(s)), s...) }

func appendSet(dst []byte, names []string) []byte {
	names = sortedSet(names)
	dst = appendCount(dst, len(names))
	for _, name := range names {
		dst = appendString(dst, name)
	}
	return dst
}
