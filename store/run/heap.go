package run

import "bytes"

// Interleave visits every entry of the runs in key order, and those that share a
// key in the order of their runs.
func Interleave(runs []*Run, visit func(run int, r Row) error) error {
	cursors := make([]*Cursor, len(runs))
	for i, r := range runs {
		cursors[i] = r.Cursor()
	}
	var h heap
	err := h.fill(cursors, nil)
	for err == nil && len(h) > 0 {
		err = visit(h[0].rank, h[0].Row)
		if err == nil {
			err = h.moved(h[0].Next())
		}
	}
	return err
}

// A heap keeps cursors ordered by key, and those on equal keys by rank.
type heap []ranked

type ranked struct {
	*Cursor
	key []byte
	// lead is the key's first eight bytes, which settle most comparisons.
	lead uint64
	rank int
}

// note records the key that the cursor has moved to.
func (a *ranked) note() {
	a.key = a.Key()
	a.lead = digitsAt(a.key, 0)
}

func (a *ranked) before(b *ranked) bool {
	if a.lead != b.lead {
		return a.lead < b.lead
	}
	return a.beforeInFull(b)
}

func (a *ranked) beforeInFull(b *ranked) bool {
	c := bytes.Compare(a.key, b.key)
	return c < 0 || c == 0 && a.rank < b.rank
}

// fill moves each cursor to its first entry at or after key.
func (h *heap) fill(cursors []*Cursor, key []byte) error {
	for rank, c := range cursors {
		if c.Seek(key) {
			*h = append(*h, ranked{Cursor: c, rank: rank})
			(*h)[len(*h)-1].note()
		} else if c.Err() != nil {
			return c.Err()
		}
	}
	for i := len(*h)/2 - 1; i >= 0; i-- {
		h.down(i)
	}
	return nil
}

func (h heap) down(i int) {
	sinking := h[i]
	for child := 2*i + 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(&h[child]) {
			child++
		}
		if sinking.before(&h[child]) {
			break
		}
		h[i] = h[child]
	}
	h[i] = sinking
}

// moved restores the order after the top cursor has moved, or ended.
func (h *heap) moved(more bool) error {
	top := &(*h)[0]
	if more {
		top.note()
	} else {
		if err := top.Err(); err != nil {
			return err
		}
		*top = (*h)[len(*h)-1]
		*h = (*h)[:len(*h)-1]
	}
	if len(*h) > 1 {
		h.down(0)
	}
	return nil
}

// nextKey returns the lowest key of the cursors beneath the top, or nil if there are none.
func (h heap) nextKey() []byte {
	switch {
	case len(h) == 1:
		return nil
	case len(h) > 2 && h[2].before(&h[1]):
		return h[2].key
	}
	return h[1].key
}
