package accel

import (
	"encoding/binary"
	"math/bits"
)

// Digest is a BLAKE2b-256 digest read as a little-endian 256-bit integer,
// least significant word first.
type Digest [4]uint64

// Add sets d to d+x modulo 2^256.
func (d *Digest) Add(x *Digest) {
	var carry uint64
	d[0], carry = bits.Add64(d[0], x[0], 0)
	d[1], carry = bits.Add64(d[1], x[1], carry)
	d[2], carry = bits.Add64(d[2], x[2], carry)
	d[3] += x[3] + carry
}

// Sub sets d to d-x modulo 2^256.
func (d *Digest) Sub(x *Digest) {
	var borrow uint64
	d[0], borrow = bits.Sub64(d[0], x[0], 0)
	d[1], borrow = bits.Sub64(d[1], x[1], borrow)
	d[2], borrow = bits.Sub64(d[2], x[2], borrow)
	d[3] -= x[3] + borrow
}

// Bytes returns the digest as BLAKE2b emits it.
func (d Digest) Bytes() [32]byte {
	var b [32]byte
	for i, word := range d {
		binary.LittleEndian.PutUint64(b[8*i:], word)
	}
	return b
}

// digestFromBytes is the inverse of [Digest.Bytes].
func digestFromBytes(b [32]byte) Digest {
	var d Digest
	for i := range d {
		d[i] = binary.LittleEndian.Uint64(b[8*i:])
	}
	return d
}
