package accel

import (
	"bytes"
	"slices"
	"testing"
)

func TestBatchLayout(t *testing.T) {
	header := randomBytes(183)
	tail := header[blockSize:]
	var batch Batch
	batch.Reset(NewPrefix("", randomBytes(100)))
	batch.Add(bytes.Repeat([]byte{0xff}, 2000)) // leaves junk in the memory that is kept

	batch.Reset(NewPrefix("", header))
	batch.Add(nil)
	copy(batch.Reserve(20), "never committed")
	batch.Add(randomBytes(73))
	copy(batch.Reserve(10_000), randomBytes(10_000)) // moves the buffer
	batch.Commit(74)

	want := slices.Concat(
		tail, make([]byte, 73),
		tail, randomBytes(73),
		tail, randomBytes(10_000)[:74], make([]byte, 127))
	if batch.Len() != 3 || !bytes.Equal(batch.buf[:batch.Size()], want) {
		t.Errorf("%d messages in\n%x; want 3 in\n%x", batch.Len(), batch.buf[:batch.Size()], want)
	}
}

func TestCommitNeedsAReservation(t *testing.T) {
	for name, misuse := range map[string]func(*Batch){
		"too much":    func(b *Batch) { b.Commit(9) },
		"negative":    func(b *Batch) { b.Commit(-1) },
		"twice":       func(b *Batch) { b.Commit(8); b.Commit(0) },
		"after Reset": func(b *Batch) { b.Reset(recordPrefix()); b.Commit(0) },
	} {
		t.Run(name, func(t *testing.T) {
			var batch Batch
			batch.Reset(recordPrefix())
			batch.Reserve(8)
			expectPanic(t, func() { misuse(&batch) })
		})
	}
}

func TestZeroBatchIsEmpty(t *testing.T) {
	eachBackend(t, func(t *testing.T, b Backend) {
		h := newHasher(t, b)
		if sum, err := h.Sum(new(Batch)); err != nil || sum != (Digest{}) {
			t.Errorf("Sum = %x, %v", sum, err)
		}
		if err := h.Digests(new(Batch), nil); err != nil {
			t.Error(err)
		}
	})
}
