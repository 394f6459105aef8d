// Package accel hashes batches of short messages with BLAKE2b-256, one message
// in each SIMD lane or GPU thread.
//
// [Open] a [Backend] once and give each goroutine a [Hasher] and a [Batch].
// Every back end returns the same bytes as [Prefix.Digest].
//
// The noasm build tag leaves out this package's assembly; the cuda tag adds the
// GPU back end.
package accel

//go:generate go run -C internal/gen . ../..

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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

// Open returns the back end called "portable", "avx2", "avx512", "neon" or
// "cuda", once it has passed a known-answer test.
//
// "auto" and "" choose the widest kernel that the processor runs correctly. They
// never start a GPU themselves, but in a build with the cuda tag they return a
// [CSVBackend], which can.
func Open(name string) (Backend, error) {
	return open(name, candidates())
}

const (
	autoName     = "auto"
	portableName = "portable"
	gpuName      = "cuda"
)

// backend is a Backend that can say what it runs on.
type backend interface {
	Backend
	detail() string
}

// candidate is a back end that this build knows.
type candidate struct {
	name        string
	unsupported error // known without starting it
	start       func() (backend, error)
}

// candidates lists the processor's back ends, the preferred one first, and then
// the GPU.
func candidates() []candidate {
	var list []candidate
	for _, k := range kernels() {
		c := candidate{name: k.name, start: func() (backend, error) { return k, nil }}
		if !k.supported {
			c.unsupported = fmt.Errorf("this processor lacks %s", k.instructions)
		}
		// Of two kernels with one name, the first that runs here stands for both.
		if last := len(list) - 1; last < 0 || list[last].name != c.name {
			list = append(list, c)
		} else if list[last].unsupported != nil {
			list[last] = c
		}
	}
	return append(list,
		candidate{name: portableName, start: func() (backend, error) { return portable{}, nil }},
		gpuCandidate())
}

func (c candidate) open() (backend, error) {
	if c.unsupported != nil {
		return nil, c.unsupported
	}
	b, err := c.start()
	if err != nil {
		return nil, err
	}
	if err := checkKnownAnswer(b); err != nil {
		_ = b.Close() // the failed test is the cause to report
		return nil, fmt.Errorf("known-answer test: %w", err)
	}
	return b, nil
}

func open(name string, list []candidate) (Backend, error) {
	if name == "" || name == autoName {
		return openAuto(list)
	}
	err := errors.New("this build has none of that name")
	if i := slices.IndexFunc(list, func(c candidate) bool { return c.name == name }); i >= 0 {
		var b backend
		b, err = list[i].open()
		if err == nil {
			return b, nil
		}
	}
	available := []string{autoName}
	for _, c := range list {
		if c.unsupported == nil && c.name != name {
			available = append(available, c.name)
		}
	}
	return nil, fmt.Errorf("cannot use hashing back end %q: %w (available: %s)", name, err, strings.Join(available, ", "))
}
