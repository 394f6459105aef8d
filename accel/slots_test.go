package accel

import (
	"bytes"
	"testing"
)

func TestSlotsHashAsMessagesDo(t *testing.T) {
	const count, most = 50, 300
	backend, err := Open("auto")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = backend.Close() }()
	hasher, err := backend.NewHasher()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = hasher.Close() }()
	var batch Batch
	for _, header := range []int{0, 55, 128, 200} {
		prefix := NewPrefix("", randomBytes(header))
		batch.Reset(prefix)
		batch.Add(bytes.Repeat([]byte{0xff}, 2*count*most)) // leaves junk in the memory that is kept
		room, first, stride := batch.ReserveSlots(prefix, count, most)
		message := func(i int) []byte { return randomBytes(most)[:most*i/(count-1)] }
		ends := make([]uint32, count)
		for i := range ends {
			start := first + i*stride
			ends[i] = uint32(start + copy(room[start:], message(i)))
		}
		batch.CommitSlots(ends, stride)
		got := make([]Digest, count)
		if err := hasher.Digests(&batch, got); err != nil {
			t.Fatal(err)
		}
		for i := range got {
			if got[i] != prefix.Digest(message(i)) {
				t.Errorf("message %d after a header of %d has another digest", i, header)
			}
		}
	}
}
