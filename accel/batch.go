package accel

import "fmt"

// Batch collects messages that follow one prefix. Each lies in the buffer as
// whole BLAKE2b blocks (the prefix's tail, the message, zeros), so that a kernel
// has only to load them. Call Reset before the first use.
//
// Hashing leaves a Batch unchanged.
type Batch struct {
	prefix   *Prefix
	buf      []byte
	used     int // a multiple of blockSize
	reserved int // one more than the open reservation, or 0 if there is none
	spans    []span
}

// span locates a message, with the prefix's tail before it, in a batch's buffer.
// It is an alias so that the cuda package can name the same type.
type span = struct{ Offset, Length uint64 }

// blocksFor is the number of blocks that hold length bytes. BLAKE2b compresses
// one block even when there is no input.
func blocksFor(length uint64) uint64 {
	return (max(length, 1) + blockSize - 1) / blockSize
}

// Reset empties the batch, keeping its memory, for messages that follow p.
func (b *Batch) Reset(p *Prefix) {
	b.prefix, b.used, b.reserved, b.spans = p, 0, 0, b.spans[:0]
}

// Reserve returns room for the next message, of at most n bytes. Its contents
// are undefined, and it is valid until the next Reserve, Commit, Add or Reset.
// A reservation that is not committed is forgotten.
func (b *Batch) Reserve(n int) []byte {
	// The two spare blocks let the tail and the padding be written with
	// fixed-size stores.
	if need := b.used + n + 2*blockSize; need > len(b.buf) {
		b.grow(need)
	}
	// In pieces of 16 bytes, because a longer copy becomes a call to memmove.
	p, first := b.prefix, (*[blockSize]byte)(b.buf[b.used:])
	*(*[16]byte)(first[0:]) = [16]byte(p.tail[0:])
	*(*[16]byte)(first[16:]) = [16]byte(p.tail[16:])
	*(*[16]byte)(first[32:]) = [16]byte(p.tail[32:])
	*(*[16]byte)(first[48:]) = [16]byte(p.tail[48:])
	if p.tailLen > 64 {
		copy(first[64:], p.tail[64:])
	}
	b.reserved = n + 1
	start := b.used + p.tailLen
	return b.buf[start : start+n : start+n]
}

func (b *Batch) grow(need int) {
	buf := make([]byte, max(need, 2*len(b.buf), 32*blockSize))
	copy(buf, b.buf[:b.used])
	b.buf = buf
}

// Commit adds the first n bytes of the reserved room as a message. It does not
// matter what the rest of the room holds. It panics if n bytes were not reserved.
func (b *Batch) Commit(n int) {
	if uint(n) >= uint(b.reserved) {
		panic("accel: Commit of bytes that were not reserved")
	}
	b.reserved = 0
	length := b.prefix.tailLen + n
	*(*[blockSize]byte)(b.buf[b.used+length:]) = [blockSize]byte{}
	b.spans = append(b.spans, span{Offset: uint64(b.used), Length: uint64(length)})
	b.used += int(blocksFor(uint64(length))) * blockSize
}

// Add adds a copy of msg.
func (b *Batch) Add(msg []byte) {
	b.Commit(copy(b.Reserve(len(msg)), msg))
}

// Len returns the number of messages.
func (b *Batch) Len() int { return len(b.spans) }

// Size returns the bytes of buffer in use, to compare with [Backend.BatchBytes].
func (b *Batch) Size() int { return b.used }

// message returns message i as it was added.
func (b *Batch) message(i int) []byte {
	s := b.spans[i]
	return b.buf[s.Offset:][b.prefix.tailLen:s.Length]
}

func (b *Batch) checkRoom(out []Digest) error {
	if len(out) < b.Len() {
		return fmt.Errorf("accel: room for %d digests, but the batch holds %d messages", len(out), b.Len())
	}
	return nil
}
