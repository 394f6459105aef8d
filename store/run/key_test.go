package run

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

var keyParts = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) record.Value {
	data := rapid.OneOf(
		rapid.StringMatching(`[\x00-\x02a]{0,3}`), rapid.StringMatching(`[019]{1,2}|[0-9]{18,21}`), rapid.String(),
	).Draw(t, "data")
	return record.Value{Tag: rapid.SampledFrom([]record.Tag{record.Null, record.Text, record.Integer}).Draw(t, "tag"), Data: []byte(data)}
}), 1, 3)

func keyOf(parts ...record.Value) (key []byte) {
	for _, v := range parts {
		key = AppendKey(key, v)
	}
	return key
}

// compareParts is the order that keys promise: by type, numbers first and by value.
func compareParts(a, b record.Value) int {
	_, numberA := plainNumber(a.Data)
	_, numberB := plainNumber(b.Data)
	switch {
	case a.Tag != b.Tag:
		return cmp.Compare(a.Tag, b.Tag)
	case numberA && numberB:
		return cmp.Or(cmp.Compare(len(a.Data), len(b.Data)), bytes.Compare(a.Data, b.Data))
	case numberA:
		return -1
	case numberB:
		return 1
	}
	return bytes.Compare(a.Data, b.Data)
}

func TestKeysKeepOrderAndIdentity(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfN(keyParts, 20, 20).Draw(t, "keys")
		for _, a := range all {
			back, err := SplitKey(nil, keyOf(a...))
			check(t, err)
			if slices.CompareFunc(a, back, compareParts) != 0 {
				t.Fatalf("%q comes back as %q", a, back)
			}
			for _, b := range all {
				if got, want := bytes.Compare(keyOf(a...), keyOf(b...)), slices.CompareFunc(a, b, compareParts); got != want {
					t.Fatalf("%q against %q is %d, want %d", a, b, got, want)
				}
			}
		}
	})
}

func TestKeyOrder(t *testing.T) {
	var last []byte
	for _, s := range []string{"0", "9", "10", "9999999999999999999", "", "\x00", "\x01", "-1", "007", "10000000000000000000", "a"} {
		key := keyOf(text(s))
		if bytes.Compare(last, key) >= 0 {
			t.Errorf("%q sorts too early", s)
		}
		last = key
	}
}

func TestDigestKey(t *testing.T) {
	key := AppendDigestKey(nil, &fingerprint.Sum{1, 0xAB00, 3, 4})
	parts, err := SplitKey(nil, key)
	check(t, err)
	back, ok := ParseDigestKey(parts[0].String())
	if fmt.Sprint(parts) != "[010000000000000000ab000000000000]" || !ok || !bytes.Equal(back, key) {
		t.Fatalf("%v parses as %x", parts, back)
	}
	if _, ok := ParseDigestKey("01"); ok {
		t.Fatal("a short digest parses")
	}
}
