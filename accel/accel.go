// Package accel hashes batches of short messages with BLAKE2b-256, one message
// in each SIMD lane or GPU thread.
//
// [Open] a [Backend] once and give each goroutine a [Hasher] and a [Batch].
// Every back end returns the same bytes as [Prefix.Digest].
//
// The noasm build tag leaves out this package's assembly; the cuda tag adds the
// GPU back end.
package accel

import (
	"context"
	"fmt"
	"time"
)

// Backend is one way of hashing. It is safe for concurrent use.
type Backend interface {
	// Name is the name by which Open selects this back end.
	Name() string
	// BatchBytes is the [Batch.Size] to aim for. Any size gives right answers.
	BatchBytes() int
	// NewHasher returns a Hasher for one goroutine at a time.
	NewHasher() (Hasher, error)
	// Close releases the back end. Close its Hashers first.
	Close() error
}

// Hasher hashes batches. It keeps no reference to its arguments, and is for one
// goroutine at a time.
type Hasher interface {
	// Digests sets out[i] to the digest of message i. It fails if out is shorter
	// than the batch.
	Digests(b *Batch, out []Digest) error
	// Sum returns the sum of the messages' digests modulo 2^256.
	Sum(b *Batch) (Digest, error)
	// Close releases the Hasher's buffers.
	Close() error
}

// Open returns the named back end.
func Open(name string) (Backend, error) {
	if name != "" && name != "auto" && name != "portable" {
		return nil, fmt.Errorf("back end %q is not available (available: auto, portable)", name)
	}
	return portable{}, nil
}

// Report is what [Survey] found out about one back end.
type Report struct {
	Name   string
	Detail string // the instructions or the device in use
	Err    error  // why the back end cannot be used; the figures are then zero

	NsPerRecord    float64 // for a two-block record, on one goroutine
	BytesPerSecond float64 // of those records' blocks
}

// Survey lists the back ends.
func Survey(context.Context, time.Duration) []Report {
	return []Report{{Name: "portable", Detail: portable{}.detail()}}
}
