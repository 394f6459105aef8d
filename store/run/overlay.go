package run

import (
	"bytes"

	"github.com/pipewhy/pwhist/fingerprint"
)

// An Overlay walks several runs as one, in which a later run's entry hides an
// earlier one's with the same key. Its Row is the current entry, which may be
// the mark of a key that is gone.
type Overlay struct {
	Row
	waiting []*Cursor // newest first, until the first move
	heap    heap
	last    []byte
	err     error
}

func newOverlay(cursors []*Cursor) *Overlay { return &Overlay{waiting: cursors} }

// Walk returns an overlay of one stream.
func Walk(s Stream) *Overlay { return newOverlay([]*Cursor{NewCursor(s)}) }

// Next moves to the next key and reports whether there is one.
func (o *Overlay) Next() bool {
	switch {
	case o.waiting != nil:
		return o.Seek(nil)
	case len(o.heap) == 1 && o.err == nil:
		o.err = o.heap.moved(o.heap[0].Next())
	case len(o.heap) > 1:
		o.last = append(o.last[:0], o.heap[0].key...)
		for o.err == nil {
			top := o.heap[0].Cursor
			o.err = o.heap.moved(top.Next())
			if len(o.heap) == 0 || o.heap[0].Cursor == top || !bytes.Equal(o.heap[0].key, o.last) {
				break
			}
		}
	}
	return o.settle()
}

// Seek moves forward, if need be, to the first key at or after key, reading
// only the blocks that could hold it. It reports whether there is one.
func (o *Overlay) Seek(key []byte) bool {
	if o.waiting != nil {
		o.err, o.waiting = o.heap.fill(o.waiting, key), nil
	}
	for o.err == nil && len(o.heap) > 0 && bytes.Compare(o.heap[0].key, key) < 0 {
		o.err = o.heap.moved(o.heap[0].Seek(key))
	}
	return o.settle()
}

// Find is Seek that returns the entry with exactly that key, or the zero Row.
func (o *Overlay) Find(key []byte) Row {
	if o.Seek(key) && bytes.Equal(o.heap[0].key, key) {
		return o.Row
	}
	return Row{}
}

func (o *Overlay) settle() bool {
	if o.err != nil || len(o.heap) == 0 {
		o.Row = Row{}
		return false
	}
	o.Row = o.heap[0].Row
	return true
}

// Err returns the error that ended the walk, if one did.
func (o *Overlay) Err() error { return o.err }

// Join calls visit for each key that either side has, in order, with the zero
// Row for a side that lacks it. It stops at the first error, so that an entry
// that could not be read is never taken for one that is absent.
func Join(left, right *Overlay, visit func(left, right Row) error) error {
	return JoinSkipping(left, right, nil, visit)
}

// JoinSkipping is Join for two sides of one context and one key. It may pass over
// keys that have the same one row on both, and tells skipped how many.
func JoinSkipping(left, right *Overlay, skipped func(keys uint64), visit func(left, right Row) error) error {
	moreLeft, moreRight := left.Next(), right.Next()
	for (moreLeft || moreRight) && left.err == nil && right.err == nil {
		l, r := left.Row, right.Row
		if moreLeft && moreRight {
			switch order := bytes.Compare(left.heap[0].key, right.heap[0].key); {
			case order < 0:
				r = Row{}
			case order > 0:
				l = Row{}
			}
		}
		if err := visit(l, r); err != nil {
			return err
		}
		if skipped != nil && l.Valid() && r.Valid() {
			if n := skipEqual(left.heap, right.heap); n > 0 {
				skipped(uint64(n))
			}
		}
		if l.Valid() {
			moreLeft = left.Next()
		}
		if r.Valid() {
			moreRight = right.Next()
		}
	}
	if left.err != nil {
		return left.err
	}
	return right.err
}

// skipEqual moves the top cursors to the last of the equal entries that follow
// in their blocks, and returns how many that is. A digest covers its row's key
// and position, so only digests are compared.
func skipEqual(left, right heap) int {
	l, r := left[0].Cursor, right[0].Cursor
	if !l.b.single() || !r.b.single() {
		return 0
	}
	ours, theirs := l.b.sums[l.i+1:l.n], r.b.sums[r.i+1:r.n]
	// From bound on, a run beneath has a say.
	bound, n := left.nextKey(), 0
	if other := right.nextKey(); bound == nil || other != nil && bytes.Compare(other, bound) < 0 {
		bound = other
	}
	for n < min(len(ours), len(theirs)) && equalSums(&ours[n], &theirs[n]) && (bound == nil || bytes.Compare(l.b.keys.at(l.i+1+n), bound) < 0) {
		n++
	}
	if n > 0 {
		l.i, r.i = l.i+n, r.i+n
		left[0].note()
		right[0].note()
	}
	return n
}

func equalSums(a, b *fingerprint.Sum) bool {
	return (a[0]^b[0])|(a[1]^b[1])|(a[2]^b[2])|(a[3]^b[3]) == 0
}
