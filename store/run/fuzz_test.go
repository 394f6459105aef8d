package run

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

// frugally runs a decoder, which may fail only for damage, and may allocate only
// a few times what zstd could make of data.
func frugally(t *testing.T, data []byte, decode func() error) {
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	before := allocated[0].Value.Uint64()
	if err := decode(); err != nil && !errors.Is(err, ErrCorrupt) {
		t.Fatal(err)
	}
	metrics.Read(allocated)
	if n := allocated[0].Value.Uint64() - before; n > 32<<20+uint64(len(data))<<18 {
		t.Fatalf("%d bytes took %d", len(data), n)
	}
}

// boastful is a zstd frame of one byte that claims 1 GiB.
var boastful = []byte{bytesZstd, 14, 0, 0, 0, 0x28, 0xB5, 0x2F, 0xFD, 0x80, 0, 0, 0, 0, 0x40, 0x09, 0, 0, 'x'}

func eachSeedRun(f *testing.F, add func(layout int, r *memoryRun)) {
	for i, l := range layouts {
		for shape := range keyShapes {
			m := &maker{rand.New(rand.NewPCG(1, 1)), l, shape, 5000, shape%2 == 0}
			add(i, write(f, l, Compression((i+shape)%2), m.distinct(4)))
		}
	}
}

func FuzzBlock(f *testing.F) {
	eachSeedRun(f, func(layout int, r *memoryRun) { f.Add(uint8(layout), r.blocks[0]) })
	f.Add(uint8(0), append([]byte{1, keysFront}, boastful...))
	f.Fuzz(func(t *testing.T, layout uint8, data []byte) {
		frugally(t, data, func() error {
			var (
				b Block
				e Entry
			)
			l := layouts[int(layout)%len(layouts)]
			err := new(blockDecoder).block(&b, data, l)
			for i := 0; err == nil && i < b.Len(); i++ {
				err = errors.Join(b.Row(i).Load(&e, true), l.checkValues(b.Row(i)))
			}
			return err
		})
	})
}

func FuzzIndex(f *testing.F) {
	eachSeedRun(f, func(_ int, r *memoryRun) { f.Add(r.Append(nil), r.blocks[0]) })
	f.Fuzz(func(t *testing.T, data, block []byte) {
		frugally(t, slices.Concat(data, block), func() error {
			d := NewDecoder(data)
			r := Run{d.Index(), func(dst []byte, _ int) ([]byte, error) { return append(dst, block...), nil }}
			if err := d.Close(); err != nil {
				return err
			}
			_, err := r.Find([]byte("\x03customer"))
			return errors.Join(err, r.Check())
		})
	})
}

func FuzzKey(f *testing.F) {
	f.Add(keyOf(text("12"), text("a\x00\x01b"), record.Value{}))
	f.Add(AppendDigestKey(nil, &fingerprint.Sum{1, 2}))
	f.Add([]byte{3, 1, 0})
	f.Fuzz(func(t *testing.T, key []byte) {
		frugally(t, key, func() error {
			parts, err := SplitKey(nil, key)
			again, _ := SplitKey(nil, keyOf(parts...))
			if slices.CompareFunc(parts, again, compareParts) != 0 {
				t.Fatalf("%q comes back as %q", parts, again)
			}
			return err
		})
	})
}

func FuzzSet(f *testing.F) {
	var s Set
	for _, n := range []uint64{0, 1, 2, 64, 511, 512, 1 << 40} {
		s.Add(n)
		f.Add(s.Append(nil))
	}
	f.Add([]byte{bytesRaw, 11, 0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 1, 5})
	f.Add(boastful)
	f.Fuzz(func(t *testing.T, data []byte) {
		frugally(t, data, func() error {
			const limit = 10_000
			var s, again Set
			d := NewDecoder(data)
			d.Apply(&s, true, limit)
			NewDecoder(s.Append(nil)).Apply(&again, true, limit)
			if s.Len() > limit || again.Len() != s.Len() {
				t.Fatalf("%d members come back as %d", s.Len(), again.Len())
			}
			return d.Close()
		})
	})
}

func FuzzNumbersAndBytes(f *testing.F) {
	f.Add(AppendBytes(AppendNumbers(nil, []uint64{5, 7, 9}), []byte("short"), Raw))
	f.Add(AppendBytes(AppendNumbers(nil, slices.Repeat([]uint64{1 << 63, 0, 4}, 50)), bytes.Repeat([]byte("long"), 99), Compressed))
	f.Add(append(AppendNumbers(nil, nil), boastful...))
	f.Fuzz(func(t *testing.T, data []byte) {
		frugally(t, data, func() error {
			const limit = 10_000
			d := NewDecoder(data)
			if numbers := d.Numbers(limit); !slices.Equal(NewDecoder(AppendNumbers(nil, numbers)).Numbers(limit), numbers) {
				t.Fatalf("%d do not come back", numbers)
			}
			_, _, err := CutCell(d.Bytes())
			return errors.Join(err, d.Close())
		})
	})
}

func FuzzSymbols(f *testing.F) {
	r, skewed := rand.New(rand.NewPCG(1, 1)), make([]byte, 500)
	for i := range skewed {
		skewed[i] = byte(r.IntN(1 + r.IntN(16)))
	}
	for kind, data := range map[byte][]byte{bytesHuffman: skewed, bytesRepeat: bytes.Repeat([]byte{7}, 500), bytesRaw: []byte("few")} {
		coded := appendSymbols(nil, data)
		if coded[0] != kind {
			f.Fatalf("the seed for kind %d is of kind %d", kind, coded[0])
		}
		f.Add(data)
		f.Add(coded)
		f.Add(coded[:len(coded)-1])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frugally(t, data, func() error {
			d := NewDecoder(data)
			d.Bytes()
			return d.Close()
		})
		// Coders are pooled, so this one may be the one that has just met damage.
		d := NewDecoder(appendSymbols(nil, data))
		if got := d.Bytes(); d.Close() != nil || !bytes.Equal(got, data) {
			t.Fatalf("%q comes back as %q", data, got)
		}
	})
}
