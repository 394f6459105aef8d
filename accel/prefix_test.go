package accel

import (
	"fmt"
	"testing"
)

// The digests are from Python's hashlib.blake2b(digest_size=32, person=...).
func TestPrefixMatchesHashlib(t *testing.T) {
	for _, c := range []struct {
		person          string
		header, message int
		want            string
	}{
		{"", 0, 0, "0e5751c026e543b2e8ab2eb06099daa1d1e5df47778f7787faab45cdf12fe3a8"},
		{"PipeWhyRecordV1", 183, 0, "887154899d35303787672552b11474b5ea3e4692b6624de7ebce42e76988e9f0"},
		{"PipeWhyRecordV1", 183, 73, "31aaa962098b459e3f9642a32b9484309555410a50310a347168922e928c3196"},
		{"PipeWhyRecordV1", 183, 74, "74f01fa8a89b272e57c476b37d8615338bb271431379b7d10a198436e744372f"},
		{"PipeWhyRecordV1", 183, 1000, "183265bc9e1f6bef25377a6234a96a1aaaa10d90293960559a7fcff79a26b99b"},
		{"sixteen bytes ok", 128, 0, "ea881715596676ef0dd2ef3a98361a25924bd31a28977a1c54891d17f753da3c"},
		{"x", 256, 128, "51065cd4be362233f7a68fcf21821fb5bff8ef74849980a5b1d2582a9da41350"},
		{"x", 0, 129, "6c07f54a3c36a6c743dbd384a49b9af00bae72fecbf47796a6ecc3e0aff80554"},
	} {
		data := make([]byte, c.header+c.message)
		for i := range data {
			data[i] = byte(i % 251)
		}
		got := NewPrefix(c.person, data[:c.header]).Digest(data[c.header:])
		if fmt.Sprintf("%x", got.Bytes()) != c.want {
			t.Errorf("%+v: got %x", c, got.Bytes())
		}
	}
}

func TestLongPersonalizationIsNotCut(t *testing.T) {
	expectPanic(t, func() { NewPrefix("seventeen bytes!!", nil) })
}

func expectPanic(t *testing.T, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	f()
}
