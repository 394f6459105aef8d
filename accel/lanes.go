package accel

import (
	"cmp"
	"slices"
)

// kernel is a SIMD back end: assembly that hashes one message in each lane.
type kernel struct {
	name         string
	instructions string
	supported    bool // by this processor and operating system
	lanes        int

	// hash sets out[i] to the digest of spans[i] for each of the lanes indexes i
	// that start at group. No message may have more blocks than the first; the
	// lane of one that has fewer idles meanwhile.
	hash func(start *midstate, buf *byte, spans *span, group *int, out *Digest)
}

func (k kernel) Name() string   { return k.name }
func (kernel) BatchBytes() int  { return cpuBatchBytes }
func (kernel) Close() error     { return nil }
func (k kernel) detail() string { return k.instructions }

func (k kernel) NewHasher() (Hasher, error) {
	return &laneHasher{kernel: k, ref: newReference()}, nil
}

// longBlocks is the block count from which a message is too rare to deserve a
// bucket of its own when sorting.
const longBlocks = 32

// laneHasher feeds a kernel with groups of messages of about the same length.
type laneHasher struct {
	kernel  kernel
	ref     *reference
	order   []int
	digests []Digest
}

func (h *laneHasher) Digests(b *Batch, out []Digest) error {
	if err := b.checkRoom(out); err != nil {
		return err
	}
	order := h.longestFirst(b.spans)
	for len(order) > 0 && towers(b.spans, order) {
		out[order[0]] = h.ref.digest(b.prefix, b.message(order[0]))
		order = order[1:]
	}
	lanes := h.kernel.lanes
	for len(order)%lanes != 0 {
		order = append(order, order[len(order)-1]) // spare lanes repeat the last message
	}
	for i := 0; i < len(order); i += lanes {
		h.kernel.hash(&b.prefix.midstate, &b.buf[0], &b.spans[0], &order[i], &out[0])
	}
	return nil
}

// towers reports whether the first message is so much longer than the others
// that it would run mostly alone, which x/crypto does better.
func towers(spans []span, order []int) bool {
	longest := spans[order[0]].Length
	return longest > longBlocks*blockSize && (len(order) == 1 || spans[order[1]].Length < longest/8)
}

// longestFirst returns the indexes of spans by descending block count. It is a
// counting sort, which has no branch for a random mix of lengths to mispredict.
func (h *laneHasher) longestFirst(spans []span) []int {
	var next [longBlocks + 1]int
	for _, s := range spans {
		next[min(blocksFor(s.Length), longBlocks)]++
	}
	long, start := next[longBlocks], 0
	for blocks := longBlocks; blocks > 0; blocks-- {
		next[blocks], start = start, start+next[blocks]
	}
	h.order = slices.Grow(h.order[:0], len(spans)+h.kernel.lanes)
	order := h.order[:len(spans)]
	for i, s := range spans {
		slot := &next[min(blocksFor(s.Length), longBlocks)]
		order[*slot] = i
		*slot++
	}
	slices.SortFunc(order[:long], func(i, j int) int { return cmp.Compare(spans[j].Length, spans[i].Length) })
	return order
}

func (h *laneHasher) Sum(b *Batch) (Digest, error) {
	h.digests = slices.Grow(h.digests[:0], b.Len())[:b.Len()]
	var sum Digest
	if err := h.Digests(b, h.digests); err != nil {
		return sum, err
	}
	for i := range h.digests {
		sum.Add(&h.digests[i])
	}
	return sum, nil
}

func (*laneHasher) Close() error { return nil }
