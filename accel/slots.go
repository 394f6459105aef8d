package accel

import "slices"

// ReserveSlots empties the batch and gives room for count messages of at most size
// bytes, which can be written in any order, such as a field of each at a time.
// Message i starts at room[first+i*stride]. The contents are undefined.
func (b *Batch) ReserveSlots(p *Prefix, count, size int) (room []byte, first, stride int) {
	b.Reset(p)
	stride = p.SlotSize(size)
	if need := count * stride; need > len(b.buf) {
		b.grow(need)
	}
	room = b.buf[:count*stride]
	for at := 0; at < len(room); at += stride {
		// In pieces of 16 bytes, because a longer copy becomes a call to memmove.
		slot := (*[blockSize]byte)(room[at : at+blockSize])
		*(*[16]byte)(slot[0:]) = [16]byte(p.tail[0:])
		*(*[16]byte)(slot[16:]) = [16]byte(p.tail[16:])
		*(*[16]byte)(slot[32:]) = [16]byte(p.tail[32:])
		*(*[16]byte)(slot[48:]) = [16]byte(p.tail[48:])
		if p.tailLen > 64 {
			copy(slot[64:], p.tail[64:])
		}
	}
	return room, p.tailLen, stride
}

// SlotSize returns the bytes of a batch that [Batch.ReserveSlots] takes for one message.
func (p *Prefix) SlotSize(size int) int {
	// A spare block lets the padding be written with fixed-size stores. An odd number
	// spreads the slots over all the sets of a cache.
	blocks := int(blocksFor(uint64(p.tailLen+size))) + 1
	return (blocks | 1) * blockSize
}

// CommitSlots adds the messages of [Batch.ReserveSlots], given where in the room each
// ends. It panics if one is not within its slot.
func (b *Batch) CommitSlots(ends []uint32, stride int) {
	spans := slices.Grow(b.spans[:0], len(ends))[:len(ends)]
	buf := b.buf[:len(ends)*stride]
	tail := b.prefix.tailLen
	start := 0
	for i, end := range ends {
		length := int(end) - start
		if length < tail || length > stride-blockSize {
			panic("accel: CommitSlots of bytes that were not reserved")
		}
		*(*[blockSize]byte)(buf[end : int(end)+blockSize]) = [blockSize]byte{}
		spans[i] = span{Offset: uint64(start), Length: uint64(length)}
		start += stride
	}
	b.spans = spans
	b.used = start
}
