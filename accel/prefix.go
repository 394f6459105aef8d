package accel

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"hash"

	"golang.org/x/crypto/blake2b"
)

const (
	blockSize  = blake2b.BlockSize
	personSize = 16

	// Offsets in the state that x/crypto marshals: a magic string, the chaining
	// value and byte counter (big-endian), the digest size, then the pending
	// block and its length.
	savedChain   = len("b2b")
	savedCounter = savedChain + 8*8
	savedBlock   = savedCounter + 2*8 + 1
	savedPending = savedBlock + blockSize
)

// Prefix is what a family of messages has in common: a personalization and a
// header. The header's whole blocks are compressed once, here. A Prefix is
// immutable and safe for concurrent use.
type Prefix struct {
	midstate midstate

	// The rest of the header. It can be a whole block, because BLAKE2b must know
	// whether a block is the last before compressing it.
	tail    [blockSize]byte
	tailLen int

	saved []byte // the same state as x/crypto marshals it
}

// midstate is BLAKE2b's state after Counter bytes. The kernels rely on its
// layout, and it is an alias so that the cuda package can name the same type.
type midstate = struct {
	Chain   [8]uint64
	Counter uint64
}

// NewPrefix prepares unkeyed BLAKE2b-256 for messages that follow header.
// It panics if person is longer than the 16 bytes that BLAKE2b allows.
func NewPrefix(person string, header []byte) *Prefix {
	if len(person) > personSize {
		panic(fmt.Sprintf("accel: personalization %q is longer than %d bytes", person, personSize))
	}
	var padded [personSize]byte
	copy(padded[:], person)

	// x/crypto has no personalization option, so it goes into the initial
	// chaining value by way of the marshalled state.
	ref := newReference()
	saved := ref.save()
	for i := range 2 {
		word := saved[savedChain+8*(6+i):]
		binary.BigEndian.PutUint64(word, binary.BigEndian.Uint64(word)^binary.LittleEndian.Uint64(padded[8*i:]))
	}
	ref.resume(saved, header)

	p := &Prefix{saved: ref.save()}
	for i := range p.midstate.Chain {
		p.midstate.Chain[i] = binary.BigEndian.Uint64(p.saved[savedChain+8*i:])
	}
	p.midstate.Counter = binary.BigEndian.Uint64(p.saved[savedCounter:])
	p.tailLen = int(p.saved[savedPending])
	copy(p.tail[:], p.saved[savedBlock:][:p.tailLen])
	return p
}

// Digest hashes the header followed by msg with x/crypto. Every back end must
// agree with it.
func (p *Prefix) Digest(msg []byte) Digest {
	return newReference().digest(p, msg)
}

type resumableHash interface {
	hash.Hash
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// reference is a reusable x/crypto hasher. Its calls fail only for a key or for
// a state that x/crypto did not write, so a failure is a bug.
type reference struct {
	hash resumableHash
	sum  [32]byte // here, so that it does not escape for each message
}

func newReference() *reference {
	h, err := blake2b.New256(nil)
	if err != nil {
		panic(err)
	}
	return &reference{hash: h.(resumableHash)}
}

func (r *reference) save() []byte {
	saved, err := r.hash.MarshalBinary()
	if err != nil {
		panic(err)
	}
	return saved
}

func (r *reference) resume(saved, more []byte) {
	if err := r.hash.UnmarshalBinary(saved); err != nil {
		panic(err)
	}
	r.hash.Write(more)
}

func (r *reference) digest(p *Prefix, msg []byte) Digest {
	r.resume(p.saved, msg)
	r.hash.Sum(r.sum[:0])
	return digestFromBytes(r.sum)
}
