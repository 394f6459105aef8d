package accel

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
)

// checkKnownAnswer hashes messages on both sides of each block boundary, enough
// of them to use every lane. It runs at each start, so it is small.
func checkKnownAnswer(b Backend) (err error) {
	var pattern [1024]byte
	for i := range pattern {
		pattern[i] = byte((i*i + i/7) % 251)
	}
	var batch Batch
	batch.Reset(NewPrefix("accel self-test", pattern[:183]))
	for i, n := range []int{0, 1, 72, 73, 74, 128, 200, 201, 202, 329, 330, 8, 160, 160, 240, 500, 96} {
		batch.Add(pattern[i : i+n])
	}
	// From Python's hashlib, so that the reference path is tested too.
	want := Digest{0x5da66a574496d742, 0x1961bf899a2570d7, 0xc76849d6f8553be5, 0x8c151522b1559eca}

	h, err := b.NewHasher()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()
	sum, err := checkBatch(h, &batch)
	if err == nil && sum != want {
		return fmt.Errorf("the sum is %x, not %x", sum.Bytes(), want.Bytes())
	}
	return err
}

// checkBatch compares a hasher with the reference path, and returns the sum.
func checkBatch(h Hasher, b *Batch) (Digest, error) {
	digests := make([]Digest, b.Len())
	if err := h.Digests(b, digests); err != nil {
		return Digest{}, err
	}
	var want Digest
	ref := newReference()
	for i := range digests {
		if digests[i] != ref.digest(b.prefix, b.message(i)) {
			return Digest{}, fmt.Errorf("wrong digest for message %d of %d, which has %d bytes", i+1, b.Len(), len(b.message(i)))
		}
		want.Add(&digests[i])
	}
	sum, err := h.Sum(b)
	if err == nil && sum != want {
		return Digest{}, fmt.Errorf("wrong sum of %d digests", b.Len())
	}
	return sum, err
}

// checkManyLengths is the thorough test: every length up to five blocks and some
// long ones, shuffled, in batches from one message to more than a full one.
func checkManyLengths(ctx context.Context, b Backend) (err error) {
	h, err := b.NewHasher()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()

	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	var batch Batch
	add := func(n int) {
		_, _ = source.Read(batch.Reserve(n)) // never fails
		batch.Commit(n)
	}
	fills := []func(){func() {
		for _, n := range append(random.Perm(5*blockSize), 3_000, 9_000, 20_000, 200_000) {
			add(n)
		}
	}, func() {
		for batch.Size() <= b.BatchBytes() {
			add(random.IntN(3 * blockSize))
		}
	}}
	for count := 1; count <= 17; count++ {
		fills = append(fills, func() {
			for range count {
				add(random.IntN(4 * blockSize))
			}
		})
	}
	for _, header := range []int{0, blockSize, 183} {
		prefix := NewPrefix("accel survey", make([]byte, header))
		for _, fill := range fills {
			if err := ctx.Err(); err != nil {
				return err
			}
			batch.Reset(prefix)
			fill()
			if _, err := checkBatch(h, &batch); err != nil {
				return err
			}
		}
	}
	return nil
}
