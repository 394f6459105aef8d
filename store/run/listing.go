package run

import (
	"bytes"
	"slices"
)

// A listing puts entries in order and leaves them where they are.
type listing struct {
	parts []part
	// spans has the entries of the parts that are in range, and each of refs names one.
	spans       []span
	refs, spare []sortRef
	// counts and dense are for sorting.
	counts []uint32
	dense  densifier
	// scattered is false while refs has the entries of one span after those of another.
	scattered bool
	// plain says, once gathering has begun, that every span is so.
	plain bool
	// folds has an entry for each key that repeats.
	folds folder
	// touched keeps reads alive whose only purpose is to fill the cache.
	touched byte
}

// A span is some neighbouring entries of a block.
type span struct {
	*Block
	from, to int
	// shared is set if other cores may be reading the block.
	shared *sharedBlock
}

func (l *listing) refer() {
	l.scattered = false
	entries := 0
	for _, s := range l.spans {
		entries += s.to - s.from
	}
	l.refs = slices.Grow(l.refs[:0], entries)[:entries]
	rest := l.refs
	for n, s := range l.spans {
		own := rest[:s.to-s.from]
		for i := range own {
			own[i] = sortRef{span: uint32(n), index: uint32(s.from + i)}
		}
		rest = rest[len(own):]
	}
}

func (l *listing) key(r sortRef) []byte { return l.spans[r.span].keys.at(int(r.index)) }

func (l *listing) row(r sortRef) Row { return Row{l.spans[r.span].Block, int(r.index)} }

// ascending returns how many of the leading entries are in order already.
func (l *listing) ascending() (entries int) {
	var last []byte
	for n, s := range l.spans {
		if n > 0 && bytes.Compare(last, s.keys.at(s.from)) >= 0 {
			break
		}
		last = s.keys.at(s.to - 1)
		entries += s.to - s.from
	}
	return entries
}

// sortRefs sorts some of the refs, whose keys agree in their first depth bytes.
func (l *listing) sortRefs(refs []sortRef, depth int) {
	l.spare = slices.Grow(l.spare[:0], len(l.refs))[:len(l.refs)]
	l.scattered = true
	l.sort(refs, depth, 0)
}

// sameKey is for neighbours among the refs that were sorted together.
func (l *listing) sameKey(a, b sortRef) bool {
	return a.digits == b.digits && bytes.Equal(l.key(a), l.key(b))
}

// touch reads data in order, so that its cache misses overlap, before it is read out of order.
func (l *listing) touch(data []byte) {
	const cacheLine = 64
	sum := l.touched
	for i := 0; i < len(data); i += cacheLine {
		sum += data[i]
	}
	l.touched = sum
}

// fold replaces the sorted refs that share a key by one to their sum.
func (l *listing) fold(layout Layout, budget Budget) error {
	l.folds.layout = layout
	l.folds.budget = budget
	l.folds.out.Reset()
	refs := l.refs
	kept := 0
	for start, end := 0, 0; start < len(refs); start = end {
		end++
		for end < len(refs) && l.sameKey(refs[start], refs[end]) {
			end++
		}
		ref := refs[start]
		if end-start > 1 {
			if err := l.foldKey(refs[start:end]); err != nil {
				return err
			}
			ref = sortRef{span: uint32(len(l.spans)), index: uint32(l.folds.out.Len() - 1)}
		}
		refs[kept] = ref
		kept++
	}
	l.refs = refs[:kept]
	if folds := &l.folds.out; folds.Len() > 0 {
		l.spans = append(l.spans, span{Block: folds, to: folds.Len()})
	}
	return nil
}

func (l *listing) foldKey(refs []sortRef) error {
	var buffer []byte
	for i, ref := range refs {
		var cells []byte
		if l.folds.layout.Cells != NoCells {
			var err error
			cells, err = l.spans[ref.span].cellsAt(&buffer, int(ref.index))
			if err != nil {
				return err
			}
		}
		if i == 0 {
			l.folds.start(l.row(ref), cells)
		} else if err := l.folds.fold(l.row(ref), cells); err != nil {
			return err
		}
	}
	return nil
}
